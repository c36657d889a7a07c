#include "openib_common/qp.h"

#include <errno.h>
#include <stdlib.h>

#include "dapl/status.h"
#include "openib_common/cq.h"
#include "openib_common/memory.h"

/* Verbs wants a CQ even for a queue that is never used. */
static struct ibv_cq *cq_for(struct device *device, const struct queue_shape *queue)
{
	if (queue->cq)
		return queue->cq->verbs;
	if (!device->spare_cq)
		device->spare_cq = ibv_create_cq(device->context, 1, NULL, NULL, 0);
	return device->spare_cq;
}

/* No query tells how much a device can send inline, so ask for less until it agrees. */
static bool create(struct qp *qp, struct device *device, const struct qp_shape *shape)
{
	const struct ibv_qp_init_attr wanted = {
		.qp_context = qp,
		.srq = shape->pool ? shape->pool->verbs : NULL,
		.qp_type = shape->datagrams ? IBV_QPT_UD : IBV_QPT_RC,
		.send_cq = cq_for(device, &shape->requests),
		.recv_cq = cq_for(device, &shape->receives),
		.cap.max_send_wr = MAX(shape->requests.depth, 1),
		.cap.max_recv_wr = MAX(shape->receives.depth, 1),
		.cap.max_send_sge = MAX(shape->requests.max_segments, 1),
		.cap.max_recv_sge = MAX(shape->receives.max_segments, 1),
	};

	if (!wanted.send_cq || !wanted.recv_cq)
		return false;
	for (qp->max_inline = device->max_inline;; qp->max_inline /= 2) {
		struct ibv_qp_init_attr attr = wanted;

		attr.cap.max_inline_data = qp->max_inline;
		qp->verbs = ibv_create_qp(shape->domain->pd, &attr);
		if (qp->verbs || qp->max_inline == 0 || errno != EINVAL)
			return qp->verbs != NULL;
	}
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

DAT_RETURN transport_qp_create(struct device *device, struct ep *ep, const struct qp_shape *shape, struct qp **qp)
{
	struct qp *made = calloc(1, sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	made->device = device;
	made->ep = ep;
	list_init(&made->windows);
	if (!create(made, device, shape) ||
	    !(shape->datagrams ? datagram_qp_start(made->verbs, device->port, device->pkey_index)
			       : move_to_init(made, device))) {
		const DAT_RETURN ret =
			device_failure(device, made->verbs ? "ibv_modify_qp" : "ibv_create_qp", DAT_RESOURCE_TEP, 0);

		transport_qp_destroy(made);
		return ret;
	}
	if (shape->pool && !cq_add_receiver(shape->receives.cq, made)) {
		transport_qp_destroy(made);
		return out_of(DAT_RESOURCE_MEMORY);
	}
	*qp = made;
	return DAT_SUCCESS;
}

void transport_qp_destroy(struct qp *qp)
{
	windows_release(qp);
	if (qp->receive_cq)
		cq_remove_receiver(qp->receive_cq, qp);
	if (qp->verbs)
		ibv_destroy_qp(qp->verbs);
	if (qp->own_port)
		ibv_destroy_ah(qp->own_port);
	free(qp);
}

bool transport_qp_half_close(struct qp *qp)
{
	(void)qp; /* a device acknowledges by itself */
	return false;
}

/* iWARP has no event for the last receive. */
bool transport_qp_has_stopped(const struct qp *qp)
{
	return !qp->receive_cq || device_is_iwarp(qp->device) || qp->has_left_pool;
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
	/* Only the error state gives back the receives that it has taken. */
	if (qp->receive_cq && !device_is_iwarp(qp->device))
		return move_to(qp, IBV_QPS_ERR);
	/* An overrun would break every QP on that CQ. A reset drops the work without a word. */
	if (!flush_fits(qp->verbs, requests_left, receives_left) && move_to(qp, IBV_QPS_RESET))
		return false;
	/* On iWARP this closes the TCP connection in order, where the error state resets it. */
	if (device_is_iwarp(qp->device) && !requests_left && move_to(qp, IBV_QPS_SQD))
		return true;
	return move_to(qp, IBV_QPS_ERR);
}
