/* An adapter in software. The order of locks is: the core's, then the device's, a QP's, an SRQ's. */
#pragma once

#include <pthread.h>

#include "dapl/provider/adapter_info.h"
#include "dapl/provider/transport.h"
#include "dapl/util/event_loop.h"
#include "soft/memory/checked_copy.h"
#include "soft/memory/copy.h"
#include "soft/memory/keys.h"
#include "soft/progress/progress.h"
#include "soft/shm/doorbell.h"
#include "soft/shm/peer.h"

enum {
	MAX_DEPTH = 65536
};

struct device {
	/* These do not change once the device has started. */
	union address address;
	bool is_loopback;
	bool uses_shared_memory;
	bool uses_tcp;
	struct fallback fallback; /* why it has no shared memory, unless a setting says so */
	bool has_thread;
	uint64_t timeout;
	struct event_loop *loop;
	struct doorbell *doorbell;
	pthread_t thread;
	pthread_barrier_t thread_is_ready;
	uint32_t max_inline;
	int doorbell_fd;
	int epoll_fd; /* what the thread sleeps on: the three below, and the sockets of shared-memory peers */
	int streams;  /* an epoll descriptor over the TCP and UDP sockets */
	int signal;
	int timer;

	atomic_uint batches; /* of frames, that wait to be sent on TCP */
	atomic_bool needs_sweep;
	atomic_bool is_scheduled; /* the thread has been woken for the doorbell, and has not yet answered it */
	struct key_table keys;
	struct qp *_Atomic key_users; /* the QPs that may have checked a key since the last wait for them */
	struct bounce_file bounce_file;

	/* Under the adapter's mutex. */
	struct shm_peers shm_peers;
	struct list segments;
	uint32_t last_number; /* of a domain or a QP */

	pthread_mutex_t lock; /* guards the rest. The thread holds it while it copies, so a contender sleeps. */
	bool stopping;
	struct qp_table *qps; /* those that have a socket */
	uint32_t armed_streams;
	struct busy_poll busy_poll;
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
