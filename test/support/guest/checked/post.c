/* Posts. The layer counts on one thread at a time posting to a send queue, as the providers do. */
#include "test/support/guest/checked/shadow.h"

/* A call that the driver does not check is refused here, so that it does no harm. */
static int breach(const struct profile *profile, enum breach kind, int error)
{
	report_breach(profile, kind);
	return error ? error : EINVAL;
}

static int stop_error(struct ibv_qp *verbs, const struct shadow_qp *qp)
{
	const struct profile *profile = qp->shadow.profile;
	const bool has_stopped =
		qp->state == IBV_QPS_ERR || (profile->stops_with_its_peer && real_state(verbs) > IBV_QPS_RTS);

	return has_stopped ? profile->errors.stopped : 0;
}

static bool has_operation(const struct profile *profile, enum ibv_wr_opcode opcode)
{
	switch (opcode) {
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		return profile->has_atomics;
	case IBV_WR_SEND_WITH_IMM:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		return !profile->is_iwarp;
	default:
		return true;
	}
}

static int read_error(const struct ibv_qp *verbs, const struct profile *profile, const struct ibv_send_wr *wr)
{
	if (wr->num_sge > context_of(verbs->context)->attr.max_sge_rd)
		return breach(profile, TOO_MANY_TO_READ, profile->errors.too_many_to_read);
	if (!wr->num_sge && profile->reads_first_segment_always)
		return breach(profile, NO_SEGMENT, 0);
	if ((wr->send_flags & IBV_SEND_FENCE) && profile->fenced_read_breaks)
		return breach(profile, FENCED_READ, 0);
	for (int i = 0; i < wr->num_sge; i++)
		if (wr->sg_list[i].length && shadow_of(verbs->pd, wr->sg_list[i].lkey))
			return breach(profile, READ_WITHOUT_REMOTE_WRITE, 0);
	return 0;
}

static uint64_t length_of(const struct ibv_send_wr *wr)
{
	uint64_t length = 0;

	for (int i = 0; i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	return length;
}

static int request_error(struct ibv_qp *verbs, const struct shadow_qp *qp, const struct ibv_send_wr *wr)
{
	const struct profile *profile = qp->shadow.profile;

	if (qp->state < IBV_QPS_RTS && profile->errors.send_before_rts)
		return breach(profile, POST_TOO_EARLY, profile->errors.send_before_rts);
	if (!has_operation(profile, wr->opcode))
		return breach(profile, MISSING_OPERATION, 0);
	if ((uint32_t)wr->num_sge > qp->cap.max_send_sge)
		return breach(profile, TOO_MANY_SEGMENTS, profile->errors.too_many_segments);
	if ((wr->send_flags & IBV_SEND_INLINE) && length_of(wr) > qp->cap.max_inline_data)
		return breach(profile, TOO_MUCH_INLINE, profile->errors.too_much_inline);

	const int error = wr->opcode == IBV_WR_RDMA_READ ? read_error(verbs, profile, wr) : 0;

	return error ? error : stop_error(verbs, qp);
}

/* Takes a slot, and changes the id to the one that the real device sees. */
static int admit(struct ibv_qp *verbs, struct shadow_qp *qp, struct ibv_send_wr *wr)
{
	const int error = request_error(verbs, qp, wr);

	if (error)
		return error;
	lock_shadows();

	const bool is_full = qp->posted - qp->polled >= qp->cap.max_send_wr;

	if (!is_full) {
		*id_of(qp, qp->posted) = wr->wr_id;
		wr->wr_id = REQUEST_MARK | qp->posted++;
	}
	unlock_shadows();
	return is_full ? breach(qp->shadow.profile, FULL_QUEUE, qp->shadow.profile->errors.full) : 0;
}

/* After the real post. Soft-iWARP has queued a request for which it says ENOTCONN. */
static int settle(struct shadow_qp *qp, int error)
{
	if (!error || (error == -1 ? errno : error) == ENOTCONN)
		return error;
	lock_shadows();
	qp->posted--;
	unlock_shadows();
	return error;
}

static int post_request(struct ibv_qp *verbs, struct shadow_qp *qp, struct ibv_send_wr wr)
{
	struct ibv_send_wr *refused;

	wr.next = NULL;
	if (qp->shadow.profile->ignores_inline)
		wr.send_flags &= ~(unsigned int)IBV_SEND_INLINE;

	const int error = admit(verbs, qp, &wr);

	return error ? error : settle(qp, real_ops.post_send(verbs, &wr, &refused));
}

int checked_post_send(struct ibv_qp *verbs, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
	struct shadow_qp *qp = qp_of(verbs);
	int error = 0;

	if (!qp)
		return real_ops.post_send(verbs, wr, refused);
	for (; wr && !error; wr = wr->next)
		if ((error = post_request(verbs, qp, *wr)))
			*refused = wr;
	return error;
}

int checked_bind_mw(struct ibv_qp *verbs, struct ibv_mw *window, struct ibv_mw_bind *bind)
{
	struct shadow_qp *qp = qp_of(verbs);
	struct ibv_send_wr wr = { .wr_id = bind->wr_id, .opcode = IBV_WR_BIND_MW };
	struct ibv_mw_bind passed_on = *bind;

	if (!qp)
		return real_ops.bind_mw(verbs, window, bind);
	if (!bind->bind_info.mr && qp->shadow.profile->unbind_needs_region)
		return breach(qp->shadow.profile, UNBIND_WITHOUT_REGION, 0);

	const int error = admit(verbs, qp, &wr);

	passed_on.wr_id = wr.wr_id;
	return error ? error : settle(qp, real_ops.bind_mw(verbs, window, &passed_on));
}

/* A QP's or a shared one. */
struct receive_queue {
	const struct profile *profile;
	struct ibv_qp *qp;
	struct ibv_srq *srq;
	uint32_t depth, segments;
	uint32_t *count;
};

static int receive_error(const struct receive_queue *queue, const struct ibv_recv_wr *wr)
{
	const struct profile *profile = queue->profile;

	if ((uint32_t)wr->num_sge > queue->segments)
		return breach(profile, TOO_MANY_SEGMENTS, profile->errors.too_many_segments);
	if (!wr->num_sge && profile->receive_needs_segment)
		return breach(profile, NO_SEGMENT, -EINVAL);
	for (int i = 0; i < wr->num_sge; i++)
		if (!wr->sg_list[i].length &&
		    (queue->srq ? profile->misreads_empty_shared_receive : profile->misreads_empty_receive))
			return breach(profile, EMPTY_RECEIVE_SEGMENT, 0);
	return 0;
}

static uint32_t add_to_count(const struct receive_queue *queue, int change)
{
	lock_shadows();
	const uint32_t count = *queue->count += (uint32_t)change;
	unlock_shadows();
	return count;
}

static int post_receive(const struct receive_queue *queue, struct ibv_recv_wr wr)
{
	const struct post_errors *errors = &queue->profile->errors;
	struct ibv_recv_wr *refused;
	int error = receive_error(queue, &wr);

	if (error)
		return error;
	wr.next = NULL;
	if (add_to_count(queue, 1) > queue->depth)
		error = breach(queue->profile, FULL_QUEUE, queue->srq ? errors->full_srq : errors->full);
	else if (queue->srq)
		error = real_ops.post_srq_recv(queue->srq, &wr, &refused);
	else
		error = real_ops.post_recv(queue->qp, &wr, &refused);
	if (error)
		add_to_count(queue, -1);
	return error;
}

static int post_receives(const struct receive_queue *queue, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused)
{
	int error = 0;

	for (; wr && !error; wr = wr->next)
		if ((error = post_receive(queue, *wr)))
			*refused = wr;
	return error;
}

int checked_post_recv(struct ibv_qp *verbs, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused)
{
	struct shadow_qp *qp = qp_of(verbs);

	if (!qp)
		return real_ops.post_recv(verbs, wr, refused);

	const struct profile *profile = qp->shadow.profile;
	const struct receive_queue queue = { profile,	   verbs, NULL, qp->cap.max_recv_wr, qp->cap.max_recv_sge,
					     &qp->receives };
	const int error = qp->state == IBV_QPS_RESET && profile->errors.receive_in_reset
				  ? breach(profile, POST_TOO_EARLY, profile->errors.receive_in_reset)
				  : stop_error(verbs, qp);

	*refused = wr;
	return error ? error : post_receives(&queue, wr, refused);
}

int checked_post_srq_recv(struct ibv_srq *verbs, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused)
{
	struct shadow_srq *srq = srq_of(verbs);

	if (!srq)
		return real_ops.post_srq_recv(verbs, wr, refused);

	const struct receive_queue queue = { srq->shadow.profile, NULL,		 verbs, srq->depth + srq->may_have_lost,
					     srq->segments,	  &srq->receives };

	return post_receives(&queue, wr, refused);
}
