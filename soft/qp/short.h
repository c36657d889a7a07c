/* Short cuts for short sends and writes in shared memory, at both ends. They do what the engine would, or nothing. */
#pragma once

#include <sys/param.h>

#include "soft/qp/sharing.h"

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

static inline bool is_one_frame(const struct work *work, uint64_t length)
{
	return length <= LEAST_RING_FRAGMENT &&
	       (work->operation == OPERATION_SEND ||
		((work->operation == OPERATION_WRITE || work->operation == OPERATION_WRITE_IMMEDIATE) &&
		 likely(length)));
}

static inline bool may_go_at_once(struct qp *qp, const struct work *work, uint32_t size)
{
	const struct requester *requester = &qp->requester;
	const struct ring *ring = &qp->channel.ring;

	if (unlikely(qp->channel.kind != CHANNEL_RING) || !channel_is_open(&qp->channel))
		return false;
	if (unlikely(ring->cells_put + CELLS_CLAIMED_AHEAD + 1 - ring->cached_tail.cells >= CELL_COUNT))
		ring_read_tail(&qp->channel);
	return likely(!(work->flags & (DAT_COMPLETION_SOLICITED_WAIT_FLAG | DAT_COMPLETION_BARRIER_FENCE_FLAG))) &&
	       channel_is_open(&qp->channel) && likely(requester->unsent == requester->vacant) &&
	       likely(!requester->gets) && likely(ring_has_free_cell(ring)) &&
	       likely(requester_has_window(requester, size + sizeof(struct frame)));
}

/* As on an adapter, the keys of a small message are not checked. */
static inline bool may_read_segments(struct qp *qp, const struct work *work, uint32_t size)
{
	if (likely(size <= qp->requester.max_inline))
		return true;
	note_key_use(qp);
	for (const DAT_LMR_TRIPLET *segment = work->segments, *end = segment + work->segment_count; segment < end;) {
		const uint32_t key = segment->lmr_context;
		const uint64_t start = segment->virtual_address;
		uint64_t span = segment++->segment_length;

		/* One check covers the segments that follow under the same key, at most 4 GiB further on. */
		for (; segment < end && segment->lmr_context == key && segment->virtual_address - start <= UINT32_MAX;
		     segment++)
			span = MAX(span, segment->virtual_address - start + segment->segment_length);
		if (span && unlikely(!key_allows(qp->keys, key, qp->scope, start, span, RIGHT_LOCAL_READ)))
			return false;
	}
	return true;
}

/* False if the ring has no room for the payload. */
static inline bool short_put(struct qp *qp, const struct work *work, uint32_t size)
{
	struct channel *channel = &qp->channel;
	struct cell *cell = ring_free_cell(&channel->ring);
	const uint32_t stream_flag = channel_query_stream(channel) ? IN_STREAM : 0;
	const bool is_send = work->operation == OPERATION_SEND;

	if (is_send && size <= SHORT_SEND) {
		copy_from_segments(cell->message, work);
		ring_publish(channel, cell, size | stream_flag, qp->responder.done);
		return true;
	}

	const struct frame frame = {
		.type = is_send ? FRAME_SEND : FRAME_WRITE,
		.flags = work->operation == OPERATION_WRITE_IMMEDIATE ? FRAME_IMMEDIATE : 0,
		.size = size,
		.total = size,
		.key = is_send ? 0 : work->remote->rmr_context,
		.value = (uint32_t)work->operand,
		.address = is_send ? 0 : work->remote->virtual_address,
	};

	if (work->operation == OPERATION_WRITE && size <= SHORT_WRITE) {
		copy_from_segments(cell->write.bytes, work);
		ring_publish(channel, cell, cell_put_write(cell, &frame) | stream_flag, qp->responder.done);
	} else if (size <= CELL_PAYLOAD) {
		copy_from_segments(cell->payload, work);
		cell_put_frame(cell, &frame);
		ring_publish(channel, cell, FRAMED | stream_flag, qp->responder.done);
	} else {
		uint8_t *payload = ring_reserve_bulk(channel, &frame, stream_flag);

		if (unlikely(!payload))
			return false;
		if (stream_flag && size > MOST_BYTES_PIPELINED)
			bulk_store_segments(&channel->ring.bulk_store, payload, work->segments, work->segment_count,
					    size);
		else
			copy_from_segments(payload, work);
		ring_publish_bulk(channel, &frame, stream_flag, qp->responder.done);
	}
	return true;
}

static inline bool short_post(struct qp *qp, struct slot *slot, const struct work *work, uint64_t length)
{
	const bool signalled = !(work->flags & DAT_COMPLETION_SUPPRESS_FLAG);
	const uint32_t size = (uint32_t)length;

	if (!is_one_frame(work, length) || !may_go_at_once(qp, work, size) || !may_read_segments(qp, work, size) ||
	    !short_put(qp, work, size))
		return false;
	record_as_sent(&qp->requester, slot, work->operation == OPERATION_SEND ? FRAME_SEND : FRAME_WRITE, size,
		       signalled);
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
	ring_pass_cell(&qp->channel.ring);
}

/* A receive that is claimed and does not suit is left to the engine. */
static inline bool short_receive(struct qp *qp, const struct cell *cell, uint32_t size)
{
	if (qp->responder.offers_in_place && responder_offer(qp, cell->message, size)) {
		finish_short(qp, size);
		return true;
	}
	if (unlikely(!responder_claim(qp)))
		return false;

	struct recv_wqe *receive = qp->responder.claimed;
	const DAT_LMR_TRIPLET *segment = receive->segments;

	if (unlikely(!receive->segment_count) || unlikely(size > segment->segment_length) ||
	    unlikely(!key_allows(qp->keys, segment->lmr_context, qp->receive_scope, segment->virtual_address, size,
				 RIGHT_LOCAL_WRITE)))
		return false;
	copy_in_short(segment->virtual_address, cell->message, size);
	receive->cqe.completion.length = size;
	responder_complete(qp, DAT_DTO_SUCCESS, false);
	finish_short(qp, size);
	return true;
}

static inline bool short_write(struct qp *qp, const struct cell *cell, uint32_t kind)
{
	const struct frame frame = cell_write_frame(cell, kind);

	if (unlikely(!key_allows(qp->keys, frame.key, qp->scope, frame.address, frame.size, RIGHT_WRITE)))
		return false;
	sharing_note_use(qp, frame.key);
	ring_publish_storing(&qp->channel.ring, qp->responder.done + 1);
	copy_in_short(frame.address, cell->write.bytes, frame.size);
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

/* As on an adapter, a request completes before the reply to it. */
static inline bool short_handle_cell(struct qp *qp, const struct cell *cell, uint32_t header)
{
	const uint32_t kind = header_kind(header);

	if (unlikely(kind > SHORT_SEND && !is_plain_write(kind)))
		return false;
	short_handle_ack(qp, header);
	return channel_is_open(&qp->channel) &&
	       (kind <= SHORT_SEND ? short_receive(qp, cell, kind) : short_write(qp, cell, kind));
}

/* Takes a lone cell, or some of a stream, in a poll of that CQ. Returns how many. */
static inline uint32_t short_handle_cells(struct qp *qp, struct cq *poller)
{
	struct ring *ring = &qp->channel.ring;
	uint32_t count = 0;

	qp->poller = poller;
	for (const struct cell *cell = short_cell(qp); cell; cell = ring_ready_cell(ring)) {
		const uint32_t header = cell_header(cell);

		if (!short_handle_cell(qp, cell, header))
			break;
		count++;
		if (!ring_follow_stream(ring, header) || count == CELLS_PER_TAIL_UPDATE)
			break;
	}
	if (count && ring_owes_tail(ring))
		qp_acknowledge(qp, false);
	qp->poller = NULL;
	return count;
}
