/* The operations that name a provider instead of a handle: the query-only open, vendors' like it, and their closes. */
#pragma once

#include <dat2/udat.h>
#include <stdarg.h>

/* The arguments begin with the name. */
DAT_RETURN query_open(DAT_EXTENDED_OP op, va_list arguments);
DAT_RETURN query_close(DAT_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments);
