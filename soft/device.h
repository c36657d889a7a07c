/*
 * An adapter in software. The order of locks is: the core's, then the device's, a QP's, a pool's.
 *
 * A connection is hot while pollers look at it directly, and cold while it must ask for attention: through the
 * doorbell in shared memory, through epoll on TCP. Only under a lease (lease.h) is any connection hot.
 */
#pragma once

#include <pthread.h>

#include "dapl/adapter_info.h"
#include "dapl/progress.h"
#include "dapl/transport.h"
#include "soft/checked_copy.h"
#include "soft/doorbell.h"
#include "soft/keys.h"
#include "soft/lease.h"

enum {
	MAX_SEGMENTS = 32,
	MAX_DEPTH = 65536,
	MAX_DATAGRAM = 4096,
};

struct device {
	/* Fixed once it has started. */
	union address address;
	bool is_loopback;
	bool uses_shared_memory;
	bool uses_tcp;
	bool uses_cross_memory;
	bool has_thread;
	uint64_t patience;
	struct progress *progress;
	struct doorbell *doorbell;
	pthread_t thread;
	uint32_t max_inline;
	int doorbell_fd;
	int wakes;   /* what the thread sleeps on: the bell, the sockets of neighbours, and `streams` */
	int streams; /* an epoll descriptor over the TCP and UDP sockets */
	int bell;

	atomic_bool needs_sweep;
	atomic_bool is_reminded; /* the thread has been woken for the doorbell, and has not yet answered it */
	struct key_table keys;
	struct qp *_Atomic key_users; /* the QPs that may have checked a key since the last wait for them */
	struct bounce_file bounce_file;

	/* Under the adapter's mutex. */
	struct list neighbours;
	uint32_t last_number; /* of a domain or a QP */

	pthread_mutex_t lock; /* guards the rest. The thread holds it while it copies, so a contender sleeps. */
	bool stopping;
	struct qp **buckets; /* the QPs that have a socket */
	uint32_t cold_streams;
	struct lease lease;
};

struct domain {
	struct device *device;
	uint32_t number;
};

/* Never 0. Under the adapter's mutex. */
static inline uint32_t device_new_number(struct device *device)
{
	return ++device->last_number ? device->last_number : ++device->last_number;
}

/* Logs, once, the obstacle that keeps a connection out of shared memory. The error is an errno, or 0. */
void explain_no_shared_memory(const struct device *device, const char *obstacle, int error);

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
