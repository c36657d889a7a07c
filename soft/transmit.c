/* Cutting requests into frames. */
#include <sys/param.h>

#include "soft/cross.h"
#include "soft/qp.h"

static bool put(struct qp *qp, struct frame *frame, const struct parts *parts)
{
	struct requester *requester = &qp->requester;

	if (unlikely(requester->resumes))
		frame->flags |= FRAME_RESUMES;
	if (!requester_has_window(requester, frame_cost(frame)) || !qp_put(qp, frame, parts))
		return false;
	requester->spent += frame_cost(frame);
	requester->resumes = false;
	return true;
}

/* True if the piece at the frame's offset is best left for the peer to fetch. */
static bool plan_pull(const struct qp *qp, const struct request *request, struct frame *frame, struct pull *pull)
{
	const DAT_LMR_TRIPLET *segment = request->segments;
	const uint32_t left = frame->total - frame->offset;
	uint32_t offset = frame->offset;

	if (left < LEAST_PULL || !request->segment_count || !qp->ring.may_be_pulled)
		return false;
	for (; offset >= segment->segment_length; segment++)
		offset -= segment->segment_length;
	if (segment->segment_length - offset < LEAST_PULL)
		return false;
	*pull = (struct pull){ .address = segment->virtual_address + offset, .key = segment->lmr_context };
	frame->size = MIN(MIN(segment->segment_length - offset, left - TAIL), MAX_PULL);
	frame->flags |= FRAME_PULLED;
	return true;
}

static bool put_piece(struct qp *qp, struct request *request)
{
	struct frame frame = request->frame;
	struct parts parts;
	struct pull pull;

	frame.offset = qp->requester.sent_bytes;
	frame.size = qp->path == PATH_RING ? ring_piece_size(frame.total, frame.offset)
					   : MIN(frame.total - frame.offset, MAX_FRAME_PAYLOAD);

	const bool pulled = plan_pull(qp, request, &frame, &pull);

	if (!request->segment_count) {
		parts_of_one(&parts, (const uint8_t *)request->segments + frame.offset, frame.size);
	} else if (unlikely(!qp_locate(qp, request->segments, frame.offset, frame.size, RIGHT_LOCAL_READ, &parts))) {
		request->report.completion.status = DAT_DTO_ERR_LOCAL_PROTECTION;
		return false;
	}
	if (pulled) {
		parts_of_one(&parts, &pull, sizeof(pull));
		request->ending = ENDS_WHEN_DONE;
	}
	if (!put(qp, &frame, &parts))
		return false;
	qp->requester.sent_bytes += frame.size;
	return true;
}

static bool put_message(struct qp *qp, struct request *request)
{
	do
		if (!put_piece(qp, request))
			return false;
	while (qp->requester.sent_bytes < request->frame.total);
	return true;
}

static bool put_question(struct qp *qp, const struct request *request)
{
	struct frame frame = request->frame;
	struct parts operands;

	parts_of_one(&operands, &request->segments[1], frame.size);
	if (!put(qp, &frame, &operands))
		return false;
	qp->requester.unanswered++;
	return true;
}

/* False if it must be tried again. A request with a fault stays until it is the oldest, and then ends the QP. */
static bool transmit(struct qp *qp, struct request *request)
{
	struct requester *requester = &qp->requester;

	if (unlikely(request->report.completion.status != DAT_DTO_SUCCESS) ||
	    (unlikely(request->fenced) && requester->unanswered))
		return false;
	if (unlikely(request->ending == ENDED))
		return true;

	const enum shortcut shortcut = qp->ring.neighbour ? cross_try_shortcut(qp, request) : SHORTCUT_NONE;

	if (shortcut == SHORTCUT_TAKEN)
		request->ending = ENDED;
	if (shortcut != SHORTCUT_NONE)
		return shortcut == SHORTCUT_TAKEN;
	if (!(frame_carries_data(&request->frame) ? put_message(qp, request) : put_question(qp, request)))
		return false;
	request->number = requester->numbered++;
	return true;
}

HOT_PATH OUT_OF_LINE void requester_transmit(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	while (requester->unsent != requester->vacant && likely(qp->state == QP_OPEN) &&
	       transmit(qp, requester->unsent)) {
		requester->unsent = request_after(&requester->records, requester->unsent);
		requester->sent_bytes = 0;
	}
}
