/* The order of a QP's work in each turn, on any channel. */
#include <sys/param.h>

#include "soft/qp/qp.h"
#include "soft/qp/regions.h"

static bool locate(const struct qp *qp, uint32_t scope, const DAT_LMR_TRIPLET *segments, uint32_t offset, uint32_t size,
		   uint32_t rights, struct iov_list *iov)
{
	iov->count = 0;
	for (const DAT_LMR_TRIPLET *segment = segments; size; segment++) {
		if (offset >= segment->segment_length) {
			offset -= segment->segment_length;
			continue;
		}

		const uint64_t address = segment->virtual_address + offset;
		const uint32_t length = MIN(segment->segment_length - offset, size);

		if (unlikely(!key_allows(qp->keys, segment->lmr_context, scope, address, length, rights)))
			return false;
		iov->entry[iov->count++] = (struct iovec){ (void *)(uintptr_t)address, length };
		size -= length;
		offset = 0;
	}
	return true;
}

bool qp_locate(const struct qp *qp, const DAT_LMR_TRIPLET *segments, uint32_t offset, uint32_t size, uint32_t rights,
	       struct iov_list *iov)
{
	return locate(qp, qp->scope, segments, offset, size, rights, iov);
}

bool qp_locate_receive(const struct qp *qp, uint32_t offset, uint32_t size, struct iov_list *iov)
{
	return locate(qp, qp->receive_scope, qp->responder.claimed->segments, offset, size, RIGHT_LOCAL_WRITE, iov);
}

enum put_result qp_put(struct qp *qp, const struct frame *frame, const struct iov_list *iov)
{
	/* A poller comes back for the rest. Note the time, so that the thread does not think that it has left. */
	if (unlikely(qp->channel.work_done >= WORK_PER_TURN) && qp->channel.polled)
		return PUT_NO_ROOM;

	const enum put_result result = channel_put(&qp->channel, frame, iov, qp_ack(qp));

	if (result == PUT_DONE)
		qp->channel.work_done += frame_payload_size(frame) / BYTES_PER_WORK_UNIT;
	return result;
}

/* A polled socket is taken out of epoll, which also spares each packet a wake-up. */
static void watch_socket(struct qp *qp)
{
	const uint32_t events = qp->channel.polled || !channel_is_open(&qp->channel)
					? EPOLLONESHOT
					: EPOLLIN | (channel_waits_for_room(&qp->channel) ? EPOLLOUT : 0);

	if (events == qp->epoll_events)
		return;
	qp->epoll_events = events;
	epoll_ctl(qp->device->streams, EPOLL_CTL_MOD, qp->channel.socket,
		  &(struct epoll_event){ .events = events, .data.u32 = qp->number });
}

static void send_what_is_due(struct qp *qp)
{
	/* A post leaves the peer's requests to the pollers, who copy faster. */
	if (unlikely(responder_is_behind(&qp->responder)) && qp->channel.caller == CALLER_POSTER &&
	    qp->channel.polled) {
		qp->has_yielded = true;
	} else if (unlikely(responder_is_behind(&qp->responder))) {
		/* Requests and replies take turns, since either could fill the channel for ever. */
		qp->requests_go_first = !qp->requests_go_first;
		if (qp->requests_go_first)
			requester_progress(qp);
		responder_catch_up(qp);
	}
	if (qp->requester.oldest != qp->requester.vacant)
		requester_progress(qp);
}

OUT_OF_LINE void qp_acknowledge(struct qp *qp, bool at_once)
{
	if (channel_acknowledge(&qp->channel, qp_ack(qp), qp_awaited(qp), at_once))
		progress_schedule(qp->device, qp->number);
}

static void push_frames(struct qp *qp, enum progress_flags flags)
{
	struct channel *channel = &qp->channel;

	channel_flush(channel, qp_ack(qp));
	send_what_is_due(qp);
	if (channel_is_open(channel) && channel_read_acks(channel, qp_awaited(qp), flags == FLUSH_ACKS))
		send_what_is_due(qp);
	atomic_store_explicit(&qp->needs_progress,
			      channel_uses_socket(channel) || qp_has_backlog(qp) || qp->has_yielded,
			      memory_order_relaxed);
	if (channel_is_open(channel))
		qp_acknowledge(qp, flags == FLUSH_ACKS);
}

/* Returns the work that it has done. */
static OUT_OF_LINE uint32_t push(struct qp *qp, enum progress_flags flags)
{
	if (channel_is_open(&qp->channel) && qp->channel.kind != CHANNEL_UDP)
		push_frames(qp, flags);
	if (channel_uses_socket(&qp->channel) && qp->channel.socket >= 0)
		watch_socket(qp);
	if (unlikely(qp->has_yielded) && !qp->channel.polled)
		progress_schedule(qp->device, qp->number);

	const uint32_t work_done = qp->channel.work_done;

	qp->channel.work_done = 0;
	qp->has_yielded = false;
	return work_done;
}

void qp_push(struct qp *qp)
{
	if (channel_is_open(&qp->channel))
		note_key_use(qp);
	push(qp, LAZY_ACKS);
}

/* A poller that has just taken frames from a ring, and owes nothing, can leave the rest to its next poll. */
static bool can_skip_push(const struct qp *qp)
{
	const struct channel *channel = &qp->channel;

	return channel->is_polled_now && channel->kind == CHANNEL_RING && channel_is_open(channel) &&
	       !atomic_load_explicit(&qp->needs_progress, memory_order_relaxed) && !qp_has_backlog(qp) &&
	       !responder_is_behind(&qp->responder) && !ring_owes_tail(&channel->ring) &&
	       atomic_load_explicit(&channel->ring.own->need_wakeup, memory_order_relaxed) == WAKE_NEVER;
}

OUT_OF_LINE uint32_t qp_progress(struct qp *qp, struct cq *poller, enum progress_flags flags)
{
	qp->poller = poller;
	qp->channel.caller = poller ? CALLER_POLLER : CALLER_LIBRARY;
	if (channel_is_open(&qp->channel)) {
		note_key_use(qp);
		channel_receive(&qp->channel);
	}

	uint32_t work_done = qp->channel.work_done;

	qp->channel.work_done = 0;
	if (!work_done || !can_skip_push(qp))
		work_done += push(qp, flags);
	qp->poller = NULL;
	qp->channel.caller = CALLER_LIBRARY;
	return work_done;
}

OUT_OF_LINE void qp_end(struct qp *qp, enum end_reason end_reason, enum syndrome syndrome)
{
	if (qp->channel.state == CHANNEL_ENDED)
		return;
	qp->channel.state = CHANNEL_ENDED;
	qp->end_reason = end_reason;
	qp->syndrome = syndrome;
	if (qp->on_end)
		event_loop_defer(qp->device->loop, qp->on_end);
}
