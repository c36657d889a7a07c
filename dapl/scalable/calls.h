/* The calls on scalable endpoints. */
#pragma once

#include <dat2/datx.h>
#include <stdarg.h>

DAT_RETURN sep_extension(DAT_HANDLE handle, DATX_OP op, va_list arguments);
