/* Domains, regions, windows and folded keys. */
#pragma once

#include "soft/qp/device.h"

struct region {
	struct domain *domain;
	uint32_t key;
	struct segment *segment; /* that has a copy of the key, or null */
};

/* The binding takes effect at once. Call without the QP's lock. */
void window_bind(const struct qp *qp, struct binding *binding);
/* Call under the QP's lock, before it checks a key. */
void note_key_use(struct qp *qp);
/*
 * Waits for every thread that may be using a revoked key. A QP that has used no key since the last wait costs nothing.
 */
void wait_for_key_users(struct device *device);
