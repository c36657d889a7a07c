/*
 * Who moves an adapter's data. Its thread does, until a consumer keeps polling: then the polls do all the work and the
 * thread stands back, which is the lease. Peers then make no system call. The lease lapses soon after the polls stop.
 *
 * A connection is hot while pollers look at it directly, and cold while it must ask for attention: through the
 * doorbell in shared memory, through epoll on TCP. Only under a lease is any connection hot.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "dapl/util/clock.h"
#include "dapl/util/list.h"

/* How often the thread checks on a lease. */
#define LEASE_TICK_MS 1
#define LEASE_TICK (LEASE_TICK_MS * MILLISECOND)

struct cq;
struct device;
struct qp;

struct lease {
	atomic_bool held;	    /* may be read without the lock */
	_Atomic uint64_t tended_at; /* may be set without it */
	bool ticking;
	uint32_t effort; /* that pollers have made under it */
	uint32_t strikes;
	uint64_t barred_until;
	struct list hot;
	uint32_t hot_count;
};

/* lease.c. Under the device's lock, unless a comment says otherwise. */

/* A poller's occasional look beyond its hot connections. Under the EVD's lock, and without the device's. */
void lease_tend(struct cq *cq);
/* Ends the lease if its pollers have not been seen for that long. */
void lease_check(struct device *device, uint64_t now, uint64_t absence);
/* These two need the QP's lock as well. The first does nothing unless there is a lease, and room. */
void lease_heat(struct qp *qp);
void lease_cool(struct qp *qp);

/* worker.c: the thread that makes progress while nobody polls. */

bool worker_start(struct device *device);
void worker_stop(struct device *device);
/* These three may be called under any lock. */
void worker_wake(const struct device *device);
/* Has the QP of that number advanced soon, by a poller or by the thread. */
void worker_remind(struct device *device, uint32_t qp_number);
/* Has the buffers of idle connections given back. */
void worker_ask_for_sweep(struct device *device);

/* cold.c: the connections that nobody is looking at. Under the device's lock. */

bool cold_add(struct device *device, struct qp *qp);
void cold_remove(struct device *device, struct qp *qp);
struct qp *cold_find(const struct device *device, uint32_t qp_number);
/* These return the effort that it took. The poller is as in qp_advance. */
uint32_t cold_serve(struct qp *qp, struct cq *poller);
uint32_t cold_answer_doorbell(struct device *device, struct cq *poller);
uint32_t cold_serve_streams(struct device *device, struct cq *poller);
