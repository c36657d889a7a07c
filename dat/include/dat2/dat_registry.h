/* How a provider makes itself known to the registry. Consumers do not need it. */
#ifndef _DAT_REGISTRY_H_
#define _DAT_REGISTRY_H_

#include <dat2/udat.h>
#include <dat2/udat_redirection.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A provider's library exports these two functions. The registry calls the first when an entry of dat.conf comes
 * into use, with that entry's adapter parameters, and it should call dat_registry_add_provider(). The second is
 * called when the entry's last user has gone, and should call dat_registry_remove_provider().
 */
void dat_provider_init(const DAT_PROVIDER_INFO *key, const char *parameters);
void dat_provider_fini(const DAT_PROVIDER_INFO *key);

typedef void (*DAT_PROVIDER_INIT_FUNC)(const DAT_PROVIDER_INFO *info, const char *ia_params);
typedef void (*DAT_PROVIDER_FINI_FUNC)(const DAT_PROVIDER_INFO *info);

#define DAT_PROVIDER_INIT_FUNC_NAME dat_provider_init
#define DAT_PROVIDER_INIT_FUNC_STR "dat_provider_init"
#define DAT_PROVIDER_FINI_FUNC_NAME dat_provider_fini
#define DAT_PROVIDER_FINI_FUNC_STR "dat_provider_fini"

/*
 * Lets dat_ia_openv() find a table under info, with or without a line in dat.conf. The table is not copied.
 * DAT_PROVIDER_ALREADY_REGISTERED: there is one under the same info.
 */
DAT_RETURN dat_registry_add_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info);

/* Undoes that. DAT_PROVIDER_NOT_FOUND: nothing is under info. DAT_PROVIDER_IN_USE: an adapter is still open. */
DAT_RETURN dat_registry_remove_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info);

/*
 * A consumer's handle for an adapter is a small integer, and the provider's is a pointer. Given either, this gives the
 * other. DAT_INVALID_HANDLE: it is not that of an open adapter; one counts as open once ia_open_func has returned.
 */
DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *counterpart);

typedef enum dat_ha_relationship {
	DAT_HA_FALSE,
	DAT_HA_TRUE,
	DAT_HA_UNKNOWN,	    /* The providers cannot tell. */
	DAT_HA_CONFLICTING, /* They disagree. */
	DAT_HA_EXTENSION_BASE
} DAT_HA_RELATIONSHIP;

/* Asks the providers of two adapters whether one can stand in for the other. */
DAT_RETURN dat_registry_providers_related(DAT_NAME_PTR first_name, DAT_NAME_PTR second_name,
					  DAT_HA_RELATIONSHIP *relationship);

#ifdef __cplusplus
}
#endif

#endif
