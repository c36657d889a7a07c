/* The owner's part in memory that peers can map: which regions are shared, and which peers get the segments. */
#pragma once

#include "soft/qp/qp.h"
#include "soft/qp/regions.h"

/* Revokes the copy of the region's key, if it has one, and does not wait for peers. */
void sharing_withdraw(const struct region *region);

/* Call when the peer has used a valid key through the channel. If it could map that memory, it gets it soon. */
static inline void sharing_note_use(struct qp *qp, uint32_t key)
{
	if (unlikely(key_is_shared(qp->keys, key)) && qp->channel.kind == CHANNEL_RING &&
	    !key_set_has(&qp->noted_keys, key)) {
		key_set_add(&qp->noted_keys, key);
		event_loop_defer(qp->device->loop, &qp->offer_segments);
	}
}

/* The body of a QP's task `offer_segments`. */
void sharing_offer_segments(struct task *task);
