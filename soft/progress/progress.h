/*
 * Who moves an adapter's data. Its progress thread does, until a consumer keeps polling. Then busy polling starts: the
 * polls do all the work, the thread sleeps, and peers make no system call. It ends soon after the polls stop.
 *
 * A connection is polled while pollers check it directly. Otherwise it is armed, and must announce its work: through
 * the doorbell in shared memory, through epoll on TCP. Connections are polled only during busy polling.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "dapl/util/clock.h"
#include "dapl/util/list.h"

/* How often the thread checks that busy polling goes on. */
#define CHECK_PERIOD_MS 1
#define CHECK_PERIOD (CHECK_PERIOD_MS * MILLISECOND)
/* Busy polling ends at such a check if its pollers have been away this long. */
#define LONGEST_ABSENCE (CHECK_PERIOD / 2)

struct cq;
struct device;
struct qp;

struct busy_poll {
	atomic_bool is_active;	    /* may be read without the lock */
	_Atomic uint64_t ticked_at; /* may be set without the lock */
	bool is_checked;
	uint32_t work_done; /* by pollers, since busy polling began */
	uint32_t backoff;   /* how often in a row the pollers have left work waiting */
	uint64_t began_at;
	uint64_t backoff_until;
	struct list polled;
	uint32_t polled_count;
};

/* busy_poll.c. Under the device's lock, unless a comment says otherwise. */

/* A poller's occasional work beyond its own CQ's connections. Under the EVD's lock, and without the device's. */
void busy_poll_tick(struct cq *cq);
/* Ends busy polling if the pollers seem to have left. A peer that has signalled a stall makes that likelier. */
void busy_poll_check(struct device *device, uint64_t now, bool is_signalled);
/*
 * These two need the QP's lock as well. The first does nothing without busy polling, or if the QP's CQs have no room.
 */
void busy_poll_start_polling(struct qp *qp);
void busy_poll_arm(struct qp *qp);

/* thread.c: the thread that makes progress while nobody polls. */

bool progress_thread_start(struct device *device);
void progress_thread_stop(struct device *device);
/* These five may be called under any lock. */
void progress_thread_wake(const struct device *device);
/* The same after a short time, which begins anew with each call. */
void progress_thread_wake_soon(const struct device *device);
/* Has a poller or the thread make progress on the QP of that number soon. */
void progress_schedule(struct device *device, uint32_t qp_number);
/* Has the thread give back the buffers of idle connections later. */
void progress_schedule_sweep(struct device *device);
/* Counts one more of the device's `batches`. The next poll gives that QP a turn, or else the thread does soon. */
void progress_begin_batch(struct device *device, uint32_t qp_number);

/* armed.c: the connections that nobody polls. Under the device's lock. */

bool armed_add(struct device *device, struct qp *qp);
void armed_remove(struct device *device, struct qp *qp);
struct qp *armed_find(const struct device *device, uint32_t qp_number);
/* These return the work that they have done. The poller is as in qp_progress. */
uint32_t armed_serve(struct qp *qp, struct cq *poller);
uint32_t armed_serve_doorbell(struct device *device, struct cq *poller);
uint32_t armed_serve_streams(struct device *device, struct cq *poller);
