/*
 * Finds peers' MAC addresses without holding the adapter's mutex. On RoCE, making an address handle or readying a QP
 * waits for the network unless the kernel knows the address. So a thread makes a handle first, and throws it away.
 */
#pragma once

#include "dapl/util/tree.h"
#include "openib_common/verbs/device.h"

struct resolver {
	const struct device *device;
	struct event_loop *loop;
	struct ibv_pd *pd; /* made when first needed */
	struct tree by_peer;
	/* A lookup is on one of these, the oldest first. */
	struct list queued;
	struct list running;
	struct list recent;
	uint32_t thread_count;
};

/* One user's wait. It starts zeroed, but for `done`. */
struct resolution {
	void (*done)(struct resolution *resolution, bool resolved);
	struct lookup *lookup; /* null unless it is waiting */
	struct list link;
};

enum readiness {
	PATH_FAILED,
	PATH_PENDING, /* a handler of the event loop will report the result */
	PATH_READY,
};

void resolver_init(struct resolver *resolver, const struct device *device, struct event_loop *loop);
/* Nobody may be waiting. It waits for the threads. */
void resolver_destroy(struct resolver *resolver);
/* A path that is ready must be used at once. */
enum readiness resolver_start(struct resolver *resolver, const struct ibv_ah_attr *path, struct resolution *resolution);
/* Does nothing unless it is waiting. */
void resolver_cancel(struct resolution *resolution);
/* For a close, when the event loop cannot run: waits for results and reports them, for a second or two at most. */
void resolver_settle(struct resolver *resolver);
