/* Queue pairs. One is made in the INIT state, and a connection manager takes it on from there. */
#pragma once

#include "openib_common/device.h"

struct qp {
	struct ibv_qp *verbs;
	uint32_t max_inline;
	const struct device *device;
	/* Built once, and each used under its queue's lock. */
	struct ibv_send_wr request;
	struct ibv_recv_wr receive;
};
