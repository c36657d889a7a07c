/* An opened adapter: the owner of all other objects, of their mutex and of the progress thread. */
#pragma once

#include <pthread.h>

#include "dapl/name/config.h"
#include "dapl/object/object.h"
#include "dapl/object/stats.h"
#include "dapl/provider/cm.h"
#include "dapl/util/event_loop.h"
#include "dapl/util/tree.h"

/* An adapter's bound windows. The lock is the last in the order, and guards what each is bound to as well. */
struct window_index {
	struct lock lock;
	struct tree by_key;
	atomic_bool has_failed_binds;
};

/* An adapter's resolutions of datagram peers, by the values that the consumer frees them with. */
struct ud_resolve_index {
	struct tree by_context;
	struct tree by_address;
	uint64_t last_context;
};

struct ia {
	struct handle *handle;
	struct provider_entry *entry;
	const DAT_PROVIDER *context_calls; /* the entry's */
	struct adapter_info info;
	struct device *device;
	struct cm *cm;
	uint64_t disconnect_timeout;
	uint64_t keepalive_time; /* 0 for none */
	uint64_t opened_at;
	struct name_config names;

	/* The async EVD may be another adapter's, and be freed first. Null if it is in another process. */
	struct handle *async_evd;
	uint32_t async_evd_generation;

	/*
	 * The progress thread holds a reference, and so does each control call: the mutex must outlive a close that
	 * races them.
	 */
	atomic_uint references;
	pthread_t thread;

	pthread_mutex_t mutex;	/* guards the rest, and every field of an object that no data-path lock guards */
	pthread_cond_t changed; /* a connection has ended, or the last call has taken the mutex back */
	uint32_t calls_outside;
	struct event_loop loop;
	struct list objects[OBJECT_TYPE_COUNT];
	uint32_t object_counts[OBJECT_TYPE_COUNT];
	struct list allocations;
	struct list draining; /* endpoints */
	struct timer drain_check;
	uint64_t no_waiting_until; /* until then no disconnect waits for its peer */
	uint64_t no_request_wait_until;
	uint64_t no_send_wait_until;
	struct evd *keepalive_evd; /* made when first needed */
	struct ud_resolve_index ud_resolves;
	struct window_index windows;
	struct stats stats;
	_Atomic uint64_t *counters; /* in the header of `stats` */
	bool counting;		    /* whether the DAT counters of endpoints and EVDs run */
	/* For the counters that come from the port. See counter_calls.c. */
	bool has_stopped_counters[DCNT_IA_DIAG + 1];
	uint64_t port_offsets[DCNT_IA_ALL_COUNTERS - DCNT_IA_LNK_ERR_RCV];
	struct timer sample_timer;
	uint64_t sample_pause;
	bool (*sample_tagqs)(struct ia *ia, uint64_t now); /* or null; true if anything has changed */
};

/* An adapter with no device and no objects, and one reference. Null on failure. */
struct ia *ia_new(void);
/* Drops a reference. The last frees the adapter. */
void ia_release(struct ia *ia);

/*
 * Begins a control call: takes the mutex of the adapter that owns the call's first handle. Null unless that
 * handle is live and of the type. Keep the result in an ADAPTER_LOCKED variable, whose scope ends the call.
 */
struct ia *ia_enter(DAT_HANDLE first, enum object_type type);
void ia_leave(struct ia *const *entered);
#define ADAPTER_LOCKED __attribute__((cleanup(ia_leave)))

/* Around a slow part of a control call, lets go of the mutex. A close waits for the call all the same. */
void ia_step_out(struct ia *ia);
void ia_step_in(struct ia *ia);
/* Lets go of it until `changed` is signalled, or that time. The adapter may have been closed by then. */
void ia_wait_until(struct ia *ia, uint64_t deadline);

/* Writes an address of this adapter's kind for people. */
void ia_describe_address(const struct ia *ia, const union address *address, char text[STATS_NAME_SIZE]);
/* The handle by which the consumer knows the adapter. */
DAT_IA_HANDLE ia_consumer_handle(const struct ia *ia);
