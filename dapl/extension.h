/* The calls behind dat_extension_op. */
#pragma once

#include <dat2/udat.h>
#include <stdarg.h>

/* For a query-only open, a registry passes the entry's name in place of the handle. */
DAT_RETURN dapl_extensions(DAT_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments);
