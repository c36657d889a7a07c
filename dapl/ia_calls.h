/* DAT's calls on an adapter as a whole. */
#pragma once

#include <dat2/udat.h>

DAT_RETURN ia_open(DAT_NAME_PTR name, DAT_COUNT async_evd_length, DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia_handle);
DAT_RETURN ia_close(DAT_IA_HANDLE ia_handle, DAT_CLOSE_FLAGS flags);
DAT_RETURN ia_is_related(DAT_IA_HANDLE ia_handle, DAT_NAME_PTR other_name, DAT_BOOLEAN *related);
DAT_RETURN ia_query(DAT_IA_HANDLE ia_handle, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask, DAT_IA_ATTR *ia_attr,
		    DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR *provider_attr);
