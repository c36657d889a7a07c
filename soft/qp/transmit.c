/* Cutting requests into frames. */
#include <sys/param.h>

#include "soft/qp/qp.h"
#include "soft/shm/single_copy.h"

static enum put_result put(struct qp *qp, struct frame *frame, const struct parts *parts)
{
	struct requester *requester = &qp->requester;

	if (unlikely(requester->resumes))
		frame->flags |= FRAME_RESUMES;

	const enum put_result result =
		requester_has_window(requester, frame_cost(frame)) ? qp_put(qp, frame, parts) : PUT_NO_ROOM;

	if (result == PUT_DONE) {
		requester->spent += frame_cost(frame);
		requester->resumes = false;
	}
	return result;
}

/* True if the piece at the frame's offset is best left for the peer to fetch. */
static bool plan_pull(const struct qp *qp, const struct request *request, struct frame *frame, struct pull *pull)
{
	const DAT_LMR_TRIPLET *segment = request->segments;
	const uint32_t left = frame->total - frame->offset;
	uint32_t offset = frame->offset;

	if (!request->segment_count || !cross_is_worth_pulling(&qp->channel.ring, left))
		return false;
	for (; offset >= segment->segment_length; segment++)
		offset -= segment->segment_length;
	if (!cross_is_worth_pulling(&qp->channel.ring, segment->segment_length - offset))
		return false;
	*pull = (struct pull){ .address = segment->virtual_address + offset, .key = segment->lmr_context };
	frame->size = MIN(MIN(segment->segment_length - offset, left - TAIL), MAX_PULL);
	frame->flags |= FRAME_PULLED;
	return true;
}

static bool put_piece(struct qp *qp, struct request *request)
{
	struct requester *requester = &qp->requester;
	struct frame frame = request->frame;
	enum put_result result = PUT_FAULT;
	struct parts parts;
	struct pull pull;

	frame.offset = requester->sent_bytes;
	frame.size = channel_fragment_size(&qp->channel, &frame);

	const bool pulled = plan_pull(qp, request, &frame, &pull);

	if (!request->segment_count)
		parts_of_one(&parts, (const uint8_t *)request->segments + frame.offset, frame.size);
	if (!request->segment_count ||
	    likely(qp_locate(qp, request->segments, frame.offset, frame.size, RIGHT_LOCAL_READ, &parts))) {
		if (pulled) {
			parts_of_one(&parts, &pull, sizeof(pull));
			requester->pulled += !request->is_pulled;
			request->is_pulled = true;
		}
		result = put(qp, &frame, &parts);
	}
	if (unlikely(result == PUT_FAULT))
		request->report.completion.status = DAT_DTO_ERR_LOCAL_PROTECTION;
	if (result == PUT_DONE)
		requester->sent_bytes += frame.size;
	return result == PUT_DONE;
}

/* For a request that must know the fate of those before it, and cannot ask by itself. False if there is no room. */
static bool ask_for_ack(struct qp *qp)
{
	struct requester *requester = &qp->requester;
	struct parts nothing;

	if (!requester->has_unasked)
		return true;
	parts_of_one(&nothing, NULL, 0);
	if (put(qp, &(struct frame){ .type = FRAME_WRITE, .flags = FRAME_WANTS_ACK }, &nothing) != PUT_DONE)
		return false;
	requester->numbered++;
	requester->has_unasked = false;
	return true;
}

static bool put_message(struct qp *qp, struct request *request)
{
	struct requester *requester = &qp->requester;

	/* It is asked for only where a completion depends on it. */
	if (channel_acks_on_request(&qp->channel)) {
		const bool has_pieces = request->frame.total > channel_fragment_size(&qp->channel, &request->frame);

		/* If a later piece fails, nothing can be put between it and the first. */
		if (has_pieces && !ask_for_ack(qp))
			return false;
		request->frame.flags |= request->signalled || has_pieces ? FRAME_WANTS_ACK : 0;
	}
	do
		if (!put_piece(qp, request))
			return false;
	while (requester->sent_bytes < request->frame.total);
	requester->has_unasked = channel_acks_on_request(&qp->channel) && !(request->frame.flags & FRAME_WANTS_ACK);
	return true;
}

static bool put_question(struct qp *qp, const struct request *request)
{
	struct frame frame = request->frame;
	struct parts operands;

	parts_of_one(&operands, &request->segments[1], frame.size);
	if (put(qp, &frame, &operands) != PUT_DONE)
		return false;
	qp->requester.unanswered++;
	qp->requester.has_unasked = false;
	return true;
}

static bool put_request(struct qp *qp, struct request *request)
{
	if (unlikely(request->ending == ENDED))
		return !request->signalled || ask_for_ack(qp);
	if (request->frame.type == FRAME_READ) {
		const enum shortcut shortcut = requester_read_directly(qp, request);

		if (shortcut == SHORTCUT_TAKEN)
			request->ending = ENDED;
		if (shortcut != SHORTCUT_NONE)
			return shortcut == SHORTCUT_TAKEN;
	}
	if (!(frame_carries_data(&request->frame) ? put_message(qp, request) : put_question(qp, request)))
		return false;
	request->number = qp->requester.numbered++;
	return true;
}

/* False if it must be tried again. A request with a fault stays until it is the oldest, and then ends the QP. */
static bool transmit(struct qp *qp, struct request *request)
{
	const DAT_DTO_COMPLETION_STATUS *status = &request->report.completion.status;

	if (unlikely(request->fenced) && qp->requester.unanswered)
		return false;
	if (likely(*status == DAT_DTO_SUCCESS) && put_request(qp, request))
		return true;
	if (unlikely(*status != DAT_DTO_SUCCESS) && !ask_for_ack(qp) && channel_has_send_error(&qp->channel))
		requester_fail_unsent(qp);
	return false;
}

HOT_PATH OUT_OF_LINE void requester_transmit(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	while (requester->unsent != requester->vacant && channel_is_open(&qp->channel) &&
	       !channel_is_half_closed(&qp->channel) && transmit(qp, requester->unsent)) {
		requester->unsent = request_after(&requester->records, requester->unsent);
		requester->sent_bytes = 0;
	}
}
