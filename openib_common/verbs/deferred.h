/*
 * Deferred destruction. A QP may outlive its endpoint, as an orphan, until its request is answered, and the kernel
 * refuses to destroy what that QP uses. Even a refused attempt does harm, since siw unmaps a CQ first. So everything
 * that is freed meanwhile waits in line behind the QP.
 */
#pragma once

#include "openib_common/verbs/device.h"

/* One of the four pointers is set, or none if the entry stands for the QP itself. */
struct deferred_object {
	struct ibv_cq *cq;
	struct ibv_comp_channel *channel;
	struct ibv_srq *srq;
	struct ibv_pd *pd;
	struct list link;
};

/* Destroys the object now, or as soon as the present orphans have gone. */
void device_dispose(struct device *device, struct deferred_object object);
/* Between these two calls the QP is an orphan. The entry belongs to the QP, and starts zeroed. */
void device_add_orphan(struct device *device, struct deferred_object *orphan);
void device_remove_orphan(struct device *device, struct deferred_object *orphan);
