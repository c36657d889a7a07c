/* What both paths share: the order of a QP's work, the sorting of frames, and the ways in which it ends. */
#include <sys/param.h>

#include "dapl/log.h"
#include "soft/datagram.h"
#include "soft/qp.h"

static bool locate(const struct qp *qp, uint32_t scope, const DAT_LMR_TRIPLET *segments, uint32_t offset, uint32_t size,
		   uint32_t rights, struct parts *parts)
{
	parts->count = 0;
	for (const DAT_LMR_TRIPLET *segment = segments; size; segment++) {
		if (offset >= segment->segment_length) {
			offset -= segment->segment_length;
			continue;
		}

		const uint64_t address = segment->virtual_address + offset;
		const uint32_t length = MIN(segment->segment_length - offset, size);

		if (unlikely(!key_allows(qp->keys, segment->lmr_context, scope, address, length, rights)))
			return false;
		parts->part[parts->count++] = (struct iovec){ (void *)(uintptr_t)address, length };
		size -= length;
		offset = 0;
	}
	return true;
}

bool qp_locate(const struct qp *qp, const DAT_LMR_TRIPLET *segments, uint32_t offset, uint32_t size, uint32_t rights,
	       struct parts *parts)
{
	return locate(qp, qp->scope, segments, offset, size, rights, parts);
}

bool qp_locate_receive(const struct qp *qp, uint32_t offset, uint32_t size, struct parts *parts)
{
	return locate(qp, qp->receive_scope, qp->responder.claimed->segments, offset, size, RIGHT_LOCAL_WRITE, parts);
}

bool qp_put(struct qp *qp, const struct frame *frame, const struct parts *parts)
{
	/* A poller comes back for the rest, and must be seen to poll meanwhile. */
	if (unlikely(qp->effort >= EFFORT_PER_TURN) && qp->hot)
		return false;
	if (!(qp->path == PATH_RING ? ring_put(qp, frame, parts) : stream_put(qp, frame, parts)))
		return false;
	qp->effort += frame_payload_size(frame) / BYTES_PER_EFFORT;
	return true;
}

bool qp_is_ready_for(struct qp *qp, const struct frame *frame)
{
	return frame->type == FRAME_DATA || (frame_carries_data(frame) && responder_is_ready_for(qp, frame));
}

bool qp_aim(struct qp *qp, const struct frame *piece, struct parts *parts)
{
	return piece->type == FRAME_DATA ? requester_aim(qp, piece, parts) : responder_aim(qp, piece, parts);
}

void qp_take(struct qp *qp, const struct frame *frame, const uint8_t *bytes)
{
	qp->effort += 1 + frame->size / BYTES_PER_EFFORT;
	if (frame_is_request(frame))
		responder_take(qp, frame, bytes);
	else
		requester_take(qp, frame, bytes);
}

/* A hot socket is out of epoll's sight, which also spares each packet a wake-up. */
static void watch_socket(struct qp *qp)
{
	const uint32_t events = qp->hot || qp->state != QP_OPEN
					? EPOLLONESHOT
					: EPOLLIN | (buffer_size(&qp->stream.output) ? EPOLLOUT : 0);

	if (events == qp->epoll_events)
		return;
	qp->epoll_events = events;
	epoll_ctl(qp->device->streams, EPOLL_CTL_MOD, qp->socket,
		  &(struct epoll_event){ .events = events, .data.u32 = qp->number });
}

static void send_what_is_due(struct qp *qp)
{
	if (unlikely(responder_is_behind(&qp->responder))) {
		/* They take turns, for either could fill the channel for ever. */
		qp->requests_go_first = !qp->requests_go_first;
		if (qp->requests_go_first)
			requester_advance(qp);
		responder_catch_up(qp);
	}
	if (qp->requester.oldest != qp->requester.vacant)
		requester_advance(qp);
}

static void push_on_ring(struct qp *qp, enum care care)
{
	send_what_is_due(qp);
	if ((care == THOROUGHLY || qp_awaits_peer(qp)) && qp->state == QP_OPEN && ring_read_marks(qp))
		send_what_is_due(qp);
	atomic_store_explicit(&qp->restless, qp_awaits_peer(qp), memory_order_relaxed);
	if (qp->state == QP_OPEN)
		ring_settle(qp);
}

static void push_on_stream(struct qp *qp, enum care care)
{
	if (unlikely(buffer_size(&qp->stream.output))) {
		stream_flush(qp);
		stream_acknowledge(qp, true); /* or it would never get a turn between our own frames */
	}
	send_what_is_due(qp);
	if (qp->state == QP_OPEN)
		stream_acknowledge(qp, care == THOROUGHLY || !qp->hot);
}

static void push(struct qp *qp, enum care care)
{
	if (likely(qp->state == QP_OPEN) && qp->path == PATH_RING) {
		push_on_ring(qp, care);
		return;
	}
	if (likely(qp->state == QP_OPEN) && qp->path == PATH_STREAM)
		push_on_stream(qp, care);
	if (qp->state == QP_DRAINING) {
		responder_catch_up(qp);
		if (!responder_is_behind(&qp->responder))
			qp_end(qp, FATE_DISCONNECTED, VERDICT_NONE);
	}
	if (qp->socket >= 0 && qp_has_stream(qp))
		watch_socket(qp);
}

OUT_OF_LINE uint32_t qp_push(struct qp *qp, enum care care)
{
	push(qp, care);

	const uint32_t effort = qp->effort;

	qp->effort = 0;
	return effort;
}

OUT_OF_LINE uint32_t qp_advance(struct qp *qp, enum care care)
{
	if (qp->state == QP_OPEN) {
		if (qp->path == PATH_RING)
			ring_receive(qp);
		else if (qp->path == PATH_STREAM)
			stream_receive(qp);
		else
			datagram_receive(qp);
	}

	const uint32_t effort = qp->effort;

	qp->effort = 0;
	return effort + qp_push(qp, care);
}

OUT_OF_LINE void qp_end(struct qp *qp, enum fate fate, enum verdict verdict)
{
	if (qp->state == QP_ENDED)
		return;
	qp->state = QP_ENDED;
	qp->fate = fate;
	qp->verdict = verdict;
	if (qp->on_end)
		progress_defer(qp->device->progress, qp->on_end);
}

void qp_reject(struct qp *qp, const char *fault)
{
	log_message(LOG_FAILED_OPERATIONS, "soft: the peer has sent %s", fault);
	qp_end(qp, FATE_VIOLATED, VERDICT_FAILED);
}

void qp_hear_close(struct qp *qp, enum verdict verdict)
{
	requester_retire(qp);
	if (qp->state != QP_OPEN)
		return;
	if (verdict != VERDICT_NONE) {
		requester_fail_undone(qp, verdict == VERDICT_FORBIDDEN ? DAT_DTO_ERR_REMOTE_ACCESS
								       : DAT_DTO_ERR_REMOTE_RESPONDER);
		qp_end(qp, FATE_BROKEN, VERDICT_NONE);
		return;
	}
	qp->state = QP_DRAINING;
	if (qp->on_end)
		progress_defer(qp->device->progress, qp->on_end);
}
