/*
 * Event dispatchers. An EVD has two sources: a list of finished events, and behind it a CQ. Whoever adds to
 * the list first moves the CQ's completions there, so events of all streams keep their order.
 */
#pragma once

#include "dapl/event/event_list.h"
#include "dapl/event/work_queue.h"
#include "dapl/object/object.h"
#include "dapl/util/event_loop.h"
#include "dapl/util/sleep.h"

enum waiter {
	WAITER_NONE,
	WAITER_AWAKE,
	WAITER_ASLEEP,
};

/* The wait in progress. */
struct evd_wait {
	uint32_t threshold;
	DAT_RETURN interruption;
	bool solicited;
	struct spin_history spins;
};

/* What the CQ must have room for. */
struct cq_sizing {
	uint32_t queues;
	uint64_t shared_slots; /* of the SRQs and the shared transmit contexts whose work completes here */
};

struct cq_watch {
	struct watch descriptor;
	struct timer pause;
	uint32_t drain_wrs_awaited; /* by graceful disconnects, for which the progress thread must poll the CQ */
	uint32_t owned_queues;	    /* whose owners need their completions soon, even if nobody polls */
};

struct evd {
	struct object object;
	DAT_EVD_FLAGS flags;
	struct cq *cq; /* null unless it takes completions */

	/* Under the EVD's lock. */
	struct cq *direct_cq; /* `cq`, or null while a dequeue must do more than poll it */
	struct event_list events;
	enum waiter waiter;
	uint32_t empty_polls; /* in a row; counted only for a CNO's descriptor */
	uint32_t length;
	uint32_t holding_queues;
	uint32_t layers; /* shared transmit contexts and tag queues, for which a dequeue has more to do */
	struct list due_owners;
	bool polls_for_layers; /* only they keep `direct_cq` null */
	bool enabled;
	bool waitable;
	bool counting;
	bool solicited_only;	 /* a sleeper is woken only by what notifies the CQ, or by another kind of event */
	struct cno *cno;	 /* changed under the adapter's mutex too */
	bool triggers_cno;	 /* the CNO is watching our descriptors */
	struct fd_signal signal; /* the descriptor for listed events, opened when first needed */

	struct evd_wait wait;

	/* Under the adapter's mutex. */
	uint32_t users;
	struct cq_sizing sizing;
	struct cq_watch cq_watch;
	struct task overflow_report;
};

static inline struct evd *evd_of(DAT_HANDLE checked)
{
	return (struct evd *)object_of(checked);
}

static inline struct evd *evd_find(const struct ia *ia, DAT_HANDLE value)
{
	return (struct evd *)object_find(ia, value, OBJECT_EVD);
}

/* Locks the EVD behind one of our handles. Null, with nothing locked, if it is no live EVD. */
static inline struct evd *evd_lock_handle(struct handle *handle)
{
	lock_acquire(&handle->lock);
	if (likely(handle->type == OBJECT_EVD))
		return evd_of(handle);
	lock_release(&handle->lock);
	return NULL;
}

static inline struct evd_stats *evd_stats(const struct evd *evd)
{
	return &evd->object.record->evd;
}

static inline void evd_lock(const struct evd *evd)
{
	lock_acquire(&evd->object.handle->lock);
}

static inline void evd_unlock(const struct evd *evd)
{
	lock_release(&evd->object.handle->lock);
}

/* These three need the EVD's lock. */

static inline void evd_count(struct evd *evd, DAT_EVD_COUNTERS counter)
{
	if (unlikely(evd->counting))
		evd_stats(evd)->counters[counter]++;
}

static inline void evd_choose_dequeue(struct evd *evd)
{
	const bool lists_all = evd->counting || evd->holding_queues;

	evd->direct_cq = lists_all || evd->layers ? NULL : evd->cq;
	evd->polls_for_layers = !lists_all && evd->layers;
}

static inline bool evd_has_enough(const struct evd *evd)
{
	return evd->events.count >= evd->wait.threshold && (likely(!evd->solicited_only) || evd->wait.solicited);
}

/* evd.c: life and settings. Under the adapter's mutex. */

DAT_RETURN evd_new(struct ia *ia, DAT_COUNT length, DAT_EVD_FLAGS flags, struct evd **evd);
/* Revokes the handle, and returns once any waiter has left with DAT_ABORT. */
void evd_abort(struct evd *evd);
/* Makes room in the CQ for that many more slots. Call just before their QP is made. */
DAT_RETURN evd_make_room(struct evd *evd, uint32_t slots);
/* Whether the longest CQ of the device could hold that many slots beside the shared ones. */
bool evd_could_hold(const struct evd *evd, uint32_t slots);
/* These count a work queue in and out, and note the shared slots. */
void evd_serve_queue(struct evd *evd);
void evd_leave_queue(struct evd *evd);
void evd_serve_shared_slots(struct evd *evd, int64_t count);
/* Call before a QP is made on the EVD. A wait ignores unsolicited receives only while all its queues ask for that. */
void evd_expect_queue(struct evd *evd, bool solicited_only);
/* Counts a shared transmit context or a tag queue in or out. */
void evd_count_layer(struct evd *evd, bool is_there);
void evd_follow_counting(struct evd *evd);
/* It takes the EVD's lock. */
void evd_post_connection_event(struct evd *evd, const DAT_EVENT *event);
/* Null unless the value is a live EVD of this adapter for that stream. */
struct evd *evd_find_for(const struct ia *ia, DAT_EVD_HANDLE value, DAT_EVD_FLAGS stream);

DAT_RETURN evd_create(DAT_IA_HANDLE ia_handle, DAT_COUNT length, DAT_CNO_HANDLE cno_handle, DAT_EVD_FLAGS flags,
		      DAT_EVD_HANDLE *evd_handle);
DAT_RETURN evd_query(DAT_EVD_HANDLE evd_handle, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param);
DAT_RETURN evd_resize(DAT_EVD_HANDLE evd_handle, DAT_COUNT length);
DAT_RETURN evd_modify_cno(DAT_EVD_HANDLE evd_handle, DAT_CNO_HANDLE cno_handle);
DAT_RETURN evd_enable(DAT_EVD_HANDLE evd_handle);
DAT_RETURN evd_disable(DAT_EVD_HANDLE evd_handle);
DAT_RETURN evd_free(DAT_EVD_HANDLE evd_handle);

/* evd_events.c: events in and out. Under the EVD's lock. */

/* Moves the CQ's completions into the list, and tells whoever is waiting for them. */
void evd_drain(struct evd *evd);
/* As evd_drain, on a thread of the consumer's. A transport in software makes progress on that thread too. */
void evd_poll(struct evd *evd);
/* Adds an event even past the EVD's length. False if memory runs out, which the async EVD is told. */
bool evd_post(struct evd *evd, const DAT_EVENT *event);
/* The same for a queue's owner, which fills the event in and may be in the middle of a drain. Null on failure. */
DAT_EVENT *evd_add(struct evd *evd);
/* Has the progress thread end the connection of a slot that has failed or been flushed. */
void evd_note_failure(struct evd *evd, const struct slot *slot, DAT_DTO_COMPLETION_STATUS status);
/* The event of that piece's layout is to report this status, unless an earlier piece has failed. */
void evd_note_failed_piece(struct work_queue *queue, uint32_t sequence, DAT_DTO_COMPLETION_STATUS status);
/* Adds an event, unless the EVD already holds its length plus the allowance. */
bool evd_offer(struct evd *evd, const DAT_EVENT *event, uint32_t allowance);
/* Completes a slot that the device never had, or will never report. */
bool evd_post_flushed(struct evd *evd, const struct slot *slot);
/* The same for a shared receive that no endpoint will report. Its event names the SRQ. */
void evd_post_srq_flushed(struct evd *evd, const struct srq *srq, DAT_DTO_COOKIE cookie);
/* Between these two, the queue's events are kept from the consumer. The second does nothing without the first. */
void evd_hold_events(struct evd *evd, struct work_queue *queue);
void evd_release_events(struct evd *evd, struct work_queue *queue);
/* Flushes what is left of a closed queue and frees all its slots. No listed event points to the queue afterwards. */
void evd_flush_queue(struct evd *evd, struct work_queue *queue);
/* The list must not be empty. */
void evd_take_listed(struct evd *evd, DAT_EVENT *event);

DAT_RETURN evd_dequeue(DAT_EVD_HANDLE evd_handle, DAT_EVENT *event);
DAT_RETURN evd_post_software_event(DAT_EVD_HANDLE evd_handle, const DAT_EVENT *event);

/* evd_notify.c: making the descriptors readable at the right times. Under the EVD's lock. */

/* Sets the EVD's signal if a sleeper or the CNO should learn of the listed events. */
void evd_signal_listed(struct evd *evd);
/* Arms the CQ again if it has notified, and says whether it had. Drain it afterwards. */
bool evd_rearm(struct evd *evd);
/* Call after a change to the CNO, to `enabled`, or to whether a waiter sleeps. */
void evd_update_trigger(struct evd *evd);
/* Moves all completions to the list, and leaves the descriptors unreadable until the next event. */
void evd_settle(struct evd *evd);
/* Call when the consumer has polled the CQ. It may add events to the list. */
void evd_note_if_empty(struct evd *evd);

/* cq_watch.c: the progress thread's watch on a CQ that nobody may be polling. Under the adapter's mutex. */

bool cq_watch_start(struct evd *evd);
void cq_watch_stop(struct evd *evd);
/* Between a call with true and one with false, the thread polls the CQ at every completion. */
void evd_await_drain_wr(struct evd *evd, bool awaiting);

/* evd_wait.c */

/* Ends the wait in progress, if any, with that code. Under the EVD's lock. */
void evd_interrupt(struct evd *evd, DAT_RETURN code);

DAT_RETURN evd_wait(DAT_EVD_HANDLE evd_handle, DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT *event,
		    DAT_COUNT *remaining);
DAT_RETURN evd_set_unwaitable(DAT_EVD_HANDLE evd_handle);
DAT_RETURN evd_clear_unwaitable(DAT_EVD_HANDLE evd_handle);
