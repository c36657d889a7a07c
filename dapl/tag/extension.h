/* Reading the arguments of the calls for tagged messages. */
#pragma once

#include <dat2/datx.h>
#include <stdarg.h>
#include <stdbool.h>

static inline bool is_tag_op(DAT_EXTENDED_OP op)
{
	return op >= DATX_TAGQ_CREATE_OP && op <= DATX_TAG_CANCEL_OP;
}

DAT_RETURN tag_extension(DAT_HANDLE handle, DATX_OP op, va_list arguments);
