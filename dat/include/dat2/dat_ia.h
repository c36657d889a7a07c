/**
 * @file
 * Interface adapters: finding, opening, querying and closing them.
 */
#ifndef _DAT_IA_H_
#define _DAT_IA_H_

#include <dat2/dat_attributes.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What identifies an entry of the registry: the first three fields of its line in dat.conf. */
typedef struct dat_provider_info {
	char ia_name[DAT_NAME_MAX_LENGTH];
	DAT_UINT32 dapl_version_major;
	DAT_UINT32 dapl_version_minor;
	DAT_BOOLEAN is_thread_safe;
} DAT_PROVIDER_INFO;

/**
 * Lists the adapters that can be opened by name.
 *
 * The call copies entries of dat.conf into the caller's structures. An entry of the file is not tried, so it need not
 * have a device behind it.
 *
 * With no file, or with DAT_DISCOVER=1, the list begins with the machine's RDMA ports. Each of those is opened for a
 * moment, and is left out if it does not work.
 *
 * @param max_to_return The number of pointers in @p list. Pass 0 to learn how long the list must be.
 * @param entries_returned Receives the number of entries that were copied.
 * @param list An array of pointers, each to a structure that receives one entry.
 * @retval DAT_INVALID_PARAMETER A pointer is null, or @p max_to_return is not positive. In the latter case
 *     @p entries_returned still receives the number of entries that there are.
 * @see dat_ia_open(), dat_ib_open_query(), datinfo(1)
 */
DAT_RETURN dat_registry_list_providers(DAT_COUNT max_to_return, DAT_COUNT *entries_returned, DAT_PROVIDER_INFO *list[]);

/* In place of an asynchronous EVD: going in, the device has one elsewhere; coming out, it is not this process's. */
#define DAT_EVD_ASYNC_EXISTS ((DAT_EVD_HANDLE)1)
#define DAT_EVD_OUT_OF_SCOPE ((DAT_EVD_HANDLE)2)

/**
 * Opens an adapter by its name, API version and thread safety.
 *
 * The call opens the adapter whose entry in dat.conf has exactly this name, version and thread safety. Most programs
 * use dat_ia_open(), which supplies the last three arguments.
 *
 * The file is the one that the environment variable DAT_OVERRIDE names, or else the first that exists of the
 * installation's own, /etc/dat.conf and /etc/rdma/dat.conf. With no file, the machine's ports have their customary
 * names, which dat.conf(5) gives.
 *
 * @param name The name of the entry.
 * @param async_evd_min_qlen The least number of events that the asynchronous EVD must hold.
 * @param async_evd_handle Points to a handle that the caller has set to DAT_HANDLE_NULL. It receives a new EVD for
 *     errors that belong to no call, and the adapter owns that EVD. With DAT_EVD_ASYNC_EXISTS instead, the adapter
 *     shares the EVD that this process last made for the name, and the handle becomes DAT_EVD_OUT_OF_SCOPE if there is
 *     none.
 * @param ia_handle Receives the adapter.
 * @param major_version The major version of the API.
 * @param minor_version The minor version of the API.
 * @param thread_safe Whether to take an entry that is marked threadsafe, or one that is marked nonthreadsafe.
 * @retval DAT_PROVIDER_NOT_FOUND There is no such entry, its library does not load, or its device is absent. datinfo(1)
 *     says which.
 * @retval DAT_INVALID_ADDRESS The device's port or address cannot be used.
 * @see dat_ia_query(), dat_ia_close(), dat_registry_list_providers()
 */
DAT_RETURN dat_ia_openv(DAT_NAME_PTR name, DAT_COUNT async_evd_min_qlen, DAT_EVD_HANDLE *async_evd_handle,
			DAT_IA_HANDLE *ia_handle, DAT_UINT32 major_version, DAT_UINT32 minor_version,
			DAT_BOOLEAN thread_safe);

/**
 * Opens an adapter by its name.
 *
 * This is the usual way to open an adapter. It calls dat_ia_openv() with the version and thread safety of these
 * headers, and looks for the name in dat.conf(5).
 *
 * @see dat_ia_query(), dat_ia_close(), dat_registry_list_providers()
 */
#define dat_ia_open(name, async_evd_min_qlen, async_evd_handle, ia_handle)                                             \
	dat_ia_openv(name, async_evd_min_qlen, async_evd_handle, ia_handle, DAT_VERSION_MAJOR, DAT_VERSION_MINOR,      \
		     DAT_THREADSAFE)

/**
 * Gives the attributes of an adapter and of its provider.
 *
 * The attributes hold the adapter's address, its limits and the optional features that it has. The header
 * dat2/dat_attributes.h describes each field.
 *
 * @param ia_handle The adapter.
 * @param async_evd_handle Receives the asynchronous EVD. It may be null.
 * @param ia_mask The fields wanted in @p ia_attr, such as DAT_IA_FIELD_ALL.
 * @param ia_attr Receives the adapter's attributes. It may be null if @p ia_mask is 0.
 * @param provider_mask The fields wanted in @p provider_attr, such as DAT_PROVIDER_FIELD_ALL.
 * @param provider_attr Receives the provider's attributes. It may be null if @p provider_mask is 0.
 * @retval DAT_INVALID_PARAMETER A structure is null although its mask is not 0.
 * @see dat_ia_open(), dat_ib_open_query()
 */
DAT_RETURN dat_ia_query(DAT_IA_HANDLE ia_handle, DAT_EVD_HANDLE *async_evd_handle, DAT_IA_ATTR_MASK ia_mask,
			DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR *provider_attr);

/**
 * Closes an adapter.
 *
 * An abrupt close first frees everything that was made on the adapter, which ends its connections. A thread that is
 * waiting on one of its EVDs gets DAT_ABORT.
 *
 * @param ia_handle The adapter.
 * @param flags DAT_CLOSE_ABRUPT_FLAG or DAT_CLOSE_GRACEFUL_FLAG.
 * @retval DAT_INVALID_STATE The close is graceful, and the consumer has left an object unfreed.
 * @see dat_ia_open()
 */
DAT_RETURN dat_ia_close(DAT_IA_HANDLE ia_handle, DAT_CLOSE_FLAGS flags);

#ifdef __cplusplus
}
#endif

#endif
