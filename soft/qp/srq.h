/* Shared receive queues. These calls take the SRQ's lock themselves. */
#pragma once

#include "soft/qp/wqe.h"

/* The number of the SRQ's domain. */
uint32_t srq_scope(const struct transport_srq *transport_srq);
/* Takes the oldest receive. If there is none, the QP is scheduled when one is posted. */
struct recv_wqe *srq_take_receive(struct transport_srq *transport_srq, struct qp *qp);
void srq_stop_waiting(struct transport_srq *transport_srq, struct qp *qp);
