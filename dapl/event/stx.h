/* Shared transmit contexts: one budget of places for the slots of many request queues. */
#pragma once

#include "dapl/event/work_queue.h"
#include "dapl/object/object.h"

struct stx {
	struct object object;
	struct evd *evd;
	uint32_t depth;
	uint32_t endpoints; /* under the adapter's mutex */
	/*
	 * Giving back releases and taking acquires, so a completion has left the CQ before its place is used again.
	 */
	_Atomic uint32_t outstanding;
};

/* Every slot that is committed to a queue of the context must have been taken first. False if they are not free. */
static inline bool stx_take(struct stx *stx, uint32_t places)
{
	uint32_t outstanding = atomic_load_explicit(&stx->outstanding, memory_order_relaxed);

	do
		if (unlikely(outstanding + places > stx->depth))
			return false;
	while (!atomic_compare_exchange_weak(&stx->outstanding, &outstanding, outstanding + places));
	return true;
}

static inline void stx_give_back(struct stx *stx, uint32_t places)
{
	atomic_fetch_sub(&stx->outstanding, places);
}

/*
 * A slot holds its place until it is done and its event is off the EVD's list. Call under the EVD's lock, after a
 * change to either.
 */
static inline void stx_settle(struct work_queue *queue)
{
	if (likely(!queue->stx))
		return;

	const uint32_t returned = queue->done - queue->listed;

	stx_give_back(queue->stx, returned - queue->places_returned);
	queue->places_returned = returned;
	/* No event would ever free the endpoint's own slots behind suppressed requests. */
	if (!queue->listed)
		work_queue_free_through(queue, queue->done - 1);
}
