/* Interface adapters: finding, opening, querying and closing them. */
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

/*
 * Copies up to max_to_return entries of dat.conf into the structures that list points to, and gives their number.
 * An entry of the file is not tried, so it need not have a device behind it. With no file, or with DAT_DISCOVER=1, the
 * list begins with the machine's RDMA ports. Each of those is opened for a moment, and left out if it does not work.
 * DAT_INVALID_PARAMETER: a pointer is null, or max_to_return is 0. The latter still gives the number of entries,
 * which is the way to size the list.
 */
DAT_RETURN dat_registry_list_providers(DAT_COUNT max_to_return, DAT_COUNT *entries_returned, DAT_PROVIDER_INFO *list[]);

/* In place of an asynchronous EVD: going in, the device has one elsewhere; coming out, it is not this process's. */
#define DAT_EVD_ASYNC_EXISTS ((DAT_EVD_HANDLE)1)
#define DAT_EVD_OUT_OF_SCOPE ((DAT_EVD_HANDLE)2)

/*
 * Opens the adapter whose entry in dat.conf has exactly this name, API version and thread safety. The file is the one
 * that the environment variable DAT_OVERRIDE names, or else the first that exists of the installation's own,
 * /etc/dat.conf and /etc/rdma/dat.conf. With no file, the machine's ports have their customary names; see dat.conf(5).
 *
 * Set *async_evd_handle to DAT_HANDLE_NULL first. It gets a new EVD, of async_evd_min_qlen events, for errors that
 * belong to no call. The adapter owns that EVD.
 *
 * DAT_PROVIDER_NOT_FOUND: there is no such entry, its library does not load, or its device is absent.
 * DAT_INVALID_ADDRESS: the device's port or address cannot be used.
 */
DAT_RETURN dat_ia_openv(DAT_NAME_PTR name, DAT_COUNT async_evd_min_qlen, DAT_EVD_HANDLE *async_evd_handle,
			DAT_IA_HANDLE *ia_handle, DAT_UINT32 major_version, DAT_UINT32 minor_version,
			DAT_BOOLEAN thread_safe);

/* The usual way to open: with the version and thread safety of these headers. */
#define dat_ia_open(name, async_evd_min_qlen, async_evd_handle, ia_handle)                                             \
	dat_ia_openv(name, async_evd_min_qlen, async_evd_handle, ia_handle, DAT_VERSION_MAJOR, DAT_VERSION_MINOR,      \
		     DAT_THREADSAFE)

/*
 * Gives the asynchronous EVD and both sets of attributes. async_evd_handle may be null, and so may a structure whose
 * mask is 0.
 */
DAT_RETURN dat_ia_query(DAT_IA_HANDLE ia_handle, DAT_EVD_HANDLE *async_evd_handle, DAT_IA_ATTR_MASK ia_mask,
			DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR *provider_attr);

/*
 * Closes the adapter. An abrupt close first frees all that was made on it, ending any connections.
 * DAT_INVALID_STATE: the close is graceful, and the consumer has left an object unfreed.
 */
DAT_RETURN dat_ia_close(DAT_IA_HANDLE ia_handle, DAT_CLOSE_FLAGS flags);

#ifdef __cplusplus
}
#endif

#endif
