#include "soft/qp/requester.h"

#include "soft/qp/qp.h"

static void complete_oldest(struct qp *qp, DAT_DTO_COMPLETION_STATUS status)
{
	struct requester *requester = &qp->requester;
	struct send_wqe *request = requester->oldest;

	requester->oldest = request_after(&requester->wqes, request);
	if (unlikely(requester->unsent == request))
		requester->unsent = requester->oldest;
	requester->awaited -= request->signalled;
	requester->gets -= request->uses_get;
	request->cqe.completion.status = status;
	if (request->signalled || status != DAT_DTO_SUCCESS)
		cq_push(qp->request_cq, qp->poller, &request->cqe, false);
}

void requester_complete_at_once(struct qp *qp, struct slot *slot, DAT_COMPLETION_FLAGS flags,
				DAT_DTO_COMPLETION_STATUS status)
{
	struct requester *requester = &qp->requester;
	struct send_wqe *request = requester->vacant;

	if (status == DAT_DTO_SUCCESS && (flags & DAT_COMPLETION_SUPPRESS_FLAG))
		return;
	request->cqe = (struct cqe){ .completion = { .slot = slot, .status = status } };
	requester->oldest = requester->unsent = requester->vacant = request_after(&requester->wqes, request);
	cq_push_and_notify(qp->request_cq, &request->cqe, false);
}

void requester_fail_oldest(struct qp *qp, DAT_DTO_COMPLETION_STATUS status)
{
	if (qp->requester.oldest != qp->requester.vacant)
		complete_oldest(qp, status);
	qp_end(qp, ENDED_BY_FAILURE, SYNDROME_NONE);
}

static bool has_ended(const struct requester *requester, const struct send_wqe *request)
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
	    unlikely(requester->oldest->cqe.completion.status != DAT_DTO_SUCCESS))
		requester_fail_oldest(qp, requester->oldest->cqe.completion.status);
}

void requester_progress(struct qp *qp)
{
	if (qp->requester.unsent != qp->requester.vacant)
		requester_transmit(qp);
	requester_retire(qp);
}

bool requester_handle_done(struct qp *qp, uint32_t done)
{
	struct requester *requester = &qp->requester;

	if (unlikely((int32_t)(requester->numbered - done) < 0)) {
		channel_report_violation(&qp->channel, "an acknowledgement of what it has not been asked");
		return false;
	}
	/* In shared memory the ring's count and the replies may overtake each other. */
	if ((int32_t)(done - requester->done) > 0)
		requester->done = done;
	return true;
}

/* The request that a reply is for. Null, and the QP ends, if there is none. */
static struct send_wqe *request_of_reply(struct qp *qp, const struct frame *reply)
{
	struct requester *requester = &qp->requester;

	if (!requester_handle_done(qp, reply->value))
		return NULL;
	requester_retire(qp);

	struct send_wqe *request = requester->oldest;

	if (channel_is_open(&qp->channel) && request != requester->unsent && request->number == reply->value)
		return request;
	channel_report_violation(&qp->channel, "a reply to no request");
	return NULL;
}

bool requester_locate(struct qp *qp, const struct frame *data, struct iov_list *iov)
{
	const struct send_wqe *request = request_of_reply(qp, data);

	if (!request)
		return false;
	if (request->frame.type != FRAME_READ || data->total != request->frame.total ||
	    data->offset != qp->requester.received_bytes)
		requester_fail_oldest(qp, DAT_DTO_ERR_BAD_RESPONSE);
	else if (!qp_locate(qp, request->segments, data->offset, data->size, RIGHT_LOCAL_WRITE, iov))
		requester_fail_oldest(qp, DAT_DTO_ERR_LOCAL_PROTECTION);
	else
		return true;
	return false;
}

static void finish_answered(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	requester->received_bytes = 0;
	requester->unanswered--;
	requester_handle_done(qp, requester->oldest->number + 1);
	complete_oldest(qp, DAT_DTO_SUCCESS);
}

static void handle_data(struct qp *qp, const struct frame *data, const uint8_t *bytes)
{
	struct iov_list iov;

	if (!requester_locate(qp, data, &iov))
		return;
	if (bytes && !channel_copy_in(&qp->channel, &iov, bytes, frame_body_size(data))) {
		channel_report_fault(&qp->channel, data);
		return;
	}
	qp->requester.received_bytes += data->size;
	if (frame_is_last(data))
		finish_answered(qp);
}

static void handle_result(struct qp *qp, const struct frame *result)
{
	const struct send_wqe *request = request_of_reply(qp, result);
	struct iov_list iov;

	if (!request)
		return;
	if (request->frame.type != FRAME_FETCH_AND_ADD && request->frame.type != FRAME_COMPARE_AND_SWAP) {
		requester_fail_oldest(qp, DAT_DTO_ERR_BAD_RESPONSE);
	} else if (qp_locate(qp, request->segments, 0, sizeof(result->address), RIGHT_LOCAL_WRITE, &iov) &&
		   channel_copy_in(&qp->channel, &iov, (const uint8_t *)&result->address, 0)) {
		finish_answered(qp);
	} else {
		requester_fail_oldest(qp, DAT_DTO_ERR_LOCAL_PROTECTION);
	}
}

/* The peer drops every request until it sees the one that resumes. */
static void rewind_to(struct qp *qp, const struct frame *rewind)
{
	struct requester *requester = &qp->requester;

	if (!requester_handle_done(qp, rewind->value))
		return;
	requester_retire(qp);

	const struct send_wqe *request = requester->oldest;
	const uint32_t number = request == requester->unsent ? requester->numbered : request->number;

	if (request == requester->vacant || number != rewind->value || !request->uses_get ||
	    rewind->offset >= request->frame.total) {
		channel_report_violation(&qp->channel, "a rewind to nowhere");
		return;
	}
	qp->channel.ring.peer_can_get = false;
	requester->unsent = requester->oldest;
	requester->sent_bytes = rewind->offset;
	requester->numbered = rewind->value;
	requester->unanswered = 0;
	requester->resumes = true;
}

OUT_OF_LINE void requester_handle(struct qp *qp, const struct frame *reply, const uint8_t *bytes)
{
	switch (reply->type) {
	case FRAME_DATA:
		handle_data(qp, reply, bytes);
		break;
	case FRAME_RESULT:
		handle_result(qp, reply);
		break;
	case FRAME_REWIND:
		rewind_to(qp, reply);
		break;
	case FRAME_ACK:
		qp->requester.credit = reply->key;
		/* Complete them now, since a reply may follow in the same read. */
		if (requester_handle_done(qp, reply->value))
			requester_retire(qp);
		break;
	default:
		if (requester_handle_done(qp, reply->value))
			channel_report_close(&qp->channel, reply->syndrome);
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
	requester_fail_oldest(qp, requester->oldest->cqe.completion.status);
}

void requester_flush(struct qp *qp)
{
	while (qp->requester.oldest != qp->requester.vacant)
		complete_oldest(qp, DAT_DTO_ERR_FLUSHED);
}
