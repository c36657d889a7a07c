/* Posting to a QP. Link-time optimisation inlines this into the core, once for each operation. */
#include "soft/qp/datagram.h"
#include "soft/qp/mapped.h"
#include "soft/qp/regions.h"
#include "soft/qp/short.h"

static void copy_segments(struct send_wqe *request, const struct work *work)
{
	request->segment_count = (uint8_t)work->segment_count;
	for (uint32_t i = 0; i < work->segment_count; i++)
		request->segments[i] = work->segments[i];
}

/*
 * As on an adapter, a small message is copied now and its keys are not checked. A fenced one must wait for earlier
 * reads.
 */
static void keep_message(const struct requester *requester, struct send_wqe *request, const struct work *work)
{
	if (request->frame.total > requester->max_inline || (request->fenced && request->frame.total)) {
		copy_segments(request, work);
		return;
	}
	request->segment_count = 0;
	copy_from_segments((uint8_t *)request->segments, work);
}

static struct operands operands_of(const struct work *work)
{
	return (struct operands){ htole64(work->operand), htole64(work->swap) };
}

static void keep_atomic(struct send_wqe *request, const struct work *work)
{
	const struct operands operands = operands_of(work);

	request->frame.size = sizeof(operands);
	copy_segments(request, work);
	memcpy(&request->segments[1], &operands, sizeof(operands));
}

static void describe(const struct requester *requester, struct send_wqe *request, const struct work *work)
{
	struct frame *frame = &request->frame;

	switch (work->operation) {
	case OPERATION_SEND:
	case OPERATION_SEND_INVALIDATE:
		frame->type = FRAME_SEND;
		frame->flags |= work->operation == OPERATION_SEND_INVALIDATE ? FRAME_INVALIDATES : 0;
		request->ending = ENDS_WHEN_DONE;
		keep_message(requester, request, work);
		return;
	case OPERATION_WRITE:
	case OPERATION_WRITE_IMMEDIATE:
		frame->type = FRAME_WRITE;
		frame->flags |= work->operation == OPERATION_WRITE_IMMEDIATE ? FRAME_IMMEDIATE : 0;
		request->ending = ENDS_WHEN_DONE;
		keep_message(requester, request, work);
		break;
	case OPERATION_FETCH_AND_ADD:
	case OPERATION_COMPARE_AND_SWAP:
		frame->type = work->operation == OPERATION_FETCH_AND_ADD ? FRAME_FETCH_AND_ADD : FRAME_COMPARE_AND_SWAP;
		request->ending = ENDS_WHEN_ANSWERED;
		keep_atomic(request, work);
		break;
	case OPERATION_BIND:
		request->ending = ENDED;
		return;
	default:
		frame->type = FRAME_READ;
		request->ending = ENDS_WHEN_ANSWERED;
		copy_segments(request, work);
		break;
	}
	if (work->segment_count) {
		frame->key = work->remote->rmr_context;
		frame->address = work->remote->virtual_address;
	}
}

static void enqueue(struct qp *qp, struct slot *slot, const struct work *work, uint64_t length)
{
	struct requester *requester = &qp->requester;
	struct send_wqe *request = requester->vacant;

	request->cqe = (struct cqe){ .completion.slot = slot };
	request->frame = (struct frame){
		.flags = work->flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG ? FRAME_SOLICITED : 0,
		.total = length <= MAX_MESSAGE ? (uint32_t)length : UINT32_MAX,
		.value = (uint32_t)work->operand,
	};
	request->signalled = !(work->flags & DAT_COMPLETION_SUPPRESS_FLAG);
	request->fenced = work->flags & DAT_COMPLETION_BARRIER_FENCE_FLAG;
	request->uses_get = false;
	if (unlikely(length > MAX_MESSAGE))
		request->cqe.completion.status = DAT_DTO_ERR_LOCAL_LENGTH;
	describe(requester, request, work);
	requester->awaited += request->signalled;
	if (request->signalled)
		channel_expect_ack(&qp->channel);
	requester->vacant = request_after(&requester->wqes, request);
}

/* Behind a long message that pollers are working on, a post has nothing to add. */
static bool is_left_to_pollers(const struct qp *qp)
{
	const struct requester *requester = &qp->requester;

	return qp->channel.polled && requester->unsent != requester->vacant &&
	       requester->unsent->frame.total > MAX_RING_FRAGMENT;
}

static OUT_OF_LINE void push_in_post(struct qp *qp)
{
	qp->channel.caller = CALLER_POSTER;
	qp_push(qp);
	qp->channel.caller = CALLER_LIBRARY;
}

static void post_in_turn(struct qp *qp, struct slot *slot, const struct work *work, uint64_t length)
{
	const bool can_wait = is_left_to_pollers(qp);

	enqueue(qp, slot, work, length);
	if (!can_wait)
		push_in_post(qp);
}

static enum frame_type frame_type_of(enum operation operation)
{
	switch (operation) {
	case OPERATION_WRITE:
		return FRAME_WRITE;
	case OPERATION_READ:
		return FRAME_READ;
	case OPERATION_FETCH_AND_ADD:
		return FRAME_FETCH_AND_ADD;
	case OPERATION_COMPARE_AND_SWAP:
		return FRAME_COMPARE_AND_SWAP;
	default:
		return FRAME_SEND;
	}
}

static bool do_mapped(struct qp *qp, const struct mapping *mapping, const struct frame *request,
		      const struct work *work)
{
	struct iov_list local;
	uint64_t former;

	local.count = 1;
	local.entry[0] = (struct iovec){ (void *)(uintptr_t)work->segments->virtual_address, request->size };
	if (request->type == FRAME_WRITE)
		return mapped_write(qp, mapping, request, &local);
	if (request->type == FRAME_READ)
		return mapped_read(qp, mapping, request, &local);
	if (!mapped_atomic(qp, mapping, request, operands_of(work), &former))
		return false;
	copy_to_iov(&local, (const uint8_t *)&former, 0);
	return true;
}

/* A short cut for one segment with no request before it. It does what the engine would, or nothing. */
static bool post_mapped_at_once(struct qp *qp, struct slot *slot, const struct work *work, const struct frame *request,
				const struct mapping *mapping)
{
	const DAT_LMR_TRIPLET *segment = work->segments;
	const bool is_write = request->type == FRAME_WRITE;

	if (work->segment_count != 1 || request->size > MAX_GET || qp->requester.oldest != qp->requester.vacant)
		return false;
	if (!is_write || request->size > qp->requester.max_inline) {
		note_key_use(qp);
		if (unlikely(!key_allows(qp->keys, segment->lmr_context, qp->scope, segment->virtual_address,
					 request->size, is_write ? RIGHT_LOCAL_READ : RIGHT_LOCAL_WRITE)))
			return false;
	}
	qp->channel.caller = CALLER_POSTER;

	const bool is_done = do_mapped(qp, mapping, request, work);

	qp->channel.caller = CALLER_LIBRARY;
	if (likely(is_done))
		requester_complete_at_once(qp, slot, work->flags, DAT_DTO_SUCCESS);
	return is_done;
}

enum shortcut {
	SHORTCUT_DONE,
	SHORTCUT_QUEUE, /* only the engine can do it */
	SHORTCUT_OTHER,
};

static enum shortcut post_mapped(struct qp *qp, struct slot *slot, const struct work *work, uint64_t length)
{
	if (frame_type_of(work->operation) == FRAME_SEND || !channel_is_open(&qp->channel) ||
	    !qp->channel.ring.mappings || !length || length > MAX_MESSAGE)
		return SHORTCUT_OTHER;

	const struct frame request = {
		.type = (uint8_t)frame_type_of(work->operation),
		.size = (uint32_t)length,
		.total = (uint32_t)length,
		.key = work->remote->rmr_context,
		.address = work->remote->virtual_address,
	};
	const struct mapping *mapping = mapped_find(qp, &request);

	if (!mapping)
		return SHORTCUT_OTHER;
	return post_mapped_at_once(qp, slot, work, &request, mapping) ? SHORTCUT_DONE : SHORTCUT_QUEUE;
}

static bool post_by_shortcut(struct qp *qp, struct slot *slot, const struct work *work, uint64_t length)
{
	const enum shortcut shortcut = post_mapped(qp, slot, work, length);

	return shortcut == SHORTCUT_OTHER ? short_post(qp, slot, work, length) : shortcut == SHORTCUT_DONE;
}

/* Passes a copy: if the work's own address left this file, no post could keep it in registers. */
static void post_datagram(struct qp *qp, struct slot *slot, const struct work *work, uint32_t length)
{
	const struct work copy = {
		.flags = work->flags,
		.segments = work->segments,
		.segment_count = work->segment_count,
		.destination = work->destination,
	};

	datagram_send(qp, slot, &copy, length);
}

DAT_RETURN transport_post_request(struct qp *qp, struct slot *slot, const struct work *work, uint64_t length)
{
	if (work->operation == OPERATION_BIND)
		window_bind(qp, work->binding);
	lock_acquire(&qp->lock);
	if (work->operation == OPERATION_SEND_DATAGRAM)
		post_datagram(qp, slot, work, (uint32_t)length);
	else if (!post_by_shortcut(qp, slot, work, length))
		post_in_turn(qp, slot, work, length);
	lock_release(&qp->lock);
	return DAT_SUCCESS;
}

static bool has_finished_all(struct qp *qp)
{
	if (channel_is_open(&qp->channel))
		channel_read_done(&qp->channel);
	requester_retire(qp);
	return qp->requester.oldest == qp->requester.vacant;
}

/*
 * A drain request is an empty write, which needs no key. A datagram has left when its post returns, so nothing is sent
 * behind it. The calling thread may be the library's.
 */
DAT_RETURN transport_post_drain(struct qp *qp, struct slot *slot, bool is_keepalive)
{
	struct work empty = { .operation = OPERATION_WRITE };

	lock_acquire(&qp->lock);
	if (qp->channel.kind == CHANNEL_UDP) {
		datagram_send(qp, slot, &empty, 0);
	} else {
		/*
		 * With nothing outstanding the request completes at once, like a bind, since a peer that is stopped
		 * could not answer.
		 */
		if (!is_keepalive && has_finished_all(qp))
			empty.operation = OPERATION_BIND;
		enqueue(qp, slot, &empty, 0);
		qp_push(qp);
	}
	lock_release(&qp->lock);
	return DAT_SUCCESS;
}

DAT_RETURN transport_post_receive(struct qp *qp, struct slot *slot, const struct work *work)
{
	struct responder *responder = &qp->responder;

	lock_acquire(&qp->lock);
	receive_fill(responder->vacant, slot, work);
	responder->vacant = receive_after(&responder->wqes, responder->vacant);
	if (unlikely(buffer_size(&responder->unexpected)))
		push_in_post(qp);
	lock_release(&qp->lock);
	return DAT_SUCCESS;
}
