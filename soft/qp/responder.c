#include "soft/qp/responder.h"

#include <sys/param.h>

#include "dapl/util/log.h"
#include "soft/qp/qp.h"
#include "soft/qp/srq.h"
#include "soft/shm/single_copy.h"

bool responder_claim(struct qp *qp)
{
	struct responder *responder = &qp->responder;

	if (responder->claimed)
		return true;
	if (responder->unclaimed != responder->vacant) {
		responder->claimed = responder->unclaimed;
		responder->unclaimed = receive_after(&responder->records, responder->unclaimed);
	} else if (qp->pool && qp->receive_cq) {
		responder->claimed = pool_lend(qp->pool, qp);
	}
	return responder->claimed != NULL;
}

void responder_complete(struct qp *qp, DAT_DTO_COMPLETION_STATUS status, bool solicited)
{
	struct report *report = &qp->responder.claimed->report;

	qp->responder.claimed = NULL;
	report->completion.status = status;
	cq_push(qp->receive_cq, qp->poller, report, solicited);
}

static COLD void fail_receive(struct qp *qp, DAT_DTO_COMPLETION_STATUS status)
{
	responder_complete(qp, status, true);
	qp_end(qp, FATE_BROKEN, VERDICT_FAILED);
}

static bool may_access(struct qp *qp, const struct frame *request, uint32_t length, enum right right)
{
	if (likely(key_allows(qp->keys, request->key, qp->scope, request->address, length, right)) || !length ||
	    key_allows(qp->keys, request->key, qp->number, request->address, length, right))
		return true;
	log_message(LOG_FAILED_OPERATIONS, "soft: key %#x does not give the peer its access to %u bytes at %#llx",
		    request->key, length, (unsigned long long)request->address);
	qp_end(qp, FATE_VIOLATED, VERDICT_FORBIDDEN);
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
	qp_end(qp, FATE_VIOLATED, VERDICT_FORBIDDEN);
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
	return !buffer_size(&qp->responder.stash) && can_start(qp, request);
}

bool responder_aim(struct qp *qp, const struct frame *piece, struct parts *parts)
{
	const struct receive *receive = qp->responder.claimed;

	if (unlikely(piece->offset != qp->responder.landed_bytes)) {
		channel_report_violation(&qp->channel, "a piece out of order");
		return false;
	}
	if (piece->type == FRAME_WRITE) {
		parts_of_one(parts, (void *)(uintptr_t)(piece->address + piece->offset), piece->size);
		return may_access(qp, piece, piece->total, RIGHT_WRITE);
	}
	if (unlikely(piece->total > receive->room))
		fail_receive(qp, DAT_DTO_ERR_LOCAL_LENGTH);
	else if (unlikely(!qp_locate_receive(qp, piece->offset, piece->size, parts)))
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
		struct completion *completion = &responder->claimed->report.completion;

		completion->length = last->total;
		if (unlikely(last->flags & (FRAME_IMMEDIATE | FRAME_INVALIDATES))) {
			completion->immediate =
				last->type == FRAME_WRITE ? IMMEDIATE_WITH_WRITE : IMMEDIATE_INVALIDATED;
			completion->immediate_data = last->value;
		}
		responder_complete(qp, DAT_DTO_SUCCESS, last->flags & FRAME_SOLICITED);
	}
	responder->landed_bytes = 0;
	count_done(qp, last);
}

/* False if the frames from this one on must be sent again. */
static bool pull(struct qp *qp, const struct frame *piece, const uint8_t *payload, const struct parts *parts)
{
	struct pull source;

	memcpy(&source, payload, sizeof(source));
	qp->channel.effort += piece->size / BYTES_PER_EFFORT;
	if (cross_pull(&qp->channel.ring, &source, piece->size, 0, parts, (struct iovec){ 0 }))
		return true;
	qp->responder.skipping = true;
	qp->responder.reply = (struct frame){ .type = FRAME_REWIND, .offset = piece->offset };
	return false;
}

static void land(struct qp *qp, const struct frame *piece, const uint8_t *bytes)
{
	struct parts parts;

	if (!responder_aim(qp, piece, &parts))
		return;
	if (unlikely(piece->flags & FRAME_PULLED)) {
		if (!pull(qp, piece, bytes, &parts))
			return;
	} else if (bytes && unlikely(!channel_copy_in(&qp->channel, &parts, bytes, frame_body_size(piece)))) {
		responder_fail_access(qp, piece);
		return;
	}
	qp->responder.landed_bytes += piece->size;
	if (frame_is_last(piece))
		finish_message(qp, piece);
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

	uint64_t former = le64toh(operands.operand);

	if (request->type == FRAME_FETCH_AND_ADD)
		former = __atomic_fetch_add(target, former, __ATOMIC_SEQ_CST);
	else
		__atomic_compare_exchange_n(target, &former, le64toh(operands.swap), false, __ATOMIC_SEQ_CST,
					    __ATOMIC_SEQ_CST);
	qp->responder.reply = (struct frame){ .type = FRAME_RESULT, .address = former };
}

/* False while the channel has no room. The key is checked for each piece, since it may have been revoked. */
static bool put_reply_piece(struct qp *qp)
{
	struct frame *reply = &qp->responder.reply;
	struct parts parts = { 0 };

	reply->value = qp->responder.done;
	if (reply->type == FRAME_DATA) {
		if (!may_access(qp, reply, reply->total, RIGHT_READ))
			return false;
		reply->size = channel_fragment_size(&qp->channel, reply);
		parts_of_one(&parts, (void *)(uintptr_t)(reply->address + reply->offset), reply->size);
	}

	const enum put_result result = qp_put(qp, reply, &parts);

	if (result == PUT_FAULT)
		responder_fail_access(qp, reply);
	if (result != PUT_DONE)
		return false;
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
	while (qp->responder.reply.type && channel_is_open(&qp->channel) && put_reply_piece(qp))
		continue;
}

static void carry_out(struct qp *qp, const struct frame *request, const uint8_t *bytes)
{
	if (frame_carries_data(request))
		land(qp, request, bytes);
	else if (qp->responder.landed_bytes)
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

/* False if it has to wait. */
static bool try_request(struct qp *qp, const struct frame *request, const uint8_t *bytes)
{
	struct responder *responder = &qp->responder;

	if (likely(!responder->skipping) || (request->flags & FRAME_RESUMES)) {
		if (!can_start(qp, request))
			return false;
		responder->skipping = false;
		carry_out(qp, request, bytes);
	}
	responder->credit += frame_cost(request);
	return true;
}

static COLD void set_aside(struct qp *qp, const struct frame *request, const uint8_t *bytes)
{
	struct buffer *stash = &qp->responder.stash;

	channel_note_buffer_use(&qp->channel);
	/* The window does not count the header of each piece, which is twice as large as a pull. */
	if (buffer_size(stash) > 3 * qp->responder.window)
		channel_report_violation(&qp->channel, "more than its window");
	else if (!buffer_append(stash, request, sizeof(*request)) ||
		 !buffer_append(stash, bytes, frame_payload_size(request)))
		qp_end(qp, FATE_BROKEN, VERDICT_FAILED);
}

void responder_take(struct qp *qp, const struct frame *request, const uint8_t *bytes)
{
	if (unlikely(buffer_size(&qp->responder.stash)) || unlikely(!try_request(qp, request, bytes)))
		set_aside(qp, request, bytes);
}

void responder_catch_up(struct qp *qp)
{
	struct buffer *stash = &qp->responder.stash;
	struct frame request;

	send_reply(qp);
	while (buffer_size(stash) && channel_is_open(&qp->channel) && !qp->responder.reply.type && !qp_yields(qp)) {
		memcpy(&request, buffer_front(stash), sizeof(request));
		if (!try_request(qp, &request, buffer_front(stash) + sizeof(request)))
			return;
		channel_note_buffer_use(&qp->channel);
		qp->channel.effort += 1 + frame_payload_size(&request) / BYTES_PER_EFFORT;
		buffer_drop(stash, sizeof(request) + frame_payload_size(&request));
	}
}

void responder_flush(struct qp *qp)
{
	struct responder *responder = &qp->responder;

	buffer_clear(&responder->stash);
	responder->reply.type = 0;
	while ((responder->claimed || responder->unclaimed != responder->vacant) && responder_claim(qp))
		responder_complete(qp, DAT_DTO_ERR_FLUSHED, true);
}
