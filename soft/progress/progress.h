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
#define CHECK_PERIOD_MS 1
#define CHECK_PERIOD (CHECK_PERIOD_MS * MILLISECOND)

struct cq;
struct device;
struct qp;

struct busy_poll {
	atomic_bool is_active;	    /* may be read without the lock */
	_Atomic uint64_t ticked_at; /* may be set without it */
	bool is_checked;
	uint32_t work_done; /* that pollers have made under it */
	uint32_t backoff;
	uint64_t backoff_until;
	struct list polled;
	uint32_t polled_count;
};

/* lease.c. Under the device's lock, unless a comment says otherwise. */

/* A poller's occasional look beyond its hot connections. Under the EVD's lock, and without the device's. */
void busy_poll_tick(struct cq *cq);
/* Ends the lease if its pollers have not been seen for that long. */
void busy_poll_check(struct device *device, uint64_t now, uint64_t absence);
/* These two need the QP's lock as well. The first does nothing unless there is a lease, and room. */
void busy_poll_start_polling(struct qp *qp);
void busy_poll_arm(struct qp *qp);

/* worker.c: the thread that makes progress while nobody polls. */

bool progress_thread_start(struct device *device);
void progress_thread_stop(struct device *device);
/* These three may be called under any lock. */
void progress_thread_wake(const struct device *device);
/* Has the QP of that number advanced soon, by a poller or by the thread. */
void progress_schedule(struct device *device, uint32_t qp_number);
/* Has the buffers of idle connections given back. */
void progress_schedule_sweep(struct device *device);

/* cold.c: the connections that nobody is looking at. Under the device's lock. */

bool armed_add(struct device *device, struct qp *qp);
void armed_remove(struct device *device, struct qp *qp);
struct qp *armed_find(const struct device *device, uint32_t qp_number);
/* These return the effort that it took. The poller is as in qp_progress. */
uint32_t armed_serve(struct qp *qp, struct cq *poller);
uint32_t armed_serve_doorbell(struct device *device, struct cq *poller);
uint32_t armed_serve_streams(struct device *device, struct cq *poller);
