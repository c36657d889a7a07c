/* Routing dat_extension_op. */

#include "dat/ia_table.h"
#include "dat/query.h"
#include "dat/status.h"

#include <dat2/dat_ib_extensions.h>

static DAT_RETURN route(DAT_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments)
{
	const int kind = op & (DAT_OPEN_EXTENSION_BASE | DAT_CLOSE_EXTENSION_BASE);
	if (op == DAT_IB_OPEN_QUERY_OP || (kind == DAT_OPEN_EXTENSION_BASE && !handle))
		return query_open(op, arguments);
	if (kind == DAT_CLOSE_EXTENSION_BASE)
		return query_close(handle, op, arguments);

	DAT_HANDLE object = object_of(handle);
	if (!object)
		return invalid_handle(DAT_INVALID_HANDLE1);
	if (!atomic_load_explicit(&extensions_enabled, memory_order_relaxed) ||
	    !provider_of(object)->handle_extendedop_func)
		return failure(DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE);
	return provider_of(object)->handle_extendedop_func(object, op, arguments);
}

DAT_RETURN dat_extension_op(DAT_HANDLE handle, DAT_EXTENDED_OP operation, ...)
{
	va_list arguments;
	va_start(arguments, operation);
	DAT_RETURN status = route(handle, operation, arguments);
	va_end(arguments);
	return status;
}
