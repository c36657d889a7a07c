/*
 * While a consumer keeps polling, its polls do all the work of the adapter and the thread stands back: that is the
 * lease. Peers then make no system call. It lapses soon after the polls stop. Under the device's lock.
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

/* A poller's occasional look beyond its hot connections. Under the EVD's lock, and without the device's. */
void lease_tend(struct cq *cq);
/* Ends the lease if its pollers have not been seen for that long. */
void lease_check(struct device *device, uint64_t now, uint64_t absence);
/* These two need the QP's lock as well. The first does nothing unless there is a lease, and room. */
void lease_heat(struct qp *qp);
void lease_cool(struct qp *qp);
