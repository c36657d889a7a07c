/* The query-only open: an adapter's attributes, with nothing of the device held. */
#pragma once

#include "dapl/provider/adapter_info.h"

DAT_RETURN query_open(const char *name, DAT_IA_HANDLE *query_handle, const struct attribute_query *query);
DAT_RETURN query_close(DAT_IA_HANDLE query_handle);
