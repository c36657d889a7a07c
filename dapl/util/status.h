/* Building DAT return codes. */
#pragma once

#include <dat2/udat.h>

static inline DAT_RETURN failure(DAT_RETURN_TYPE type, DAT_RETURN_SUBTYPE subtype)
{
	return DAT_CLASS_ERROR | (DAT_RETURN)type | (DAT_RETURN)subtype;
}

static inline DAT_RETURN bad_handle(DAT_RETURN_SUBTYPE kind)
{
	return failure(DAT_INVALID_HANDLE, kind);
}

/* The position counts from 1. */
static inline DAT_RETURN bad_argument(unsigned int position)
{
	return failure(DAT_INVALID_PARAMETER, (DAT_RETURN_SUBTYPE)(DAT_INVALID_ARG1 + position - 1));
}

static inline DAT_RETURN bad_state(DAT_RETURN_SUBTYPE state)
{
	return failure(DAT_INVALID_STATE, state);
}

static inline DAT_RETURN out_of(DAT_RETURN_SUBTYPE resource)
{
	return failure(DAT_INSUFFICIENT_RESOURCES, resource);
}

static inline DAT_RETURN not_supported(void)
{
	return failure(DAT_MODEL_NOT_SUPPORTED, DAT_NO_SUBTYPE);
}

/* The output of a dat_*_query. Its mask is ignored: programs pass masks of other kinds, and expect every field. */
static inline DAT_RETURN check_query(DAT_UINT64 mask, const void *output)
{
	(void)mask;
	return output ? DAT_SUCCESS : bad_argument(3);
}

/* DAT has no subtype for an EVD as such. */
static inline DAT_RETURN bad_evd(void)
{
	return bad_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
}
