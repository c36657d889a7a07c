/* The calls on names. */
#pragma once

#include <dat2/datx.h>
#include <stdarg.h>

struct service_point;

DAT_RETURN name_extension(DAT_HANDLE handle, DATX_OP op, va_list arguments);
/* Needs the adapter's mutex. It does nothing to a service point that has no name. */
void service_point_withdraw_name(struct service_point *point);
