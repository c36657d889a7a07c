#include "soft/qp/responder.h"

#include <sys/param.h>

#include "dapl/util/log.h"
#include "soft/qp/fold.h"
#include "soft/qp/sharing.h"
#include "soft/qp/srq.h"
#include "soft/shm/single_copy.h"

bool responder_claim(struct qp *qp)
{
	struct responder *responder = &qp->responder;

	if (responder->claimed)
		return true;
	if (responder->unclaimed != responder->vacant) {
		responder->claimed = responder->unclaimed;
		responder->unclaimed = receive_after(&responder->wqes, responder->unclaimed);
	} else if (qp->transport_srq && qp->receive_cq) {
		responder->claimed = srq_take_receive(qp->transport_srq, qp);
	}
	return responder->claimed != NULL;
}

void responder_complete(struct qp *qp, DAT_DTO_COMPLETION_STATUS status, bool solicited)
{
	struct cqe *cqe = &qp->responder.claimed->cqe;

	qp->responder.claimed = NULL;
	cqe->completion.status = status;
	cq_push(qp->receive_cq, qp->poller, cqe, solicited);
}

OUT_OF_LINE bool responder_offer(const struct qp *qp, const uint8_t *bytes, uint32_t size)
{
	const struct responder *responder = &qp->responder;

	return qp->poller == qp->receive_cq && !responder->claimed && responder->unclaimed != responder->vacant &&
	       evd_report_message(responder->unclaimed->cqe.completion.slot, bytes, size);
}

static COLD void fail_receive(struct qp *qp, DAT_DTO_COMPLETION_STATUS status)
{
	responder_complete(qp, status, true);
	qp_end(qp, ENDED_BY_FAILURE, SYNDROME_FAILED);
}

static bool may_access(struct qp *qp, const struct frame *request, uint32_t length, enum right right)
{
	if (likely(key_allows(qp->keys, request->key, qp->scope, request->address, length, right))) {
		if (!(request->flags & FRAME_IMMEDIATE)) /* which a mapping cannot serve */
			sharing_note_use(qp, request->key);
		return true;
	}
	if (!length || key_allows(qp->keys, request->key, qp->number, request->address, length, right))
		return true;
	log_message(LOG_FAILED_OPERATIONS, "soft: key %#x does not give the peer its access to %u bytes at %#llx",
		    request->key, length, (unsigned long long)request->address);
	qp_end(qp, ENDED_BY_VIOLATION, SYNDROME_FORBIDDEN);
	return false;
}

void responder_fail_access(struct qp *qp, const struct frame *frame)
{
	if (frame->type == FRAME_SEND) {
		fail_receive(qp, DAT_DTO_ERR_LOCAL_PROTECTION);
		return;
	}
	log_message(LOG_FAILED_OPERATIONS,
		    "soft: the pages at %#llx do not allow the peer's access, though key %#x does",
		    (unsigned long long)frame->address, frame->key);
	qp_end(qp, ENDED_BY_VIOLATION, SYNDROME_FORBIDDEN);
}

static void count_done(struct qp *qp, const struct frame *last)
{
	channel_note_done(&qp->channel, ++qp->responder.done, last);
}

static bool needs_receive(const struct frame *request)
{
	return request->type == FRAME_SEND || (request->flags & FRAME_IMMEDIATE);
}

static bool can_start(struct qp *qp, const struct frame *request)
{
	return !qp->responder.reply.type && (!needs_receive(request) || responder_claim(qp));
}

bool responder_is_ready_for(struct qp *qp, const struct frame *request)
{
	return !buffer_size(&qp->responder.unexpected) && can_start(qp, request);
}

static bool is_in_order(struct qp *qp, const struct frame *fragment)
{
	if (likely(fragment->offset == qp->responder.received_bytes))
		return true;
	channel_report_violation(&qp->channel, "a piece out of order");
	return false;
}

bool responder_locate(struct qp *qp, const struct frame *fragment, struct iov_list *iov)
{
	const struct recv_wqe *receive = qp->responder.claimed;

	if (!is_in_order(qp, fragment))
		return false;
	if (fragment->type == FRAME_WRITE) {
		iov_of_one(iov, (void *)(uintptr_t)(fragment->address + fragment->offset), fragment->size);
		return may_access(qp, fragment, fragment->total, RIGHT_WRITE);
	}
	if (unlikely(fragment->total > receive->room))
		fail_receive(qp, DAT_DTO_ERR_LOCAL_LENGTH);
	else if (unlikely(!qp_locate_receive(qp, fragment->offset, fragment->size, iov)))
		fail_receive(qp, DAT_DTO_ERR_LOCAL_PROTECTION);
	else
		return true;
	return false;
}

static void finish_message(struct qp *qp, const struct frame *last)
{
	struct responder *responder = &qp->responder;

	if (unlikely(last->flags & FRAME_INVALIDATES) && !key_revoke(&qp->device->keys, last->value, qp->number)) {
		fail_receive(qp, DAT_DTO_ERR_LOCAL_PROTECTION);
		return;
	}
	if (needs_receive(last)) {
		struct completion *completion = &responder->claimed->cqe.completion;

		completion->length = last->total;
		if (unlikely(last->flags & (FRAME_IMMEDIATE | FRAME_INVALIDATES))) {
			completion->immediate =
				last->type == FRAME_WRITE ? IMMEDIATE_WITH_WRITE : IMMEDIATE_INVALIDATED;
			completion->immediate_data = last->value;
		}
		responder_complete(qp, DAT_DTO_SUCCESS, last->flags & FRAME_SOLICITED);
	}
	responder->received_bytes = 0;
	count_done(qp, last);
}

/* False if the frames from this one on must be sent again. */
static bool get(struct qp *qp, const struct frame *fragment, const uint8_t *payload, const struct iov_list *iov)
{
	struct get_source source;

	memcpy(&source, payload, sizeof(source));
	qp->channel.work_done += fragment->size / BYTES_PER_WORK_UNIT;
	if (single_copy_get(&qp->channel.ring, &source, fragment->size, 0, iov, (struct iovec){ 0 }))
		return true;
	qp->responder.skipping = true;
	qp->responder.reply = (struct frame){ .type = FRAME_REWIND, .offset = fragment->offset };
	return false;
}

/* Null, and the QP ends, if memory runs out. */
static uint8_t *reserve_packed(struct qp *qp, uint32_t size)
{
	struct buffer *packed = &qp->responder.packed;

	channel_note_buffer_use(&qp->channel);
	if (buffer_reserve(packed, size))
		return packed->bytes;
	qp_end(qp, ENDED_BY_FAILURE, SYNDROME_FAILED);
	return NULL;
}

/* These two are false if the fragment has not been stored. */

static OUT_OF_LINE bool store_folded(struct qp *qp, const struct layout *layout, const struct frame *fragment,
				     const uint8_t *bytes)
{
	if (!is_in_order(qp, fragment))
		return false;
	if (fragment->flags & FRAME_GET) {
		uint8_t *packed = reserve_packed(qp, fragment->size);
		struct iov_list iov;

		iov_of_one(&iov, packed, fragment->size);
		if (!packed || !get(qp, fragment, bytes, &iov))
			return false;
		bytes = packed;
	}
	if (frame_is_last(fragment))
		channel_note_storing(&qp->channel, qp->responder.done + 1);
	if (fold_store(&qp->channel, layout, fragment, bytes))
		return true;
	responder_fail_access(qp, fragment);
	return false;
}

static bool store_plain(struct qp *qp, const struct frame *fragment, const uint8_t *bytes)
{
	struct iov_list iov;

	if (!responder_locate(qp, fragment, &iov))
		return false;
	if (fragment->type == FRAME_WRITE && frame_is_last(fragment))
		channel_note_storing(&qp->channel, qp->responder.done + 1);
	if (unlikely(fragment->flags & FRAME_GET))
		return get(qp, fragment, bytes, &iov);
	if (!bytes || likely(channel_copy_in(&qp->channel, &iov, bytes, frame_body_size(fragment))))
		return true;
	responder_fail_access(qp, fragment);
	return false;
}

static void copy_in_fragment(struct qp *qp, const struct frame *fragment, const uint8_t *bytes)
{
	const struct layout *layout = fold_find(qp, fragment);

	if (!(unlikely(layout) ? store_folded(qp, layout, fragment, bytes) : store_plain(qp, fragment, bytes)))
		return;
	qp->responder.received_bytes += fragment->size;
	if (frame_is_last(fragment))
		finish_message(qp, fragment);
}

static OUT_OF_LINE void do_atomic(struct qp *qp, const struct frame *request, const uint8_t *payload)
{
	uint64_t *target = (uint64_t *)(uintptr_t)request->address;
	struct operands operands;

	if (request->address % sizeof(*target)) {
		channel_report_violation(&qp->channel, "an atomic that is not aligned");
		return;
	}
	if (!may_access(qp, request, sizeof(*target), RIGHT_ATOMIC))
		return;
	if (!channel_may_touch_for_peer(&qp->channel) && !word_is_writable(target)) {
		responder_fail_access(qp, request);
		return;
	}
	memcpy(&operands, payload, sizeof(operands));

	qp->responder.reply =
		(struct frame){ .type = FRAME_RESULT, .address = frame_do_atomic(request, operands, target) };
}

/* Finds the bytes of the reply's next fragment. False, and the QP ends, if they may not or cannot be read. */
static bool locate_reply(struct qp *qp, struct frame *reply, struct iov_list *iov)
{
	const struct layout *layout = fold_find(qp, reply);
	struct buffer *packed = &qp->responder.packed;

	reply->size = channel_fragment_size(&qp->channel, reply);
	if (likely(!layout) || !reply->size) {
		iov_of_one(iov, (void *)(uintptr_t)(reply->address + reply->offset), reply->size);
		return may_access(qp, reply, reply->total, RIGHT_READ);
	}
	if (!buffer_size(packed)) {
		if (!reserve_packed(qp, reply->size))
			return false;
		if (!fold_load(&qp->channel, layout, reply, packed->bytes)) {
			responder_fail_access(qp, reply);
			return false;
		}
		packed->end = reply->size;
	}
	iov_of_one(iov, packed->bytes, reply->size);
	return true;
}

/* False while the channel has no room. The key is checked for each fragment, since it may have been revoked. */
static bool put_reply_fragment(struct qp *qp)
{
	struct frame *reply = &qp->responder.reply;
	struct iov_list iov = { 0 };

	reply->value = qp->responder.done;
	if (reply->type == FRAME_DATA && !locate_reply(qp, reply, &iov))
		return false;

	const enum put_result result = qp_put(qp, reply, &iov);

	if (result == PUT_FAULT)
		responder_fail_access(qp, reply);
	if (result != PUT_DONE)
		return false;
	qp->responder.packed.end = 0;
	if (frame_is_last(reply)) {
		if (reply->type != FRAME_REWIND)
			count_done(qp, reply);
		reply->type = 0;
	}
	reply->offset += reply->size;
	return true;
}

static OUT_OF_LINE void send_reply(struct qp *qp)
{
	while (qp->responder.reply.type && channel_is_open(&qp->channel) && put_reply_fragment(qp))
		continue;
}

static void carry_out(struct qp *qp, const struct frame *request, const uint8_t *bytes)
{
	if (frame_carries_data(request))
		copy_in_fragment(qp, request, bytes);
	else if (qp->responder.received_bytes)
		channel_report_violation(&qp->channel, "a request in the middle of a message");
	else if (request->type == FRAME_READ)
		qp->responder.reply = (struct frame){
			.type = FRAME_DATA, .total = request->total, .key = request->key, .address = request->address
		};
	else
		do_atomic(qp, request, bytes);
	if (qp->responder.reply.type)
		send_reply(qp);
}

static bool is_taken_in_place(const struct qp *qp, const struct frame *request, const uint8_t *bytes)
{
	const struct responder *responder = &qp->responder;

	return responder->offers_in_place && request->type == FRAME_SEND && !(request->flags & ~FRAME_WANTS_ACK) &&
	       request->size == request->total && bytes && !responder->skipping && !responder->reply.type &&
	       !responder->received_bytes && responder_offer(qp, bytes, request->size);
}

/* False if the request has to wait. */
static bool try_request(struct qp *qp, const struct frame *request, const uint8_t *bytes)
{
	struct responder *responder = &qp->responder;

	if (is_taken_in_place(qp, request, bytes)) {
		count_done(qp, request);
	} else if (likely(!responder->skipping) || (request->flags & FRAME_RESUMES)) {
		if (!can_start(qp, request))
			return false;
		responder->skipping = false;
		carry_out(qp, request, bytes);
	}
	responder->credit += frame_cost(request);
	return true;
}

static COLD void queue_unexpected(struct qp *qp, const struct frame *request, const uint8_t *bytes)
{
	struct buffer *unexpected = &qp->responder.unexpected;

	channel_note_buffer_use(&qp->channel);
	/*
	 * The window does not count each fragment's header, which is twice as large as a `get_source`. So allow three
	 * windows.
	 */
	if (buffer_size(unexpected) > 3 * qp->responder.window)
		channel_report_violation(&qp->channel, "more than its window");
	else if (!buffer_append(unexpected, request, sizeof(*request)) ||
		 !buffer_append(unexpected, bytes, frame_payload_size(request)))
		qp_end(qp, ENDED_BY_FAILURE, SYNDROME_FAILED);
}

void responder_handle(struct qp *qp, const struct frame *request, const uint8_t *bytes)
{
	if (unlikely(buffer_size(&qp->responder.unexpected)) || unlikely(!try_request(qp, request, bytes)))
		queue_unexpected(qp, request, bytes);
}

void responder_catch_up(struct qp *qp)
{
	struct buffer *unexpected = &qp->responder.unexpected;
	struct frame request;

	send_reply(qp);
	while (buffer_size(unexpected) && channel_is_open(&qp->channel) && !qp->responder.reply.type &&
	       !qp_yields(qp)) {
		memcpy(&request, buffer_front(unexpected), sizeof(request));
		if (!try_request(qp, &request, buffer_front(unexpected) + sizeof(request)))
			return;
		channel_note_buffer_use(&qp->channel);
		qp->channel.work_done += 1 + frame_payload_size(&request) / BYTES_PER_WORK_UNIT;
		buffer_drop(unexpected, sizeof(request) + frame_payload_size(&request));
	}
}

void responder_flush(struct qp *qp)
{
	struct responder *responder = &qp->responder;

	buffer_clear(&responder->unexpected);
	buffer_clear(&responder->packed);
	responder->reply.type = 0;
	while ((responder->claimed || responder->unclaimed != responder->vacant) && responder_claim(qp))
		responder_complete(qp, DAT_DTO_ERR_FLUSHED, true);
}
