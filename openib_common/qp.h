/* Queue pairs. A connected one is made in the INIT state, and a connection manager takes it on from there. */
#pragma once

#include "openib_common/device.h"

/* DAPL 2.1.10's, for every datagram QP. */
enum {
	DATAGRAM_QKEY = 0x78654321
};

struct qp {
	struct ibv_qp *verbs;
	uint32_t max_inline;
	const struct device *device;
	struct ibv_ah *own_port; /* where a datagram QP's markers go; made when first needed */
	/* Built once, and each used under its queue's lock. */
	struct ibv_send_wr request;
	struct ibv_recv_wr receive;
};

/* Takes a datagram QP from RESET to RTS. On failure errno is set. */
bool datagram_qp_start(struct ibv_qp *qp, uint8_t port, uint16_t pkey_index);
