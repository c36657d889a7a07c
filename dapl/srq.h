/* Shared receive queues. Their slots free in any order, so they are kept on a list. */
#pragma once

#include "dapl/object.h"
#include "dapl/work_queue.h"

struct srq {
	struct object object;
	struct pz *pz;
	struct pool *pool;
	uint32_t max_segments;

	/* Under the adapter's mutex. */
	uint32_t users;
	uint32_t low_watermark;
	bool watches_low;
	uint32_t capacity;
	struct slot_block *blocks;

	/* Under the handle's lock, which follows an EVD's in the order of locks. */
	uint32_t depth;
	uint32_t available;   /* posted, and not polled */
	uint32_t outstanding; /* posted, and not dequeued */
	struct shared_slot *spare;
};

/* These two may be called under an EVD's lock. The first gives up a slot whose completion has been polled. */
struct srq *srq_recycle(struct slot *slot);
void srq_note_dequeue(struct srq *srq);
void srq_destroy(struct object *object);

DAT_RETURN srq_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_SRQ_ATTR *attr, DAT_SRQ_HANDLE *srq_handle);
DAT_RETURN srq_query(DAT_SRQ_HANDLE srq_handle, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param);
DAT_RETURN srq_resize(DAT_SRQ_HANDLE srq_handle, DAT_COUNT depth);
DAT_RETURN srq_set_low_watermark(DAT_SRQ_HANDLE srq_handle, DAT_COUNT watermark);
DAT_RETURN srq_post_receive(DAT_SRQ_HANDLE srq_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie);
DAT_RETURN srq_free(DAT_SRQ_HANDLE srq_handle);
