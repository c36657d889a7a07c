/*
 * Some devices never complete the shared receive that a QP was filling when it stopped. They take receives in the
 * order of posting, and a QP fills one at a time. So a receive is lost if a later one has completed, and no live QP
 * can be filling it; it is then given back as flushed. Until that is certain, the SRQ has room for one more post for
 * each that may be lost.
 */
#include <sys/param.h>

#include "dapl/event/evd.h"
#include "dapl/event/srq.h"
#include "dapl/object/ia.h"

static bool is_gap(const struct srq *srq, const struct shared_slot *shared)
{
	return shared->owner && shared->serial < MIN(srq->loss.taken_below, srq->loss.suspect_below);
}

/* Null if there is none. */
static struct shared_slot *find_oldest_gap(const struct srq *srq, uint32_t *count)
{
	struct shared_slot *oldest = NULL;

	for (struct slot_block *block = srq->blocks; block && srq->loss.most_lost; block = block->next) {
		for (uint32_t i = 0; i < block->count; i++) {
			struct shared_slot *shared = srq_slot(srq, block, i);

			if (!is_gap(srq, shared))
				continue;
			++*count;
			oldest = oldest && oldest->serial < shared->serial ? oldest : shared;
		}
	}
	return oldest;
}

uint32_t srq_count_gaps(const struct srq *srq)
{
	uint32_t count = 0;

	find_oldest_gap(srq, &count);
	return count;
}

static bool may_be_filling(const struct srq *srq, uint64_t serial)
{
	list_for_each(const struct work_queue, receiver, &srq->receivers, srq_link)
		if (receiver->may_take_shared && receiver->least_shared <= serial)
			return true;
	return false;
}

static struct shared_slot *find_lost(struct srq *srq)
{
	lock_acquire(srq_lock(srq));
	struct shared_slot *gap = find_oldest_gap(srq, &(uint32_t){ 0 });
	const bool is_lost = gap && !may_be_filling(srq, gap->serial);

	srq->loss.oldest_gap = gap ? gap->serial : UINT64_MAX;
	srq->loss.most_lost -= is_lost;
	lock_release(srq_lock(srq));
	return is_lost ? gap : NULL;
}

static void give_back_lost(struct task *check)
{
	struct srq *srq = container_of(check, struct srq, loss.check);

	srq_poll_evds(srq);

	const struct srq_evd *first = list_first(&srq->evds, struct srq_evd, link);

	for (struct shared_slot *lost; first && (lost = find_lost(srq));) {
		struct evd *evd = first->evd;
		const DAT_DTO_COOKIE cookie = lost->slot.cookie;

		evd_lock(evd);
		srq_recycle(&lost->slot, NULL);
		evd_post_srq_flushed(evd, srq, cookie);
		evd_unlock(evd);
	}
}

void srq_loss_init(struct srq *srq)
{
	srq->loss.oldest_gap = UINT64_MAX;
	task_init(&srq->loss.check, give_back_lost);
}

void srq_note_start(struct srq *srq, struct work_queue *receiver)
{
	list_append(&srq->receivers, &receiver->srq_link);
	lock_acquire(srq_lock(srq));
	receiver->least_shared = srq->loss.taken_below;
	lock_release(srq_lock(srq));
}

void srq_note_end(struct srq *srq)
{
	struct srq_loss *loss = &srq->loss;

	if (!srq->object.ia->info.loses_shared_receives)
		return;
	lock_acquire(srq_lock(srq));
	loss->suspect_below = srq->posted;
	loss->suspects = srq->available;
	loss->most_lost = MIN(loss->most_lost + 1, loss->suspects);
	const uint32_t capacity = srq->depth + loss->most_lost;
	lock_release(srq_lock(srq));

	srq_add_slots(srq, capacity); /* if that fails, a post that needs one of these slots is refused */
	event_loop_defer(&srq->object.ia->loop, &loss->check);
}

void srq_note_completion(struct srq *srq, uint64_t serial, struct work_queue *receiver)
{
	struct srq_loss *loss = &srq->loss;
	const bool skips_suspect = serial > loss->taken_below && loss->taken_below < loss->suspect_below;
	const bool frees_gap = receiver && receiver->least_shared <= loss->oldest_gap && loss->oldest_gap <= serial;

	loss->suspects -= serial < loss->suspect_below;
	loss->most_lost = MIN(loss->most_lost, loss->suspects);
	loss->taken_below = MAX(loss->taken_below, serial + 1);
	if (receiver)
		receiver->least_shared = serial + 1;
	if (loss->most_lost && (skips_suspect || frees_gap))
		event_loop_defer(&srq->object.ia->loop, &loss->check);
}
