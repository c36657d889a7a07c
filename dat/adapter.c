/* Opening and closing an adapter. */
#include "dat/conf/key.h"
#include "dat/ia_table.h"
#include "dat/provider_ref.h"
#include "dat/status.h"
#include "dat/util/locks.h"
#include "dat/util/log.h"

#include <dat2/dat_ib_extensions.h>
#include <string.h>

/* An iWARP adapter must deny extensions, or programs would use immediate data. It may list others all the same. */
static bool has_extensions(DAT_IA_HANDLE adapter)
{
	DAT_IA_ATTR attributes = { 0 };
	DAT_PROVIDER_ATTR provider = { 0 };
	if (provider_of(adapter)->ia_query_func(adapter, NULL, DAT_IA_FIELD_ALL, &attributes, DAT_PROVIDER_FIELD_ALL,
						&provider) != DAT_SUCCESS)
		return false;
	for (DAT_COUNT i = 0; i < provider.num_provider_specific_attr; i++) {
		const char *name = provider.provider_specific_attr[i].name;
		if (name && (strcmp(name, DAT_IB_ATTR_COUNTERS) == 0 || strncmp(name, "DATX_", strlen("DATX_")) == 0))
			return true;
	}
	return attributes.extension_supported != DAT_EXTENSION_NONE;
}

static DAT_RETURN open_adapter(const DAT_PROVIDER_INFO *key, DAT_COUNT async_evd_length, DAT_EVD_HANDLE *async_evd_out,
			       DAT_IA_HANDLE *handle_out)
{
	struct provider_ref ref;
	DAT_RETURN status = provider_ref_acquire(&ref, key);
	if (status != DAT_SUCCESS)
		return status;
	DAT_IA_HANDLE handle = ia_table_reserve();
	if (!handle) {
		status = failure(DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE);
		goto release_provider;
	}

	/* The provider writes to copies, since it may do so and then fail. */
	DAT_EVD_HANDLE async_evd = *async_evd_out;
	DAT_IA_HANDLE adapter = DAT_HANDLE_NULL;
	provider_ref_begin_open(&ref);
	status = ref.provider->ia_open_func(ref.name, async_evd_length, &async_evd, &adapter);
	provider_ref_end_open(&ref);
	if (status != DAT_SUCCESS)
		goto remove_handle;
	ia_table_publish(handle, adapter, &ref);
	if (!extensions_enabled && has_extensions(adapter))
		extensions_enabled = true;
	*async_evd_out = async_evd;
	*handle_out = handle;
	return DAT_SUCCESS;

remove_handle:
	ia_table_remove(handle);
release_provider:
	provider_ref_release(&ref);
	return status;
}

DAT_RETURN dat_ia_openv(DAT_NAME_PTR name, DAT_COUNT async_evd_min_qlen, DAT_EVD_HANDLE *async_evd_handle,
			DAT_IA_HANDLE *ia_handle, DAT_UINT32 major_version, DAT_UINT32 minor_version,
			DAT_BOOLEAN thread_safe)
{
	DAT_PROVIDER_INFO key = { .dapl_version_major = major_version,
				  .dapl_version_minor = minor_version,
				  .is_thread_safe = thread_safe };
	if (!name || !key_set_name(&key, name))
		return invalid_parameter(DAT_INVALID_ARG1);
	if (!ia_handle)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	if (!async_evd_handle)
		return invalid_parameter(DAT_INVALID_ARG3);

	NO_CANCELLATION;
	DAT_RETURN status = open_adapter(&key, async_evd_min_qlen, async_evd_handle, ia_handle);
	registry_log(TOPIC_CONSUMER_CALL, "%s: open as u%u.%u %s returns %#x", name, major_version, minor_version,
		     thread_safe ? "threadsafe" : "nonthreadsafe", status);
	return status;
}

DAT_RETURN dat_ia_close(DAT_IA_HANDLE ia_handle, DAT_CLOSE_FLAGS flags)
{
	NO_CANCELLATION;
	struct provider_ref ref;
	DAT_IA_HANDLE adapter = ia_table_begin_close(ia_handle, &ref);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	DAT_RETURN status = ref.provider->ia_close_func(adapter, flags);
	registry_log(TOPIC_CONSUMER_CALL, "%s: close returns %#x", ref.name, status);
	if (status != DAT_SUCCESS) {
		ia_table_cancel_close(ia_handle);
		return status;
	}
	ia_table_remove(ia_handle);
	provider_ref_release(&ref);
	return DAT_SUCCESS;
}
