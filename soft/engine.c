/* What both paths share: the order of a QP's work, the sorting of frames, and the ways in which it ends. */
#include <sys/param.h>

#include "dapl/log.h"
#include "soft/datagram.h"
#include "soft/memory.h"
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

enum put_result qp_put(struct qp *qp, const struct frame *frame, const struct parts *parts)
{
	/* A poller comes back for the rest, and must be seen to poll meanwhile. */
	if (unlikely(qp->effort >= EFFORT_PER_TURN) && qp->hot)
		return PUT_NO_ROOM;

	const enum put_result result =
		qp->path == PATH_RING ? ring_put(qp, frame, parts) : stream_put(qp, frame, parts);

	if (result == PUT_DONE)
		qp->effort += frame_payload_size(frame) / BYTES_PER_EFFORT;
	return result;
}

bool qp_copy_in(struct qp *qp, const struct parts *parts, const uint8_t *from, size_t body)
{
	if (!qp_may_touch_for_peer(qp))
		return checked_copy_to_parts(&qp->device->bounce_file, parts, from, body);
	copy_to_parts(parts, from, body);
	return true;
}

bool qp_copy_out(struct qp *qp, const struct frame *frame, uint8_t *to, const struct parts *parts)
{
	if (unlikely(!qp_may_touch_payload(qp, frame)))
		return checked_copy_from_parts(&qp->device->bounce_file, to, parts);
	copy_from_parts(to, parts);
	return true;
}

void qp_fail_landing(struct qp *qp, const struct frame *piece)
{
	if (frame_is_request(piece))
		responder_fail_access(qp, piece);
	else
		requester_fail_oldest(qp, DAT_DTO_ERR_LOCAL_PROTECTION);
}

bool qp_is_ready_for(struct qp *qp, const struct frame *frame)
{
	return !qp->stream.is_closed &&
	       (frame->type == FRAME_DATA || (frame_carries_data(frame) && responder_is_ready_for(qp, frame)));
}

bool qp_aim(struct qp *qp, const struct frame *piece, struct parts *parts)
{
	return piece->type == FRAME_DATA ? requester_aim(qp, piece, parts) : responder_aim(qp, piece, parts);
}

void qp_take(struct qp *qp, const struct frame *frame, const uint8_t *bytes)
{
	qp->effort += 1 + frame_payload_size(frame) / BYTES_PER_EFFORT;
	/* After a half close the consumer's buffers are its own again. */
	if (unlikely(qp->stream.is_closed) && frame->type != FRAME_ACK && frame->type != FRAME_CLOSE)
		return;
	if (!frame_is_request(frame))
		requester_take(qp, frame, bytes);
	else
		responder_take(qp, frame, bytes);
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
	/* A post leaves the peer's requests to the pollers, who copy faster. */
	if (unlikely(responder_is_behind(&qp->responder)) && qp->is_posting && qp->hot) {
		qp->has_yielded = true;
	} else if (unlikely(responder_is_behind(&qp->responder))) {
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
	if (qp->state == QP_OPEN && ring_hear_peer(qp, care == THOROUGHLY))
		send_what_is_due(qp);
	atomic_store_explicit(&qp->restless, qp_has_backlog(qp) || qp->has_yielded, memory_order_relaxed);
	if (qp->state == QP_OPEN)
		ring_settle(qp);
}

static void push_on_stream(struct qp *qp, enum care care)
{
	if (unlikely(buffer_size(&qp->stream.output))) {
		stream_flush(qp);
		stream_acknowledge(qp, true); /* or it would never get a turn between our own replies */
	}
	send_what_is_due(qp);
	if (qp->state == QP_OPEN)
		stream_acknowledge(qp, care == THOROUGHLY || !qp->hot);
}

/* Returns the effort. */
static OUT_OF_LINE uint32_t push(struct qp *qp, enum care care)
{
	if (likely(qp->state == QP_OPEN) && qp->path == PATH_RING)
		push_on_ring(qp, care);
	else if (likely(qp->state == QP_OPEN) && qp->path == PATH_STREAM)
		push_on_stream(qp, care);
	if (qp_has_stream(qp) && qp->socket >= 0)
		watch_socket(qp);
	if (unlikely(qp->has_yielded) && !qp->hot)
		worker_remind(qp->device, qp->number);

	const uint32_t effort = qp->effort;

	qp->effort = 0;
	qp->has_yielded = false;
	return effort;
}

void qp_push(struct qp *qp)
{
	if (likely(qp->state == QP_OPEN))
		note_key_use(qp);
	push(qp, BRISKLY);
}

OUT_OF_LINE uint32_t qp_advance(struct qp *qp, struct cq *poller, enum care care)
{
	qp->poller = poller;
	if (qp->state == QP_OPEN) {
		note_key_use(qp);
		if (qp->path == PATH_RING)
			ring_receive(qp);
		else if (qp->path == PATH_STREAM)
			stream_receive(qp);
		else
			datagram_receive(qp);
	}

	uint32_t effort = qp->effort;

	qp->effort = 0;
	effort += push(qp, care);
	qp->poller = NULL;
	return effort;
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

/* Sends that still wait for a receive are dropped, as on an adapter. Their sender has seen them flushed. */
void qp_hear_close(struct qp *qp, enum verdict verdict)
{
	requester_retire(qp);
	if (qp->state == QP_OPEN && verdict != VERDICT_NONE)
		requester_fail_undone(qp, verdict == VERDICT_FORBIDDEN ? DAT_DTO_ERR_REMOTE_ACCESS
								       : DAT_DTO_ERR_REMOTE_RESPONDER);
	qp_end(qp, verdict == VERDICT_NONE ? FATE_DISCONNECTED : FATE_BROKEN, VERDICT_NONE);
}
