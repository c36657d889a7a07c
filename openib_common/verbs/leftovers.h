/*
 * A QP may live on for its unanswered request, and the kernel then refuses to destroy what that QP uses. A refused
 * attempt is not harmless, since siw unmaps a CQ first. So all that is freed meanwhile waits behind the QP.
 */
#pragma once

#include "openib_common/verbs/device.h"

/* One of the four is set, or none if it stands for the QP itself. */
struct leftover {
	struct ibv_cq *cq;
	struct ibv_comp_channel *channel;
	struct ibv_srq *srq;
	struct ibv_pd *pd;
	struct list link;
};

/* Destroys it now, or when the QPs that are orphans now have gone. */
void device_dispose(struct device *device, struct leftover object);
/* Between these two the QP is an orphan. The leftover is its own, and zeroed. */
void device_add_orphan(struct device *device, struct leftover *orphan);
void device_remove_orphan(struct device *device, struct leftover *orphan);
