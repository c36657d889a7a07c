/* Domains, regions and windows. */
#pragma once

#include "soft/qp/device.h"

/* It takes effect at once. Call without the QP's lock. */
void window_bind(const struct qp *qp, struct binding *binding);
/* Call under the QP's lock, before it checks a key. */
void note_key_use(struct qp *qp);
/* Waits for whoever may be using a key that has been revoked. Idle QPs cost it nothing, and are forgotten. */
void wait_for_key_users(struct device *device);
