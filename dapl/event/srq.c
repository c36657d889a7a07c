#include "dapl/event/srq.h"

#include <stdlib.h>

#include "dapl/event/evd.h"
#include "dapl/object/ia.h"

bool srq_add_slots(struct srq *srq, uint32_t capacity)
{
	if (capacity <= srq->capacity)
		return true;

	const uint32_t count = capacity - srq->capacity;
	struct slot_block *block = malloc(sizeof(*block) + count * srq->slot_size);

	if (!block)
		return false;
	block->next = srq->blocks;
	block->count = count;
	srq->blocks = block;
	srq->capacity = capacity;
	for (uint32_t i = 0; i < count; i++)
		*srq_slot(srq, block, i) = (struct shared_slot){ .slot.operation = OPERATION_RECEIVE_SHARED,
								 .next = srq_slot(srq, block, i + 1) };
	lock_acquire(srq_lock(srq));
	srq_slot(srq, block, count - 1)->next = srq->spare;
	srq->spare = srq_slot(srq, block, 0);
	lock_release(srq_lock(srq));
	list_for_each(struct srq_evd, use, &srq->evds, link)
		evd_serve_shared_slots(use->evd, count);
	return true;
}

static struct srq_evd *find_evd(const struct srq *srq, const struct evd *evd)
{
	list_for_each(struct srq_evd, use, &srq->evds, link)
		if (use->evd == evd)
			return use;
	return NULL;
}

bool srq_add_evd_user(struct srq *srq, struct evd *evd)
{
	struct srq_evd *use = find_evd(srq, evd);

	if (!use) {
		use = malloc(sizeof(*use));
		if (!use)
			return false;
		*use = (struct srq_evd){ .evd = evd };
		list_append(&srq->evds, &use->link);
		evd_serve_shared_slots(evd, srq->capacity);
	}
	use->endpoints++;
	return true;
}

void srq_remove_evd_user(struct srq *srq, struct evd *evd)
{
	struct srq_evd *use = find_evd(srq, evd);

	if (--use->endpoints)
		return;
	evd_serve_shared_slots(evd, -(int64_t)srq->capacity);
	list_remove(&use->link);
	free(use);
}

void srq_poll_evds(const struct srq *srq)
{
	list_for_each(struct srq_evd, use, &srq->evds, link)
		evd_report_completions(use->evd);
}

struct srq *srq_recycle(struct slot *slot, struct work_queue *receiver)
{
	struct shared_slot *shared = container_of(slot, struct shared_slot, slot);
	struct srq *srq = shared->owner;

	lock_acquire(srq_lock(srq));
	if (unlikely(srq->object.ia->info.loses_shared_receives))
		srq_note_completion(srq, shared->serial, receiver);
	shared->owner = NULL;
	shared->next = srq->spare;
	srq->spare = shared;
	srq->available--;
	lock_release(srq_lock(srq));
	return srq;
}

void srq_note_dequeue(struct handle *srq_handle, uint32_t generation)
{
	lock_acquire(&srq_handle->lock);
	if (srq_handle->type == OBJECT_SRQ && srq_handle->generation == generation)
		srq_of(srq_handle)->outstanding--;
	lock_release(&srq_handle->lock);
}
