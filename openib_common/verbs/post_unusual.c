/* Reads and receives that some device would refuse or misread as the consumer gave them. */
#include <stdlib.h>

#include "dapl/util/status.h"
#include "openib_common/verbs/qp.h"

/* Each piece has the slot of the whole, and only the last gives a completion if all goes well. */
COLD DAT_RETURN post_unusual_read(struct qp *qp, const struct ibv_send_wr *whole)
{
	const int most = (int)device_read_segments(qp->device);
	struct ibv_send_wr piece = *whole;
	struct ibv_send_wr *refused;
	struct ibv_sge empty = { 0 };

	if (device_is_iwarp(qp->device)) {
		/* Reads follow each other in order there, and siw breaks the connection at a fenced one. */
		piece.send_flags &= ~(unsigned int)IBV_SEND_FENCE;
		/* erdma looks at the first segment whatever the count. */
		piece.sg_list = whole->num_sge ? whole->sg_list : &empty;
		piece.num_sge = MAX(whole->num_sge, 1);
	}
	while (piece.num_sge > most) {
		struct ibv_send_wr head = piece;

		head.num_sge = most;
		head.send_flags &= ~(unsigned int)IBV_SEND_SIGNALED;

		const int error = qp->post_send(qp->verbs, &head, &refused);

		if (error)
			return post_outcome(error);
		for (int i = 0; i < most; i++)
			piece.wr.rdma.remote_addr += head.sg_list[i].length;
		piece.sg_list += most;
		piece.num_sge -= most;
		piece.send_flags &= ~(unsigned int)IBV_SEND_FENCE;
	}
	return post_outcome(qp->post_send(qp->verbs, &piece, &refused));
}

/* mlx4 and mlx5 read a length of 0 as 2 GiB, and siw refuses a receive with no segment. */
COLD DAT_RETURN post_unusual_receive(const struct device *device, const struct qp *qp, struct ibv_srq *srq,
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
