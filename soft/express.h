/* Short cuts for a short send in shared memory, at both ends. They do what the engine would, or nothing. */
#pragma once

#include "soft/qp.h"

static inline void copy_from_segments(uint8_t *to, const struct work *work)
{
	for (uint32_t i = 0; i < work->segment_count; i++) {
		const void *from = (const void *)(uintptr_t)work->segments[i].virtual_address;
		const uint32_t size = work->segments[i].segment_length;

		if (likely(size == TAIL))
			memcpy(to, from, TAIL);
		else if (size)
			memcpy(to, from, size);
		to += size;
	}
}

/* For a request that has ended in its post, with none before it. */
static inline void complete_at_once(struct qp *qp, struct slot *slot, DAT_DTO_COMPLETION_STATUS status)
{
	struct requester *requester = &qp->requester;
	struct request *request = requester->vacant;

	request->report = (struct report){ .completion = { .slot = slot, .status = status } };
	requester->oldest = requester->unsent = requester->vacant = request_after(&requester->records, request);
	cq_push(qp->request_cq, &request->report, false);
}

static inline bool express_post(struct qp *qp, struct slot *slot, const struct work *work, uint64_t length)
{
	struct requester *requester = &qp->requester;
	const uint32_t cost = (uint32_t)length + sizeof(struct frame);

	if (work->operation != OPERATION_SEND || length > qp->ring.max_short_send ||
	    unlikely(work->flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG) || unlikely(qp->state != QP_OPEN) ||
	    unlikely(requester->oldest != requester->vacant) || unlikely(!ring_has_free_cell(&qp->ring)) ||
	    unlikely(!requester_has_window(requester, cost)))
		return false;

	struct cell *cell = ring_free_cell(&qp->ring);

	copy_from_segments(cell->message, work);
	ring_publish(qp, cell, (uint32_t)length);
	requester->spent += cost;
	requester->numbered++;
	if (!(work->flags & DAT_COMPLETION_SUPPRESS_FLAG))
		complete_at_once(qp, slot, DAT_DTO_SUCCESS);
	return true;
}

/* For a hot QP. */
static inline bool express_receive(struct qp *qp, struct completion *completion)
{
	struct responder *responder = &qp->responder;
	const struct receive *receive = responder->unclaimed;

	if (unlikely(qp->path != PATH_RING) || unlikely(qp->state != QP_OPEN) || unlikely(!qp->hot) ||
	    unlikely(receive == responder->vacant) || unlikely(responder_is_behind(responder)) ||
	    unlikely(responder->claimed || responder->landed_bytes || responder->skipping) ||
	    unlikely(!receive->segment_count))
		return false;

	const struct cell *cell = ring_ready_cell(&qp->ring);
	const uint32_t size = cell ? cell_short_size(cell) : FRAMED;
	const DAT_LMR_TRIPLET *segment = receive->segments;

	if (size > SHORT_SEND || unlikely(size > segment->segment_length) ||
	    unlikely(!key_allows(qp->keys, segment->lmr_context, qp->scope, segment->virtual_address, size,
				 RIGHT_LOCAL_WRITE)))
		return false;
	copy_in_order((uint8_t *)(uintptr_t)segment->virtual_address, cell->message, size,
		      size > TAIL ? size - TAIL : 0);
	*completion = (struct completion){ .slot = receive->report.completion.slot, .length = size };
	responder->unclaimed = receive_after(&responder->records, receive);
	responder->credit += size + (uint32_t)sizeof(struct frame);
	responder->done++;
	if (unlikely(ring_pass_cell(&qp->ring) % CELLS_PER_MARK == 0))
		ring_settle(qp);
	return true;
}
