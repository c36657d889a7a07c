/* Posting to a QP. Link-time optimisation inlines this into the core, once for each operation. */
#include <errno.h>
#include <stdlib.h>

#include "dapl/util/status.h"
#include "openib_common/verbs/qp.h"

_Static_assert(sizeof(DAT_LMR_TRIPLET) == sizeof(struct ibv_sge) &&
		       offsetof(DAT_LMR_TRIPLET, virtual_address) == offsetof(struct ibv_sge, addr) &&
		       offsetof(DAT_LMR_TRIPLET, segment_length) == offsetof(struct ibv_sge, length) &&
		       offsetof(DAT_LMR_TRIPLET, lmr_context) == offsetof(struct ibv_sge, lkey),
	       "the consumer's segments go to the device as they are");

/* Most drivers return an errno value, some its negative, and a few -1 with errno set. */
static COLD DAT_RETURN refusal(int error)
{
	switch (error == -1 ? errno : abs(error)) {
	case ENOMEM:
	case ENOSPC:
		return out_of(DAT_RESOURCE_MEMORY);
	case EINVAL:
		return failure(DAT_INVALID_PARAMETER, DAT_NO_SUBTYPE);
	default:
		return failure(DAT_INTERNAL_ERROR, DAT_NO_SUBTYPE);
	}
}

DAT_RETURN post_outcome(int error)
{
	return likely(!error) ? DAT_SUCCESS : refusal(error);
}

/* A fenced request is never inline, since it must take its bytes only after the reads before it. */
static uint8_t flags_for(unsigned int dat)
{
	return (dat & DAT_COMPLETION_SUPPRESS_FLAG ? 0 : IBV_SEND_SIGNALED) |
	       (dat & DAT_COMPLETION_SOLICITED_WAIT_FLAG ? IBV_SEND_SOLICITED : 0) |
	       (dat & DAT_COMPLETION_BARRIER_FENCE_FLAG ? IBV_SEND_FENCE : IBV_SEND_INLINE);
}

void qp_prepare_posts(struct qp *qp)
{
	const struct device *device = qp->device;

	qp->post_send = device_is_iwarp(device) ? post_request_on_iwarp : device->context->ops.post_send;
	qp->post_recv = device_is_iwarp(device) ? post_receive_on_iwarp : device->context->ops.post_recv;
	if (qp->siw_requests)
		qp->post_send = post_on_siw;
	qp->send = (struct ibv_send_wr){ .opcode = IBV_WR_SEND, .num_sge = 1 };
	qp->write = (struct ibv_send_wr){ .opcode = IBV_WR_RDMA_WRITE, .num_sge = 1 };
	for (unsigned int dat = 0; dat < FLAG_COMBINATIONS; dat++)
		qp->send_flags[dat] = flags_for(dat);
}

/* Splits a read. Each request has the slot of the whole, and only the last gives a completion if all goes well. */
static COLD DAT_RETURN post_unusual_read(struct qp *qp, const struct ibv_send_wr *whole)
{
	const int most = (int)device_read_segments(qp->device);
	struct ibv_send_wr rest = *whole;
	struct ibv_send_wr *refused;
	struct ibv_sge empty = { 0 };

	if (device_is_iwarp(qp->device)) {
		/* On iWARP reads follow each other in order anyway, and siw breaks the connection at a fenced one. */
		rest.send_flags &= ~(unsigned int)IBV_SEND_FENCE;
		/* erdma looks at the first segment whatever the count. */
		rest.sg_list = whole->num_sge ? whole->sg_list : &empty;
		rest.num_sge = MAX(whole->num_sge, 1);
	}
	while (rest.num_sge > most) {
		struct ibv_send_wr head = rest;

		head.num_sge = most;
		head.send_flags &= ~(unsigned int)IBV_SEND_SIGNALED;

		const int error = qp->post_send(qp->verbs, &head, &refused);

		if (error)
			return post_outcome(error);
		for (int i = 0; i < most; i++)
			rest.wr.rdma.remote_addr += head.sg_list[i].length;
		rest.sg_list += most;
		rest.num_sge -= most;
		rest.send_flags &= ~(unsigned int)IBV_SEND_FENCE;
	}
	return post_outcome(qp->post_send(qp->verbs, &rest, &refused));
}

/* mlx4 and mlx5 read a length of 0 as 2 GiB, and siw refuses a receive with no segment. */
static COLD DAT_RETURN post_unusual_receive(const struct device *device, const struct qp *qp, struct ibv_srq *srq,
					    const struct ibv_recv_wr *given)
{
	struct ibv_recv_wr wr = { .wr_id = given->wr_id,
				  .sg_list = calloc((size_t)given->num_sge + 1, sizeof(*wr.sg_list)) };
	struct ibv_recv_wr *refused;

	if (!wr.sg_list)
		return out_of(DAT_RESOURCE_MEMORY);
	for (int i = 0; i < given->num_sge; i++)
		if (given->sg_list[i].length)
			wr.sg_list[wr.num_sge++] = given->sg_list[i];
	if (device_is_iwarp(device))
		wr.num_sge = MAX(wr.num_sge, 1);

	const DAT_RETURN ret =
		post_outcome(qp ? qp->post_recv(qp->verbs, &wr, &refused) : ibv_post_srq_recv(srq, &wr, &refused));

	free(wr.sg_list);
	return ret;
}

static bool sends_bytes(enum operation operation)
{
	return operation != OPERATION_READ && operation != OPERATION_FETCH_AND_ADD &&
	       operation != OPERATION_COMPARE_AND_SWAP && operation != OPERATION_BIND;
}

static void set_rdma_target(struct ibv_send_wr *wr, const struct work *work)
{
	wr->wr.rdma.remote_addr = work->segment_count ? work->remote->virtual_address : 0;
	wr->wr.rdma.rkey = work->segment_count ? work->remote->rmr_context : 0;
}

static void set_atomic_target(struct ibv_send_wr *wr, const struct work *work)
{
	wr->wr.atomic.remote_addr = work->remote->virtual_address;
	wr->wr.atomic.rkey = work->remote->rmr_context;
	wr->wr.atomic.compare_add = work->operand;
	wr->wr.atomic.swap = work->swap;
}

static void set_common_fields(const struct qp *qp, struct ibv_send_wr *wr, const struct slot *slot,
			      const struct work *work, uint64_t length)
{
	wr->wr_id = (uintptr_t)slot;
	wr->sg_list = (struct ibv_sge *)work->segments;
	/* A lookup takes a third of the instructions of the tests. */
	wr->send_flags = qp->send_flags[work->flags % FLAG_COMBINATIONS];
	if (!sends_bytes(work->operation) || length > qp->max_inline)
		wr->send_flags &= ~(unsigned int)IBV_SEND_INLINE;
}

static DAT_RETURN post_prepared(struct qp *qp, const struct slot *slot, const struct work *work, uint64_t length)
{
	struct ibv_send_wr *wr = work->operation == OPERATION_SEND ? &qp->send : &qp->write;

	set_common_fields(qp, wr, slot, work, length);
	if (work->operation == OPERATION_WRITE)
		set_rdma_target(wr, work);
	return post_outcome(qp->post_send(qp->verbs, wr, &qp->refused_request));
}

DAT_RETURN transport_post_request(struct qp *qp, struct slot *slot, const struct work *work, uint64_t length)
{
	struct ibv_send_wr *wr = &qp->request;

	if (work->segment_count == 1 && (work->operation == OPERATION_SEND || work->operation == OPERATION_WRITE))
		return post_prepared(qp, slot, work, length);
	set_common_fields(qp, wr, slot, work, length);
	wr->num_sge = (int)work->segment_count;
	switch (work->operation) {
	case OPERATION_WRITE_IMMEDIATE:
		wr->opcode = IBV_WR_RDMA_WRITE_WITH_IMM;
		wr->imm_data = (uint32_t)work->operand;
		set_rdma_target(wr, work);
		break;
	case OPERATION_WRITE:
		wr->opcode = IBV_WR_RDMA_WRITE;
		set_rdma_target(wr, work);
		break;
	case OPERATION_READ:
		wr->opcode = IBV_WR_RDMA_READ;
		set_rdma_target(wr, work);
		if (unlikely(work->segment_count != 1 || (wr->send_flags & IBV_SEND_FENCE)))
			return post_unusual_read(qp, wr);
		break;
	case OPERATION_FETCH_AND_ADD:
		wr->opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
		set_atomic_target(wr, work);
		break;
	case OPERATION_COMPARE_AND_SWAP:
		wr->opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
		set_atomic_target(wr, work);
		break;
	case OPERATION_SEND_DATAGRAM:
		wr->opcode = IBV_WR_SEND;
		wr->wr.ud.ah = work->destination->ah;
		wr->wr.ud.remote_qpn = work->destination->qpn;
		wr->wr.ud.remote_qkey = DATAGRAM_QKEY;
		break;
	case OPERATION_SEND_INVALIDATE:
		wr->opcode = IBV_WR_SEND_WITH_INV;
		wr->invalidate_rkey = (uint32_t)work->operand;
		break;
	case OPERATION_BIND:
		return window_post_bind(qp, slot, work, wr->send_flags);
	default:
		wr->opcode = IBV_WR_SEND;
		break;
	}

	const int error = qp->post_send(qp->verbs, wr, &qp->refused_request);

	return post_outcome(error);
}

static bool has_empty_segment(const struct work *work)
{
	for (uint32_t i = 0; i < work->segment_count; i++)
		if (unlikely(!work->segments[i].segment_length))
			return true;
	return !work->segment_count;
}

DAT_RETURN transport_post_receive(struct qp *qp, struct slot *slot, const struct work *work)
{
	struct ibv_recv_wr *wr = &qp->receive;

	wr->wr_id = (uintptr_t)slot;
	wr->sg_list = (struct ibv_sge *)work->segments;
	wr->num_sge = (int)work->segment_count;
	if (unlikely(has_empty_segment(work)))
		return post_unusual_receive(qp->device, qp, NULL, wr);

	const int error = qp->post_recv(qp->verbs, wr, &qp->refused_receive);

	return post_outcome(error);
}

DAT_RETURN transport_srq_post(struct transport_srq *transport_srq, struct slot *slot, void *record,
			      const struct work *work)
{
	(void)record;

	struct ibv_recv_wr wr = { .wr_id = (uintptr_t)slot,
				  .sg_list = (struct ibv_sge *)work->segments,
				  .num_sge = (int)work->segment_count };
	struct ibv_recv_wr *refused;

	if (unlikely(has_empty_segment(work)))
		return post_unusual_receive(transport_srq->device, NULL, transport_srq->verbs, &wr);
	return post_outcome(ibv_post_srq_recv(transport_srq->verbs, &wr, &refused));
}

/* An empty write, which needs no key; or an empty datagram to a QP that our own port does not have. */
DAT_RETURN transport_post_drain(struct qp *qp, struct slot *slot, bool is_keepalive)
{
	DAT_IB_ADDR_HANDLE nobody = { .qpn = 0xfffffe };

	(void)is_keepalive; /* every drain request goes to the peer, whose answer is what completes it */
	if (qp->verbs->qp_type != IBV_QPT_UD)
		return transport_post_request(qp, slot, &(struct work){ .operation = OPERATION_WRITE }, 0);
	if (!qp->own_port)
		qp->own_port = device_address_own_port(qp->device, qp->verbs->pd);
	nobody.ah = qp->own_port;
	if (!nobody.ah)
		return out_of(DAT_RESOURCE_DEVICE);
	return transport_post_request(
		qp, slot, &(struct work){ .operation = OPERATION_SEND_DATAGRAM, .destination = &nobody }, 0);
}
