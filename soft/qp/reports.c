/* Passes a channel's reports and questions on to the requester or to the responder. */
#include "dapl/util/log.h"
#include "soft/qp/fold.h"
#include "soft/qp/short.h"

static bool has_own_receive(const struct qp *qp)
{
	return qp->responder.unclaimed != qp->responder.vacant || (qp->responder.claimed && !qp->transport_srq);
}

bool channel_report_frame(struct channel *channel, const struct frame *frame, const uint8_t *bytes)
{
	struct qp *qp = qp_of(channel);
	const bool had_receive = has_own_receive(qp);

	channel->work_done += 1 + frame_payload_size(frame) / BYTES_PER_WORK_UNIT;
	/* After a half close the consumer's buffers are its own again. */
	if (channel_is_half_closed(channel) && frame->type != FRAME_ACK && frame->type != FRAME_CLOSE)
		return true;
	if (frame_is_request(frame))
		responder_handle(qp, frame, bytes);
	else
		requester_handle(qp, frame, bytes);
	/*
	 * After its last receive the consumer is likely to post more. Waiting for that spares copying the next message
	 * twice.
	 */
	return !had_receive || has_own_receive(qp);
}

bool channel_report_header(struct channel *channel, const struct frame *fragment, struct iov_list *iov)
{
	return frame_is_request(fragment) ? responder_locate(qp_of(channel), fragment, iov)
					  : requester_locate(qp_of(channel), fragment, iov);
}

void channel_report_fault(struct channel *channel, const struct frame *fragment)
{
	if (frame_is_request(fragment))
		responder_fail_access(qp_of(channel), fragment);
	else
		requester_fail_oldest(qp_of(channel), DAT_DTO_ERR_LOCAL_PROTECTION);
}

uint32_t channel_report_done(struct channel *channel, uint32_t done)
{
	requester_handle_done(qp_of(channel), done);
	return qp_of(channel)->requester.numbered - done;
}

void channel_report_cell_ack(struct channel *channel, uint32_t header)
{
	short_handle_ack(qp_of(channel), header);
	requester_retire(qp_of(channel)); /* suppressed ones too, or a failure of the cell's frame would flush them */
}

void channel_report_credit(struct channel *channel, uint32_t credit)
{
	struct requester *requester = &qp_of(channel)->requester;

	if (unlikely(requester->spent - credit > requester->window))
		channel_report_violation(channel, "credit for what it was not sent");
	else
		requester->credit = credit;
}

/* Sends that still wait for a receive are dropped, as on an adapter. Their sender has seen them flushed. */
void channel_report_close(struct channel *channel, enum syndrome syndrome)
{
	struct qp *qp = qp_of(channel);

	requester_retire(qp);
	if (channel_is_open(channel) && syndrome != SYNDROME_NONE)
		requester_fail_undone(qp, syndrome == SYNDROME_FORBIDDEN ? DAT_DTO_ERR_REMOTE_ACCESS
									 : DAT_DTO_ERR_REMOTE_RESPONDER);
	qp_end(qp, syndrome == SYNDROME_NONE ? ENDED_BY_PEER : ENDED_BY_FAILURE, SYNDROME_NONE);
}

void channel_report_loss(struct channel *channel, bool is_network_error)
{
	struct qp *qp = qp_of(channel);

	requester_retire(qp);
	if (channel_is_open(channel) && is_network_error)
		requester_fail_oldest(qp, DAT_DTO_ERR_TRANSPORT);
	qp_end(qp, ENDED_BY_FAILURE, SYNDROME_NONE);
}

void channel_report_violation(struct channel *channel, const char *fault)
{
	log_message(LOG_FAILED_OPERATIONS, "soft: the peer has sent %s", fault);
	qp_end(qp_of(channel), ENDED_BY_VIOLATION, SYNDROME_FAILED);
}

void channel_report_buffers(struct channel *channel)
{
	progress_schedule_sweep(qp_of(channel)->device);
}

void channel_report_batch(struct channel *channel, bool is_waiting)
{
	if (is_waiting)
		progress_begin_batch(qp_of(channel)->device, qp_of(channel)->number);
	else
		qp_of(channel)->device->batches--;
}

struct ack channel_query_ack(const struct channel *channel)
{
	return qp_ack(qp_of(channel));
}

bool channel_query_place(struct channel *channel, const struct frame *frame)
{
	return !channel_is_half_closed(channel) &&
	       (frame->type == FRAME_DATA || (frame_carries_data(frame) && !fold_find(qp_of(channel), frame) &&
					      responder_is_ready_for(qp_of(channel), frame)));
}

bool channel_query_stream(const struct channel *channel)
{
	const struct requester *requester = &qp_of(channel)->requester;

	return requester->numbered - requester->done >= STREAM_DEPTH;
}
