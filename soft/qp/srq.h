/* Shared receive queues. These calls take the pool's lock themselves. */
#pragma once

#include "soft/qp/wqe.h"

/* The number of its domain. */
uint32_t pool_scope(const struct pool *pool);
/* The oldest receive. If there is none, the QP is reminded when one is posted. */
struct receive *pool_lend(struct pool *pool, struct qp *qp);
void pool_forget(struct pool *pool, struct qp *qp);
