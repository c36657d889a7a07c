/* Shared receive queues. These calls take the pool's lock themselves. */
#pragma once

#include "soft/qp/wqe.h"

/* The number of its domain. */
uint32_t srq_scope(const struct transport_srq *transport_srq);
/* The oldest receive. If there is none, the QP is reminded when one is posted. */
struct recv_wqe *srq_take_receive(struct transport_srq *transport_srq, struct qp *qp);
void srq_stop_waiting(struct transport_srq *transport_srq, struct qp *qp);
