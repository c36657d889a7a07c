/*
 * What the parts of <dat/udat.h> share. They are C89 and C++ at once, and use the compiler's built-in functions so as
 * to bring few names into an old program. A query whose mask is not 0 asks for every field, so needs no other mask.
 */
#ifndef DAT12_COMMON_H
#define DAT12_COMMON_H

#include <dat2/udat.h>

/*
 * A call is as opaque to gcc as a library's. If it looked inside, it would warn of members that a program leaves
 * unset, and of results that a failed call does not give. Without optimisation it would keep the unused calls.
 */
#if defined(__OPTIMIZE__) && __GNUC__ >= 8 && !defined(__clang__)
#define DAT12_CALL static __attribute__((__unused__, __noipa__))
#else
#define DAT12_CALL static __inline__
#endif

#define DAT12_OUT_OF_MEMORY (DAT_CLASS_ERROR | DAT_INSUFFICIENT_RESOURCES | (DAT_RETURN)DAT_RESOURCE_MEMORY)

static __inline__ DAT_RETURN dat12_bad_argument(DAT_RETURN_SUBTYPE place)
{
	return DAT_CLASS_ERROR | DAT_INVALID_PARAMETER | (DAT_RETURN)place;
}

/* Renumbers a bad argument that comes after one which 1.2 lacks. */
static __inline__ DAT_RETURN dat12_skip_argument(DAT_RETURN status, DAT_RETURN_SUBTYPE added)
{
	const DAT_UINT32 place = DAT_GET_SUBTYPE(status);

	if (DAT_GET_TYPE(status) == DAT_INVALID_PARAMETER && place > (DAT_UINT32)added && place <= DAT_INVALID_ARG10)
		return status - 1;
	return status;
}

static __inline__ int dat12_is_too_long(DAT_VLEN length)
{
	return length >> 32 != 0;
}

#endif
