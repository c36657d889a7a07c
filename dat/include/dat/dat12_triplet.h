/* DAT 1.2's triplets, and their conversion to 2.0's. Programs include <dat/udat.h>. */
#ifndef DAT12_TRIPLET_H
#define DAT12_TRIPLET_H

#include <dat/dat12_common.h>

typedef struct dat12_lmr_triplet {
	DAT_LMR_CONTEXT lmr_context;
	DAT_UINT32 pad;
	DAT_VADDR virtual_address;
	DAT_VLEN segment_length;
} DAT12_LMR_TRIPLET;

typedef struct dat12_rmr_triplet {
	DAT_RMR_CONTEXT rmr_context;
	DAT_UINT32 pad;
	DAT_VADDR target_address;
	DAT_VLEN segment_length;
} DAT12_RMR_TRIPLET;

static __inline__ void dat12_show_triplet(DAT12_LMR_TRIPLET *to, const DAT_LMR_TRIPLET *from)
{
	to->lmr_context = from->lmr_context;
	to->pad = 0;
	to->virtual_address = from->virtual_address;
	to->segment_length = from->segment_length;
}

/* These two return whether the length fits. */
static __inline__ int dat12_narrow_local(DAT_LMR_TRIPLET *to, const DAT12_LMR_TRIPLET *from)
{
	to->virtual_address = from->virtual_address;
	to->segment_length = (DAT_SEG_LENGTH)from->segment_length;
	to->lmr_context = from->lmr_context;
	return !dat12_is_too_long(from->segment_length);
}

static __inline__ int dat12_narrow_remote(DAT_RMR_TRIPLET *to, const DAT12_RMR_TRIPLET *from)
{
	to->virtual_address = from->target_address;
	to->segment_length = (DAT_SEG_LENGTH)from->segment_length;
	to->rmr_context = from->rmr_context;
	return !dat12_is_too_long(from->segment_length);
}

#define DAT12_STACK_SEGMENTS 16

/* An array of local triplets in 2.0's form, for the length of one call. */
struct dat12_iov {
	DAT_LMR_TRIPLET *segments; /* Null if there are none, which leaves the provider to judge the count. */
	DAT_LMR_TRIPLET *on_heap;
	DAT_LMR_TRIPLET on_stack[DAT12_STACK_SEGMENTS];
};

/* Follow it with dat12_iov_release(), whatever it returns. place is that of the array among the call's arguments. */
static __inline__ DAT_RETURN dat12_iov_init(struct dat12_iov *iov, const DAT12_LMR_TRIPLET *from, DAT_VLEN count,
					    DAT_RETURN_SUBTYPE place)
{
	DAT_VLEN i;

	iov->segments = iov->on_heap = NULL;
	/* A negative DAT_COUNT arrives as a huge number. */
	if (!from || count == 0 || count > (size_t)-1 / sizeof(*from))
		return DAT_SUCCESS;
	iov->segments = iov->on_stack;
	if (count > DAT12_STACK_SEGMENTS)
		iov->segments = iov->on_heap =
			(DAT_LMR_TRIPLET *)__builtin_malloc((size_t)count * sizeof(*iov->on_heap));
	if (!iov->segments)
		return DAT12_OUT_OF_MEMORY;
	for (i = 0; i < count; i++)
		if (!dat12_narrow_local(&iov->segments[i], &from[i]))
			return dat12_bad_argument(place);
	return DAT_SUCCESS;
}

static __inline__ void dat12_iov_release(struct dat12_iov *iov)
{
	if (iov->on_heap)
		__builtin_free(iov->on_heap);
}

#endif
