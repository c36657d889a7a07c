/* Return codes of the registry's own making. */
#pragma once

#include <dat2/udat.h>

static inline DAT_RETURN failure(DAT_RETURN_TYPE type, DAT_RETURN_SUBTYPE subtype)
{
	return DAT_CLASS_ERROR | (DAT_RETURN)type | (DAT_RETURN)subtype;
}

static inline DAT_RETURN invalid_handle(DAT_RETURN_SUBTYPE kind)
{
	return failure(DAT_INVALID_HANDLE, kind);
}

static inline DAT_RETURN invalid_parameter(DAT_RETURN_SUBTYPE position)
{
	return failure(DAT_INVALID_PARAMETER, position);
}

static inline DAT_RETURN out_of_memory(void)
{
	return failure(DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY);
}
