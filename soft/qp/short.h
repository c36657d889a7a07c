/* Short cuts for short sends and writes in shared memory, at both ends. They do what the engine would, or nothing. */
#pragma once

#include "soft/qp/qp.h"

/* A short request is never sent again, so its record needs only what its completion needs. */
static inline void record_as_sent(struct requester *requester, struct slot *slot, enum frame_type type, uint32_t size,
				  bool signalled)
{
	struct send_wqe *request = requester->vacant;

	request->cqe = (struct cqe){ .completion.slot = slot };
	request->frame.type = (uint8_t)type;
	request->frame.total = size;
	request->number = requester->numbered++;
	request->ending = ENDS_WHEN_DONE;
	request->signalled = signalled;
	request->uses_get = false;
	requester->awaited += signalled;
	requester->spent += size + (uint32_t)sizeof(struct frame);
	requester->unsent = requester->vacant = request_after(&requester->wqes, request);
}

static inline bool fits_a_cell(const struct ring *ring, const struct work *work, uint64_t length)
{
	if (length > ring->max_short_send)
		return false;
	return work->operation == OPERATION_SEND ||
	       (work->operation == OPERATION_WRITE && likely(length) && length <= CELL_PAYLOAD);
}

static inline bool short_post(struct qp *qp, struct slot *slot, const struct work *work, uint64_t length)
{
	const bool is_send = work->operation == OPERATION_SEND;
	const bool signalled = !(work->flags & DAT_COMPLETION_SUPPRESS_FLAG);
	const uint32_t size = (uint32_t)length;
	struct requester *requester = &qp->requester;

	if (!fits_a_cell(&qp->channel.ring, work, length) ||
	    unlikely(work->flags & (DAT_COMPLETION_SOLICITED_WAIT_FLAG | DAT_COMPLETION_BARRIER_FENCE_FLAG)) ||
	    !channel_is_open(&qp->channel) || unlikely(requester->unsent != requester->vacant) ||
	    unlikely(requester->gets) || unlikely(!ring_has_free_cell(&qp->channel.ring)) ||
	    unlikely(!requester_has_window(requester, size + sizeof(struct frame))))
		return false;

	struct cell *cell = ring_free_cell(&qp->channel.ring);

	copy_from_segments(is_send ? cell->message : cell->payload, work);
	if (!is_send)
		cell->frame = (struct frame){
			.type = FRAME_WRITE,
			.size = size,
			.total = size,
			.key = work->remote->rmr_context,
			.address = work->remote->virtual_address,
		};
	ring_publish(&qp->channel, cell, is_send ? size : FRAMED, qp->responder.done);
	record_as_sent(requester, slot, is_send ? FRAME_SEND : FRAME_WRITE, size, signalled);
	if (signalled) {
		ring_expect_ack(&qp->channel.ring);
		if (unlikely(!qp->channel.polled))
			qp_acknowledge(qp, false);
	}
	return true;
}

/* The next cell, if no earlier work must be handled first. */
static inline const struct cell *short_cell(const struct qp *qp)
{
	const struct responder *responder = &qp->responder;

	if (unlikely(qp->channel.kind != CHANNEL_RING) || !channel_is_open(&qp->channel) ||
	    unlikely(!qp->channel.polled) || unlikely(responder_is_behind(responder)) ||
	    unlikely(responder->claimed || responder->received_bytes || responder->skipping))
		return NULL;
	return ring_ready_cell(&qp->channel.ring);
}

static inline void copy_in_short(uint64_t address, const uint8_t *bytes, uint32_t size)
{
	copy_in_order((uint8_t *)(uintptr_t)address, bytes, size, size > LAST_BYTES ? size - LAST_BYTES : 0);
}

static inline void finish_short(struct qp *qp, uint32_t size)
{
	qp->responder.credit += size + (uint32_t)sizeof(struct frame);
	ring_publish_done(&qp->channel.ring, ++qp->responder.done);
	/*
	 * There is no fence here, so a peer that is just going to sleep can be missed. The next round, or the end of
	 * busy polling, wakes it.
	 */
	if (unlikely(ring_pass_cell(&qp->channel.ring) % CELLS_PER_TAIL_UPDATE == 0) ||
	    unlikely(atomic_load_explicit(&qp->channel.ring.peer->need_wakeup, memory_order_relaxed) & WAKE_ON_TAIL))
		qp_acknowledge(qp, false);
}

static inline bool short_receive(struct qp *qp, const struct cell *cell, uint32_t size)
{
	struct responder *responder = &qp->responder;
	struct recv_wqe *receive = responder->unclaimed;
	const DAT_LMR_TRIPLET *segment = receive->segments;

	if (unlikely(receive == responder->vacant) || unlikely(!receive->segment_count) ||
	    unlikely(size > segment->segment_length) ||
	    unlikely(!key_allows(qp->keys, segment->lmr_context, qp->scope, segment->virtual_address, size,
				 RIGHT_LOCAL_WRITE)))
		return false;
	responder->unclaimed = receive_after(&responder->wqes, receive);
	copy_in_short(segment->virtual_address, cell->message, size);
	receive->cqe.completion.length = size;
	cq_push(qp->receive_cq, qp->poller, &receive->cqe, false);
	finish_short(qp, size);
	return true;
}

static inline bool short_write(struct qp *qp, const struct cell *cell)
{
	const struct frame frame = cell_frame(cell);

	if (frame.type != FRAME_WRITE || frame.flags || frame.offset || frame.size != frame.total ||
	    frame.size > CELL_PAYLOAD ||
	    unlikely(!key_allows(qp->keys, frame.key, qp->scope, frame.address, frame.size, RIGHT_WRITE)))
		return false;
	ring_publish_storing(&qp->channel.ring, qp->responder.done + 1);
	copy_in_short(frame.address, cell->payload, frame.size);
	finish_short(qp, frame.size);
	return true;
}

/* Takes the acknowledgement in a cell's header, and completes the signalled requests that it ends. */
static inline void short_handle_ack(struct qp *qp, uint32_t header)
{
	struct requester *requester = &qp->requester;
	const uint32_t done = header_done(header, requester->numbered);

	if ((int32_t)(done - requester->done) <= 0)
		return;
	requester->done = done;
	if (!requester->awaited)
		return;
	requester_retire(qp);
	atomic_store_explicit(&qp->channel.ring.polls_to_ack, requester->awaited ? POLLS_TO_REPLY : 0,
			      memory_order_relaxed);
}

/* Takes one cell in a poll of that CQ. As on an adapter, a request completes before the reply to it. */
static inline bool short_handle_cell(struct qp *qp, struct cq *poller)
{
	const struct cell *cell = short_cell(qp);

	if (!cell)
		return false;

	const uint32_t header = cell_header(cell);
	const uint32_t size = header_short_size(header);

	if (unlikely(size > FRAMED))
		return false;
	qp->poller = poller;
	short_handle_ack(qp, header);

	const bool taken = channel_is_open(&qp->channel) &&
			   (size == FRAMED ? short_write(qp, cell) : short_receive(qp, cell, size));

	qp->poller = NULL;
	return taken;
}
