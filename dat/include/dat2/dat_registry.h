/**
 * @file
 * The registry: how a provider makes itself known, and how adapters are related.
 */
#ifndef _DAT_REGISTRY_H_
#define _DAT_REGISTRY_H_

#include <dat2/udat.h>
#include <dat2/udat_redirection.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Tells a provider that one of its entries has come into use.
 *
 * A provider's library exports this function, and consumers do not call it. The registry calls it when an entry of
 * dat.conf(5) comes into use. It should call dat_registry_add_provider().
 *
 * @param key The name, version and thread safety of the entry.
 * @param parameters The entry's adapter parameters.
 * @see dat_provider_fini()
 */
void dat_provider_init(const DAT_PROVIDER_INFO *key, const char *parameters);

/**
 * Tells a provider that one of its entries is no longer in use.
 *
 * A provider's library exports this function, and consumers do not call it. The registry calls it when the entry's last
 * user has gone. It should call dat_registry_remove_provider().
 *
 * @param key The name, version and thread safety of the entry.
 * @see dat_provider_init()
 */
void dat_provider_fini(const DAT_PROVIDER_INFO *key);

typedef void (*DAT_PROVIDER_INIT_FUNC)(const DAT_PROVIDER_INFO *info, const char *ia_params);
typedef void (*DAT_PROVIDER_FINI_FUNC)(const DAT_PROVIDER_INFO *info);

#define DAT_PROVIDER_INIT_FUNC_NAME dat_provider_init
#define DAT_PROVIDER_INIT_FUNC_STR "dat_provider_init"
#define DAT_PROVIDER_FINI_FUNC_NAME dat_provider_fini
#define DAT_PROVIDER_FINI_FUNC_STR "dat_provider_fini"

/**
 * Registers a provider's table of functions.
 *
 * After this call dat_ia_openv() finds the table under @p info, with or without a line in dat.conf. Only providers need
 * it.
 *
 * @param provider The table. It is not copied, so it must last until dat_registry_remove_provider().
 * @param info The name, version and thread safety to register it under.
 * @retval DAT_PROVIDER_ALREADY_REGISTERED A table is already registered under the same @p info.
 * @see dat_provider_init()
 */
DAT_RETURN dat_registry_add_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info);

/**
 * Withdraws a provider's table of functions.
 *
 * The call undoes dat_registry_add_provider(). Only providers need it.
 *
 * @param provider The table.
 * @param info The name, version and thread safety that it is registered under.
 * @retval DAT_PROVIDER_NOT_FOUND Nothing is registered under @p info.
 * @retval DAT_PROVIDER_IN_USE One of its adapters is still open.
 * @see dat_provider_fini()
 */
DAT_RETURN dat_registry_remove_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info);

/**
 * Converts between the consumer's and the provider's handle for an adapter.
 *
 * A consumer's handle for an adapter is a small integer, and the provider's is a pointer. Given either, this call gives
 * the other. Only providers need it.
 *
 * @param handle Either handle.
 * @param counterpart Receives the other handle.
 * @retval DAT_INVALID_HANDLE The handle is not that of an open adapter. An adapter counts as open once the provider's
 *     ia_open_func has returned.
 * @see dat_registry_add_provider()
 */
DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *counterpart);

typedef enum dat_ha_relationship {
	DAT_HA_FALSE,
	DAT_HA_TRUE,
	DAT_HA_UNKNOWN,	    /* The providers cannot tell. */
	DAT_HA_CONFLICTING, /* They disagree. */
	DAT_HA_EXTENSION_BASE
} DAT_HA_RELATIONSHIP;

/**
 * Tells whether one adapter can stand in for another.
 *
 * The call opens each adapter for a moment and asks its provider about the other. Dapple's providers have no fail-over,
 * so they answer DAT_HA_FALSE.
 *
 * @param first_name The name of one adapter.
 * @param second_name The name of the other.
 * @param relationship Receives the answer.
 * @retval DAT_PROVIDER_NOT_FOUND One of the adapters does not exist.
 * @see dat_ia_open(), dat_registry_list_providers()
 */
DAT_RETURN dat_registry_providers_related(DAT_NAME_PTR first_name, DAT_NAME_PTR second_name,
					  DAT_HA_RELATIONSHIP *relationship);

#ifdef __cplusplus
}
#endif

#endif
