#include "soft/qp/requester.h"

#include "soft/qp/qp.h"

static void complete_oldest(struct qp *qp, DAT_DTO_COMPLETION_STATUS status)
{
	struct requester *requester = &qp->requester;
	struct request *request = requester->oldest;

	requester->oldest = request_after(&requester->records, request);
	if (unlikely(requester->unsent == request))
		requester->unsent = requester->oldest;
	requester->awaited -= request->signalled;
	requester->pulled -= request->is_pulled;
	request->report.completion.status = status;
	if (request->signalled || status != DAT_DTO_SUCCESS)
		cq_push(qp->request_cq, qp->poller, &request->report, false);
}

void requester_fail_oldest(struct qp *qp, DAT_DTO_COMPLETION_STATUS status)
{
	if (qp->requester.oldest != qp->requester.vacant)
		complete_oldest(qp, status);
	qp_end(qp, FATE_BROKEN, VERDICT_NONE);
}

static bool has_ended(const struct requester *requester, const struct request *request)
{
	if (likely(request->ending == ENDS_WHEN_DONE))
		return (int32_t)(requester->done - request->number) > 0;
	return request->ending == ENDED;
}

void requester_retire(struct qp *qp)
{
	const struct requester *requester = &qp->requester;

	if (!channel_is_open(&qp->channel))
		return;
	while (requester->oldest != requester->unsent && has_ended(requester, requester->oldest))
		complete_oldest(qp, DAT_DTO_SUCCESS);
	if (requester->oldest != requester->vacant &&
	    unlikely(requester->oldest->report.completion.status != DAT_DTO_SUCCESS))
		requester_fail_oldest(qp, requester->oldest->report.completion.status);
}

void requester_advance(struct qp *qp)
{
	if (qp->requester.unsent != qp->requester.vacant)
		requester_transmit(qp);
	requester_retire(qp);
}

bool requester_hear_done(struct qp *qp, uint32_t done)
{
	struct requester *requester = &qp->requester;

	if (unlikely((int32_t)(requester->numbered - done) < 0)) {
		channel_report_violation(&qp->channel, "an acknowledgement of what it has not been asked");
		return false;
	}
	/* In shared memory the marks and the replies may overtake each other. */
	if ((int32_t)(done - requester->done) > 0)
		requester->done = done;
	return true;
}

/* The request that a reply is for. Null, and the QP ends, if there is none. */
static struct request *addressee(struct qp *qp, const struct frame *reply)
{
	struct requester *requester = &qp->requester;

	if (!requester_hear_done(qp, reply->value))
		return NULL;
	requester_retire(qp);

	struct request *request = requester->oldest;

	if (channel_is_open(&qp->channel) && request != requester->unsent && request->number == reply->value)
		return request;
	channel_report_violation(&qp->channel, "a reply to no request");
	return NULL;
}

bool requester_aim(struct qp *qp, const struct frame *data, struct parts *parts)
{
	const struct request *request = addressee(qp, data);

	if (!request)
		return false;
	if (request->frame.type != FRAME_READ || data->total != request->frame.total ||
	    data->offset != qp->requester.landed_bytes)
		requester_fail_oldest(qp, DAT_DTO_ERR_BAD_RESPONSE);
	else if (!qp_locate(qp, request->segments, data->offset, data->size, RIGHT_LOCAL_WRITE, parts))
		requester_fail_oldest(qp, DAT_DTO_ERR_LOCAL_PROTECTION);
	else
		return true;
	return false;
}

static void finish_answered(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	requester->landed_bytes = 0;
	requester->unanswered--;
	requester_hear_done(qp, requester->oldest->number + 1);
	complete_oldest(qp, DAT_DTO_SUCCESS);
}

static void take_data(struct qp *qp, const struct frame *data, const uint8_t *bytes)
{
	struct parts parts;

	if (!requester_aim(qp, data, &parts))
		return;
	if (bytes && !channel_copy_in(&qp->channel, &parts, bytes, frame_body_size(data))) {
		channel_report_fault(&qp->channel, data);
		return;
	}
	qp->requester.landed_bytes += data->size;
	if (frame_is_last(data))
		finish_answered(qp);
}

static void take_result(struct qp *qp, const struct frame *result)
{
	const struct request *request = addressee(qp, result);
	struct parts parts;

	if (!request)
		return;
	if (request->frame.type != FRAME_FETCH_AND_ADD && request->frame.type != FRAME_COMPARE_AND_SWAP) {
		requester_fail_oldest(qp, DAT_DTO_ERR_BAD_RESPONSE);
	} else if (qp_locate(qp, request->segments, 0, sizeof(result->address), RIGHT_LOCAL_WRITE, &parts) &&
		   channel_copy_in(&qp->channel, &parts, (const uint8_t *)&result->address, 0)) {
		finish_answered(qp);
	} else {
		requester_fail_oldest(qp, DAT_DTO_ERR_LOCAL_PROTECTION);
	}
}

/* The peer drops every request until it sees the one that resumes. */
static void rewind_to(struct qp *qp, const struct frame *rewind)
{
	struct requester *requester = &qp->requester;

	if (!requester_hear_done(qp, rewind->value))
		return;
	requester_retire(qp);

	const struct request *request = requester->oldest;
	const uint32_t number = request == requester->unsent ? requester->numbered : request->number;

	if (request == requester->vacant || number != rewind->value || !request->is_pulled ||
	    rewind->offset >= request->frame.total) {
		channel_report_violation(&qp->channel, "a rewind to nowhere");
		return;
	}
	qp->channel.ring.may_be_pulled = false;
	requester->unsent = requester->oldest;
	requester->sent_bytes = rewind->offset;
	requester->numbered = rewind->value;
	requester->unanswered = 0;
	requester->resumes = true;
}

OUT_OF_LINE void requester_take(struct qp *qp, const struct frame *reply, const uint8_t *bytes)
{
	switch (reply->type) {
	case FRAME_DATA:
		take_data(qp, reply, bytes);
		break;
	case FRAME_RESULT:
		take_result(qp, reply);
		break;
	case FRAME_REWIND:
		rewind_to(qp, reply);
		break;
	case FRAME_ACK:
		qp->requester.credit = reply->key;
		/* Now, since a reply may follow in the same read. */
		if (requester_hear_done(qp, reply->value))
			requester_retire(qp);
		break;
	default:
		if (requester_hear_done(qp, reply->value))
			channel_report_close(&qp->channel, reply->verdict);
		break;
	}
}

void requester_fail_undone(struct qp *qp, DAT_DTO_COMPLETION_STATUS status)
{
	const struct requester *requester = &qp->requester;

	if (requester->oldest == requester->vacant)
		return;
	if (requester->oldest == requester->unsent ? requester->sent_bytes && requester->numbered == requester->done
						   : requester->oldest->number == requester->done)
		complete_oldest(qp, status);
}

void requester_fail_unsent(struct qp *qp)
{
	const struct requester *requester = &qp->requester;

	while (requester->oldest != requester->unsent)
		complete_oldest(qp, has_ended(requester, requester->oldest) ? DAT_DTO_SUCCESS : DAT_DTO_ERR_FLUSHED);
	requester_fail_oldest(qp, requester->oldest->report.completion.status);
}

void requester_flush(struct qp *qp)
{
	while (qp->requester.oldest != qp->requester.vacant)
		complete_oldest(qp, DAT_DTO_ERR_FLUSHED);
}
