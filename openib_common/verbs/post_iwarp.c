/*
 * On iWARP the kernel stops a QP at the peer's close, before the core hears of it, and cxgb4 then refuses posts as
 * invalid. Such a post counts as made: the core flushes it with the rest when the connection ends.
 */
#include "openib_common/verbs/qp.h"

static COLD int unless_stopped(struct ibv_qp *verbs, int error)
{
	const struct qp *qp = verbs->qp_context;
	const int cause = errno;
	struct ibv_qp_init_attr creation;
	struct ibv_qp_attr attr;

	/* After an orderly close it is idle again. */
	if (ibv_query_qp(verbs, &attr, IBV_QP_STATE, &creation) == 0 &&
	    (attr.qp_state > IBV_QPS_RTS || (attr.qp_state < IBV_QPS_RTS && qp->is_established)))
		return 0;
	errno = cause;
	return error;
}

int post_request_on_iwarp(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
	const int error = ibv_post_send(qp, wr, refused);

	return likely(!error) ? 0 : unless_stopped(qp, error);
}

int post_receive_on_iwarp(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused)
{
	const int error = ibv_post_recv(qp, wr, refused);

	return likely(!error) ? 0 : unless_stopped(qp, error);
}
