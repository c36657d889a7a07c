/* Cutting requests into frames. */
#include <sys/param.h>

#include "soft/qp/qp.h"
#include "soft/shm/single_copy.h"

static enum put_result put(struct qp *qp, struct frame *frame, const struct iov_list *iov)
{
	struct requester *requester = &qp->requester;

	if (unlikely(requester->resumes))
		frame->flags |= FRAME_RESUMES;

	const enum put_result result =
		requester_has_window(requester, frame_cost(frame)) ? qp_put(qp, frame, iov) : PUT_NO_ROOM;

	if (result == PUT_DONE) {
		requester->spent += frame_cost(frame);
		requester->resumes = false;
	}
	return result;
}

/* True if the fragment at the frame's offset is best left for the peer to fetch. */
static bool plan_get(const struct qp *qp, const struct send_wqe *request, struct frame *frame, struct get_source *get)
{
	const DAT_LMR_TRIPLET *segment = request->segments;
	const uint32_t left = frame->total - frame->offset;
	uint32_t offset = frame->offset;

	if (!request->segment_count || !single_copy_suits_send(&qp->channel.ring, left, qp->channel.polled))
		return false;
	for (; offset >= segment->segment_length; segment++)
		offset -= segment->segment_length;
	if (!single_copy_suits_send(&qp->channel.ring, segment->segment_length - offset, qp->channel.polled))
		return false;
	*get = (struct get_source){ .address = segment->virtual_address + offset, .key = segment->lmr_context };
	frame->size = MIN(MIN(segment->segment_length - offset, left - LAST_BYTES), MAX_GET);
	frame->flags |= FRAME_GET;
	return true;
}

bool requester_locate_own(const struct qp *qp, const struct send_wqe *request, const struct frame *fragment,
			  struct iov_list *iov)
{
	if (request->segment_count)
		return qp_locate(qp, request->segments, fragment->offset, fragment->size,
				 frame_carries_data(fragment) ? RIGHT_LOCAL_READ : RIGHT_LOCAL_WRITE, iov);
	iov_of_one(iov, (const uint8_t *)request->segments + fragment->offset, fragment->size);
	return true;
}

static bool put_fragment(struct qp *qp, struct send_wqe *request)
{
	struct requester *requester = &qp->requester;
	struct frame frame = request->frame;
	enum put_result result = PUT_FAULT;
	struct iov_list iov;
	struct get_source get;

	frame.offset = requester->sent_bytes;
	frame.size = channel_fragment_size(&qp->channel, &frame);

	const bool gets = plan_get(qp, request, &frame, &get);

	if (likely(requester_locate_own(qp, request, &frame, &iov))) {
		if (gets) {
			iov_of_one(&iov, &get, sizeof(get));
			requester->gets += !request->uses_get;
			request->uses_get = true;
		}
		result = put(qp, &frame, &iov);
	}
	if (unlikely(result == PUT_FAULT))
		request->cqe.completion.status = DAT_DTO_ERR_LOCAL_PROTECTION;
	if (result == PUT_DONE)
		requester->sent_bytes += frame.size;
	return result == PUT_DONE;
}

/* For a request that must know the outcome of those before it, and cannot ask by itself. False if there is no room. */
static bool ask_for_ack(struct qp *qp)
{
	struct requester *requester = &qp->requester;
	struct iov_list nothing;

	if (!requester->has_unasked)
		return true;
	iov_of_one(&nothing, NULL, 0);
	if (put(qp, &(struct frame){ .type = FRAME_WRITE, .flags = FRAME_WANTS_ACK }, &nothing) != PUT_DONE)
		return false;
	requester->numbered++;
	requester->has_unasked = false;
	return true;
}

static bool put_message(struct qp *qp, struct send_wqe *request)
{
	struct requester *requester = &qp->requester;

	/* An acknowledgement is asked for only where a completion depends on it. */
	if (channel_acks_on_request(&qp->channel)) {
		const bool has_fragments = request->frame.total > channel_fragment_size(&qp->channel, &request->frame);

		/* Ask now: if a later fragment fails, no frame can be put between it and the first. */
		if (has_fragments && !ask_for_ack(qp))
			return false;
		request->frame.flags |= request->signalled || has_fragments ? FRAME_WANTS_ACK : 0;
	}
	do
		if (!put_fragment(qp, request))
			return false;
	while (requester->sent_bytes < request->frame.total);
	requester->has_unasked = channel_acks_on_request(&qp->channel) && !(request->frame.flags & FRAME_WANTS_ACK);
	return true;
}

static bool put_read_or_atomic(struct qp *qp, const struct send_wqe *request)
{
	struct frame frame = request->frame;
	struct iov_list operands;

	iov_of_one(&operands, &request->segments[1], frame.size);
	if (put(qp, &frame, &operands) != PUT_DONE)
		return false;
	if (qp->channel.kind == CHANNEL_RING)
		key_set_add(&qp->channel.ring.asked_keys, frame.key);
	qp->requester.unanswered++;
	qp->requester.has_unasked = false;
	return true;
}

static bool put_request(struct qp *qp, struct send_wqe *request)
{
	if (unlikely(request->ending == ENDED))
		return !request->signalled || ask_for_ack(qp);
	if ((request->frame.type == FRAME_READ || qp->channel.ring.mappings) && !qp->requester.sent_bytes &&
	    !qp->requester.resumes) {
		const enum direct direct = requester_go_directly(qp, request);

		if (direct == DIRECT_DONE && request->cqe.completion.status != DAT_DTO_SUCCESS)
			return false;
		if (direct == DIRECT_DONE)
			request->ending = ENDED;
		if (direct != DIRECT_NONE)
			return direct == DIRECT_DONE;
	}
	if (!(frame_carries_data(&request->frame) ? put_message(qp, request) : put_read_or_atomic(qp, request)))
		return false;
	request->number = qp->requester.numbered++;
	return true;
}

/* False if the request must be tried again. One with a fault stays until it is the oldest, and then ends the QP. */
static bool transmit(struct qp *qp, struct send_wqe *request)
{
	const DAT_DTO_COMPLETION_STATUS *status = &request->cqe.completion.status;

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
		requester->unsent = request_after(&requester->wqes, requester->unsent);
		requester->sent_bytes = 0;
	}
}
