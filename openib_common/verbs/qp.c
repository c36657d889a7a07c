#include "openib_common/verbs/qp.h"

#include <errno.h>
#include <stdlib.h>

#include "dapl/util/clock.h"
#include "dapl/util/status.h"
#include "openib_common/verbs/cq.h"
#include "openib_common/verbs/memory.h"

/* How long to wait for the last-receive event. Hardware takes microseconds. */
#define LAST_RECEIVE_TIME (200 * MILLISECOND)

/* Verbs wants a CQ even for a queue that is never used. */
static struct ibv_cq *cq_for(struct device *device, const struct queue_attr *queue)
{
	if (queue->cq)
		return queue->cq->with_room->verbs;
	if (!device->spare_cq)
		device->spare_cq = ibv_create_cq(device->context, 1, NULL, NULL, 0);
	return device->spare_cq;
}

/* mlx5 offers depths that it can give only to the smallest requests, and refuses the others with a bare EINVAL. */
static void explain_depth(const struct device *device, struct ibv_pd *pd, struct ibv_qp_init_attr attr)
{
	const int error = errno;
	const struct ibv_qp_cap refused = attr.cap;

	attr.cap.max_send_wr = 1;

	struct ibv_qp *shallow = ibv_create_qp(pd, &attr);

	if (shallow) {
		ibv_destroy_qp(shallow);
		log_message(LOG_ERRORS,
			    "%s cannot make a queue of %u requests with %u segments each; "
			    "ask for a lower max_request_dtos, or set DAPL_WR_MAX",
			    device_name(device), refused.max_send_wr, refused.max_send_sge);
	}
	errno = error;
}

/* No query tells how much a device can send inline, so ask for less until it agrees. */
static bool create(struct qp *qp, struct device *device, const struct qp_init_attr *init_attr)
{
	const struct ibv_qp_init_attr wanted = {
		.qp_context = qp,
		.srq = init_attr->transport_srq ? init_attr->transport_srq->verbs : NULL,
		.qp_type = init_attr->datagrams ? IBV_QPT_UD : IBV_QPT_RC,
		.send_cq = cq_for(device, &init_attr->requests),
		.recv_cq = cq_for(device, &init_attr->receives),
		.cap.max_send_wr = MAX(init_attr->requests.depth + init_attr->requests.spare, 1),
		.cap.max_recv_wr = MAX(init_attr->receives.depth, 1),
		.cap.max_send_sge = MAX(init_attr->requests.max_segments, 1),
		.cap.max_recv_sge = MAX(init_attr->receives.max_segments, 1),
	};

	if (!wanted.send_cq || !wanted.recv_cq)
		return false;
	for (qp->max_inline = device->max_inline;; qp->max_inline /= 2) {
		struct ibv_qp_init_attr attr = wanted;

		attr.cap.max_inline_data = (uint32_t)qp->max_inline;
		errno = 0; /* bnxt_re sets none */
		qp->verbs = ibv_create_qp(init_attr->domain->pd, &attr);
		if (qp->verbs || errno == ENOMEM || errno == EPERM)
			return qp->verbs != NULL;
		if (qp->max_inline == 0)
			break;
	}
	explain_depth(device, init_attr->domain->pd, wanted);
	return false;
}

static struct cq_use begin_use(const struct queue_attr *queue)
{
	const struct cq_use use = { queue->cq ? queue->cq->with_room : NULL, queue_cq_slots(queue) };

	if (use.part) {
		use.part->queues++;
		use.part->slots += use.slots;
	}
	return use;
}

static void end_use(struct cq_use use)
{
	if (!use.part)
		return;
	use.part->queues--;
	use.part->slots -= use.slots;
}

static bool move_to_init(const struct qp *qp, const struct device *device)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = device->port,
		.pkey_index = device->pkey_index,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
				   (device_has_atomics(device) ? IBV_ACCESS_REMOTE_ATOMIC : 0),
	};
	const int partition = device_is_iwarp(device) ? 0 : IBV_QP_PKEY_INDEX;

	errno = ibv_modify_qp(qp->verbs, &attr, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS | partition);
	return errno == 0;
}

bool datagram_qp_start(struct ibv_qp *qp, uint8_t port, uint16_t pkey_index)
{
	struct ibv_qp_attr init = {
		.qp_state = IBV_QPS_INIT, .port_num = port, .pkey_index = pkey_index, .qkey = DATAGRAM_QKEY
	};
	struct ibv_qp_attr to_receive = { .qp_state = IBV_QPS_RTR };
	struct ibv_qp_attr to_send = { .qp_state = IBV_QPS_RTS, .sq_psn = 1 };

	errno = ibv_modify_qp(qp, &init, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY);
	if (!errno)
		errno = ibv_modify_qp(qp, &to_receive, IBV_QP_STATE);
	if (!errno)
		errno = ibv_modify_qp(qp, &to_send, IBV_QP_STATE | IBV_QP_SQ_PSN);
	return errno == 0;
}

void transport_address_destroy(struct ibv_ah *address)
{
	ibv_destroy_ah(address);
}

static bool keep_order_on_siw(struct qp *qp, const struct queue_attr *requests)
{
	if (qp->device->attr.vendor_id != SOFT_IWARP_VENDOR || !requests->cq)
		return true;
	qp->siw_requests = siw_requests_new(&requests->cq->siw_order, qp->verbs->qp_num,
					    MAX(requests->depth + requests->spare, 1));
	return qp->siw_requests != NULL;
}

DAT_RETURN transport_qp_create(struct device *device, struct ep *ep, const struct qp_init_attr *init_attr,
			       struct qp **qp)
{
	struct qp *made = calloc(1, sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	made->device = device;
	made->ep = ep;
	made->receiver = init_attr->receiver;
	list_init(&made->windows);
	if (!create(made, device, init_attr) ||
	    !(init_attr->datagrams ? datagram_qp_start(made->verbs, device->port, device->pkey_index)
				   : move_to_init(made, device))) {
		const DAT_RETURN ret =
			device_failure(device, made->verbs ? "ibv_modify_qp" : "ibv_create_qp", DAT_RESOURCE_TEP, 0);

		transport_qp_destroy(made, false);
		return ret;
	}
	if ((init_attr->transport_srq && !cq_add_receiver(init_attr->receives.cq, made)) ||
	    !keep_order_on_siw(made, &init_attr->requests)) {
		transport_qp_destroy(made, false);
		return out_of(DAT_RESOURCE_MEMORY);
	}
	qp_prepare_posts(made);
	made->requests_use = begin_use(&init_attr->requests);
	made->receives_use = begin_use(&init_attr->receives);
	*qp = made;
	return DAT_SUCCESS;
}

static void destroy(struct qp *qp)
{
	if (qp->verbs)
		ibv_destroy_qp(qp->verbs);
	if (qp->own_port)
		ibv_destroy_ah(qp->own_port);
	qp->verbs = NULL;
	qp->own_port = NULL;
}

void transport_qp_destroy(struct qp *qp, bool is_quiet)
{
	windows_release(qp);
	siw_requests_free(qp->siw_requests);
	if (qp->receive_cq)
		cq_remove_receiver(qp->receive_cq, qp);
	end_use(qp->requests_use);
	end_use(qp->receives_use);
	/* A QP that may still complete something must be destroyed now, however long that takes. */
	if (!qp->is_held || !is_quiet)
		destroy(qp);
	if (!qp->is_held) {
		free(qp);
		return;
	}
	qp->ep = NULL;
	device_add_orphan(qp->device, &qp->as_orphan);
	if (qp->verbs)
		qp->verbs->qp_context = NULL;
}

void qp_release(struct qp *qp)
{
	qp->is_held = false;
	if (qp->ep)
		return;
	destroy(qp);
	device_remove_orphan(qp->device, &qp->as_orphan);
	free(qp);
}

struct qp_report transport_qp_report(struct qp *qp, bool asks_of_peer)
{
	(void)qp; /* a device retries in silence, whether the peer lacks a receive or does not answer */
	(void)asks_of_peer;
	return (struct qp_report){ .peer = PEER_UNKNOWN };
}

bool transport_qp_half_close(struct qp *qp)
{
	(void)qp; /* a device acknowledges by itself */
	return false;
}

bool transport_qp_peer_is_storing(struct qp *qp)
{
	(void)qp; /* a device cannot tell */
	return false;
}

/* Soft-RoCE completes a failed receive first, and sends no NAK if we stop the QP in between. */
bool transport_qp_has_failed(const struct qp *qp)
{
	struct ibv_qp_init_attr init_attr;
	struct ibv_qp_attr attr;

	return device_is_iwarp(qp->device) || qp->is_held ||
	       ibv_query_qp(qp->verbs, &attr, IBV_QP_STATE, &init_attr) != 0 || attr.qp_state != IBV_QPS_RTS;
}

/*
 * iWARP has no event for the last receive, and qedr never sends it. So after one wait has timed out, nobody waits
 * again.
 */
bool transport_qp_has_stopped(const struct qp *qp)
{
	struct device *device = qp->device;

	if (!qp->receive_cq || device_is_iwarp(device) || qp->has_left_srq)
		return true;
	device->never_reports_last_receive |= clock_now() > qp->stopped_at + LAST_RECEIVE_TIME;
	return device->never_reports_last_receive && !device->has_reported_last_receive;
}

static bool move_to(const struct qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	return ibv_modify_qp(qp->verbs, &attr, IBV_QP_STATE) == 0;
}

static bool flush_fits(const struct ibv_qp *qp, uint32_t requests_left, uint32_t receives_left)
{
	if (qp->send_cq == qp->recv_cq)
		return requests_left + receives_left <= (uint32_t)qp->send_cq->cqe;
	return requests_left <= (uint32_t)qp->send_cq->cqe && receives_left <= (uint32_t)qp->recv_cq->cqe;
}

bool transport_qp_stop(struct qp *qp, uint32_t requests_left, uint32_t receives_left)
{
	qp->stopped_at = clock_now();
	/* On iWARP this closes the TCP connection in order, where the error state resets it. */
	if (device_is_iwarp(qp->device))
		return (qp->is_established && !requests_left && move_to(qp, IBV_QPS_SQD)) || move_to(qp, IBV_QPS_ERR);
	/*
	 * Flushing queues that are deeper than the longest CQ would overrun it, and break every QP there. A reset drops
	 * the work with no completions. But only the error state gives back the receives that the QP has taken from an
	 * SRQ.
	 */
	if (!qp->receive_cq && !flush_fits(qp->verbs, requests_left, receives_left) && move_to(qp, IBV_QPS_RESET))
		return false;
	return move_to(qp, IBV_QPS_ERR);
}
