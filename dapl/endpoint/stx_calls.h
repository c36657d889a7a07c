/* The calls on shared transmit contexts. */
#pragma once

#include <dat2/datx.h>
#include <stdarg.h>

DAT_RETURN stx_extension(DAT_HANDLE handle, DATX_OP op, va_list arguments);
