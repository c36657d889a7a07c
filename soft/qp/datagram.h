/* Unreliable-datagram QPs. */
#pragma once

#include "soft/qp/qp.h"

/* The consumer sees only a pointer to it. */
struct ibv_ah {
	union address address;
};

bool datagram_open(struct qp *qp);
/* A send with no destination is a drain request, and only completes. */
void datagram_send(struct qp *qp, struct slot *slot, const struct work *work, uint32_t length);
