/* Short cuts for short sends and writes in shared memory, at both ends. They do what the engine would, or nothing. */
#pragma once

#include "soft/neighbour.h"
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

static inline bool express_send(struct qp *qp, struct slot *slot, const struct work *work, uint64_t length)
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

/* Sends it before its record is made, which is left to the caller. */
static inline bool express_write(struct qp *qp, const struct work *work, uint64_t length)
{
	struct requester *requester = &qp->requester;
	const uint32_t size = (uint32_t)length;
	const uint32_t cost = size + sizeof(struct frame);

	if (work->operation != OPERATION_WRITE || length > CELL_PAYLOAD || length > qp->ring.max_short_send ||
	    unlikely(!size) || unlikely(qp->state != QP_OPEN) || unlikely(requester->unsent != requester->vacant) ||
	    unlikely(work->flags & DAT_COMPLETION_BARRIER_FENCE_FLAG) || unlikely(!ring_has_free_cell(&qp->ring)) ||
	    unlikely(!requester_has_window(requester, cost)) ||
	    !atomic_load_explicit(&qp->ring.neighbour->doorbell->polled, memory_order_relaxed))
		return false;

	const struct frame frame = {
		.type = FRAME_WRITE,
		.size = size,
		.total = size,
		.key = work->remote->rmr_context,
		.address = work->remote->virtual_address,
	};
	struct cell *cell = ring_free_cell(&qp->ring);

	copy_from_segments(cell->payload, work);
	cell->frame = frame;
	ring_publish(qp, cell, FRAMED);
	requester->spent += cost;
	return true;
}

/* The next cell, if nothing stands in its way. */
static inline const struct cell *express_cell(const struct qp *qp)
{
	const struct responder *responder = &qp->responder;

	if (unlikely(qp->path != PATH_RING) || unlikely(qp->state != QP_OPEN) || unlikely(!qp->hot) ||
	    unlikely(responder_is_behind(responder)) ||
	    unlikely(responder->claimed || responder->landed_bytes || responder->skipping))
		return NULL;
	return ring_ready_cell(&qp->ring);
}

/* Returns how many cells have been taken. */
static inline uint32_t land_short(struct qp *qp, uint64_t address, const uint8_t *bytes, uint32_t size)
{
	copy_in_order((uint8_t *)(uintptr_t)address, bytes, size, size > TAIL ? size - TAIL : 0);
	qp->responder.credit += size + (uint32_t)sizeof(struct frame);
	qp->responder.done++;
	return ring_pass_cell(&qp->ring);
}

static inline bool express_receive(struct qp *qp, const struct cell *cell, struct completion *completion)
{
	struct responder *responder = &qp->responder;
	const struct receive *receive = responder->unclaimed;
	const DAT_LMR_TRIPLET *segment = receive->segments;
	const uint32_t size = cell_short_size(cell);

	if (size > SHORT_SEND || unlikely(receive == responder->vacant) || unlikely(!receive->segment_count) ||
	    unlikely(size > segment->segment_length) ||
	    unlikely(!key_allows(qp->keys, segment->lmr_context, qp->scope, segment->virtual_address, size,
				 RIGHT_LOCAL_WRITE)))
		return false;
	*completion = (struct completion){ .slot = receive->report.completion.slot, .length = size };
	responder->unclaimed = receive_after(&responder->records, receive);
	if (unlikely(land_short(qp, segment->virtual_address, cell->message, size) % CELLS_PER_MARK == 0))
		ring_settle(qp);
	return true;
}

static inline bool express_land_write(struct qp *qp, const struct cell *cell)
{
	const struct frame frame = cell_frame(cell);

	if (cell_short_size(cell) != FRAMED || frame.type != FRAME_WRITE || frame.flags || frame.offset ||
	    frame.size != frame.total || frame.size > CELL_PAYLOAD ||
	    unlikely(!key_allows(qp->keys, frame.key, qp->scope, frame.address, frame.size, RIGHT_WRITE)))
		return false;
	land_short(qp, frame.address, cell->payload, frame.size);
	ring_settle(qp);
	return true;
}
