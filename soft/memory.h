/* Domains, regions and windows. */
#pragma once

#include "soft/device.h"

/* It takes effect at once. Call without the QP's lock. */
void window_bind(const struct qp *qp, struct binding *binding);
