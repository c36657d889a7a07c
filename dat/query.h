/* Query-only opens: dat_ib_open_query and dat_ib_close_query. */
#pragma once

#include <dat2/udat.h>
#include <stdarg.h>

/* Takes the arguments of dat_ib_open_query. Neither is inlined, which keeps dat_extension_op lean for posts. */
__attribute__((noinline)) DAT_RETURN query_open(va_list arguments);
__attribute__((noinline)) DAT_RETURN query_close(DAT_HANDLE handle);
