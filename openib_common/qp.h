/* Queue pairs. A connected one is made in the INIT state, and a connection manager takes it on from there. */
#pragma once

#include "openib_common/device.h"

/* DAPL 2.1.10's, for every datagram QP. */
enum {
	DATAGRAM_QKEY = 0x78654321
};

struct pool {
	struct ibv_srq *verbs;
	struct device *device;
	uint32_t depth;
};

struct qp {
	struct ibv_qp *verbs;
	uint32_t max_inline;
	struct device *device;
	struct ep *ep;
	struct list windows; /* of type 2, that it has bound */
	/* Of one that takes its receives from a pool. */
	struct cq *receive_cq;
	struct qp *next_receiver;
	bool has_left_pool;
	struct ibv_ah *own_port; /* where a datagram QP's markers go; made when first needed */
	/* Built once, and each used under its queue's lock. */
	struct ibv_send_wr request;
	struct ibv_recv_wr receive;
};

/* Takes a datagram QP from RESET to RTS. On failure errno is set. */
bool datagram_qp_start(struct ibv_qp *qp, uint8_t port, uint16_t pkey_index);
/* The code for what a verbs post returns. */
DAT_RETURN post_outcome(int error);
/* window.c */
DAT_RETURN window_post_bind(struct qp *qp, struct slot *slot, const struct work *work, unsigned int send_flags);
/* Some devices do not destroy a QP that has windows. */
void windows_release(struct qp *qp);
