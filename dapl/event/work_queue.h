/*
 * What has been posted on one side of an endpoint. Three sequence numbers run freely round a ring of slots:
 *
 *     tail <= done <= head
 *
 * Slots below `done` have completed. Those below `tail` are free again, because the consumer has also taken
 * their completion or a later one. Posters move `head` under the queue's lock, and pollers the other two
 * under the EVD's.
 */
#pragma once

#include <dat2/udat.h>
#include <stdatomic.h>
#include <string.h>

#include "dapl/event/event_list.h"
#include "dapl/object/stats_layout.h"
#include "dapl/provider/transport.h"
#include "dapl/util/compiler.h"
#include "dapl/util/list.h"

struct slot {
	DAT_DTO_COOKIE cookie;
	struct work_queue *queue;
	uint32_t sequence;
	enum operation operation : 16;
	bool drops_success; /* only with a shared transmit context, where this stands for the flag that suppresses */
	union {
		struct {
			uint32_t length;
			DAT_COMPLETION_FLAGS flags;
		};		    /* of work that moves data; a receive has no flags */
		DAT_RMR_HANDLE rmr; /* of a bind */
	};
};

/* What the completions so far say of the QP. It only gets worse. */
enum qp_error {
	QP_ERROR_NONE,
	QP_ERROR_FLUSHING, /* work is flushed, for a cause that the completions do not show */
	QP_ERROR_FAILED,
};

/*
 * A request of the core's own. It has no slot in the ring, and shares the sequence number of the next request that has.
 */
struct hidden_request {
	struct slot slot;
	bool is_posted; /* under the EVD's lock */
};

enum taking {
	TAKING_REFUSED,
	TAKING_DONE,
	TAKING_NEEDS_RESUME, /* it is done, and the owner has something to post */
};

/* A layer that posts an endpoint's work itself, under the EVD's lock, and takes the completions in place of events. */
struct queue_owner {
	/* The slot is free again by then, so this gets a copy. It may post, and add events. */
	void (*complete)(struct queue_owner *owner, const struct slot *slot, const struct completion *completion);
	/* Takes a message where the transport has it. It may add events, and must not post. */
	enum taking (*take)(struct queue_owner *owner, const struct slot *slot, const uint8_t *bytes, uint32_t size);
	/* Posts what is due, once the poll is over. */
	void (*resume)(struct queue_owner *owner);
	struct list due; /* on its EVD's list, until then */
};

struct work_queue {
	/* Changed only under the adapter's mutex, while the queue is closed. */
	struct slot *slots;
	uint32_t mask;
	uint32_t max_segments;
	/* Lower than the depth, so that the device's queue has room for every request that reads are split into. */
	uint32_t split_read_limit;
	enum operation receive_operation; /* what a receive's slot is marked as */
	struct evd *evd;
	struct srq *srq; /* if the receives come from there; this queue then has none */
	struct stx *stx; /* if the requests draw on one */
	DAT_EP_HANDLE ep_handle;
	struct queue_stats *stats;
	struct lock *lock;
	struct queue_owner *owner; /* or null */
	struct task *error_task;   /* runs when `qp_error` changes, or a drain request completes */

	uint32_t limit;		 /* the depth, or 0 while the queue is closed: one comparison tests for both */
	uint32_t datagram_limit; /* replaces `limit` on a datagram endpoint, so that no other request gets in */
	uint32_t watched_limit;	 /* replaces both limits while posts must be made under the adapter's mutex */
	uint32_t shared_limit, shared_datagram_limit; /* replace them where a request also needs a place in `stx` */
	uint32_t head;

	_Atomic uint32_t tail;
	uint32_t done;
	uint32_t listed; /* how many of the EVD's listed events point here */
	enum qp_error qp_error;
	/* The completion that made it QP_ERROR_FAILED. */
	enum operation failed_operation;
	DAT_DTO_COMPLETION_STATUS failure;
	/* The error of a layout's piece, which the first event from that sequence number on reports. */
	DAT_DTO_COMPLETION_STATUS piece_failure;
	uint32_t failed_piece;
	uint32_t places_returned; /* to `stx`, counted like `head` */

	struct hidden_request drain_wr;
	struct hidden_request keepalive_wr;
	uint32_t awaited; /* a drain, or a wait for datagrams, is over when `done` is here. Under the mutex. */

	/* Under the EVD's lock. Receives that complete ahead of their connection's ESTABLISHED wait here for it. */
	bool holds_events;
	bool has_early_message;
	struct event_list held;

	/* With an SRQ. The first two are under the adapter's mutex, and the third under the SRQ's lock. */
	struct list srq_link;
	bool may_take_shared;
	uint64_t least_shared; /* every shared receive that the QP takes from now on has at least this serial */
};

static inline uint32_t work_queue_slots_in_use(const struct work_queue *queue)
{
	/* Acquire pairs with work_queue_free_through: the poller has finished with every slot below tail. */
	const uint32_t tail = atomic_load_explicit(&queue->tail, memory_order_acquire);

	return queue->head - tail;
}

static inline bool work_queue_has_room(const struct work_queue *queue, uint32_t limit)
{
	return work_queue_slots_in_use(queue) < limit;
}

/* Fills the next slot, which counts as posted once it is committed. */
static inline struct slot *work_queue_prepare(struct work_queue *queue, enum operation operation, DAT_DTO_COOKIE cookie)
{
	struct slot *slot = &queue->slots[queue->head & queue->mask];

	slot->cookie = cookie;
	slot->queue = queue;
	slot->sequence = queue->head;
	slot->operation = operation;
	return slot;
}

/* Counts the slot that was prepared as posted. Under the queue's lock. */
static inline void work_queue_commit(struct work_queue *queue, enum operation operation, uint64_t length)
{
	struct tally *posted = &queue->stats->posted[operation_traits[operation].counted_as];

	queue->head++;
	posted->count++;
	posted->bytes += length;
}

/* Takes back the last commit, if the transport refuses the work. Its slot has its length and the earlier bytes. */
static inline void work_queue_withdraw(struct work_queue *queue, enum operation operation, uint32_t earlier_bytes)
{
	struct tally *posted = &queue->stats->posted[operation_traits[operation].counted_as];

	queue->head--;
	posted->count--;
	posted->bytes -= queue->slots[queue->head & queue->mask].length - earlier_bytes;
}

/* Under the EVD's lock. */
static inline void work_queue_set_done(struct work_queue *queue, uint32_t done)
{
	queue->done = done;
	queue->stats->done = done;
}

/* Counts a success, whose event has been described. Under the EVD's lock. */
static inline void work_queue_count(struct work_queue *queue, enum operation operation, enum immediate immediate,
				    const DAT_EVENT *event)
{
	const enum completion_kind kind = operation == OPERATION_RECEIVE_DATAGRAM ? COMPLETED_DATAGRAM
					  : immediate == IMMEDIATE_WITH_WRITE	  ? COMPLETED_WRITE_IMMEDIATE
					  : immediate == IMMEDIATE_WITH_SEND	  ? COMPLETED_SEND_IMMEDIATE
										  : COMPLETED_PLAIN;

	queue->stats->completed[kind].count++;
	if (operation != OPERATION_BIND)
		queue->stats->completed[kind].bytes += event->event_data.dto_completion_event_data.transfered_length;
}

static inline void work_queue_free_through(struct work_queue *queue, uint32_t sequence)
{
	/* Release pairs with work_queue_slots_in_use, after which a poster may fill these slots again. */
	atomic_store_explicit(&queue->tail, sequence + 1, memory_order_release);
}

static inline const struct operation_traits *slot_traits(const struct slot *slot)
{
	return &operation_traits[slot->operation];
}

static inline bool slot_is_suppressed(const struct slot *slot)
{
	return slot->operation != OPERATION_BIND && (slot->flags & DAT_COMPLETION_SUPPRESS_FLAG);
}

/* True if the core has already flushed the slot, and the device's own report comes too late. */
static inline bool slot_is_done(const struct slot *slot)
{
	return (int32_t)(slot->sequence - slot->queue->done) < 0;
}

OUT_OF_LINE void slot_describe_unusual(const struct slot *slot, const struct completion *completion, DAT_EVENT *event);

/* Fills all of the event but its EVD. It goes by what was posted: a device may leave a failure's opcode unset. */
static inline void slot_describe(const struct slot *slot, const struct completion *completion, DAT_EVENT *event)
{
	DAT_DTO_COMPLETION_EVENT_DATA *data = &event->event_data.dto_completion_event_data;
	const enum operation operation = slot->operation;
	const uint32_t length = operation == OPERATION_RECEIVE || operation == OPERATION_RECEIVE_DATAGRAM
					? completion->length
					: slot->length;

	event->event_number = DAT_DTO_COMPLETION_EVENT;
	data->ep_handle = slot->queue->ep_handle;
	data->user_cookie = slot->cookie;
	data->status = completion->status;
	data->transfered_length = completion->status == DAT_DTO_SUCCESS ? length : 0;
	data->operation = (DAT_DTOS)operation;
	data->rmr_context = 0;
	memset(event->event_extension_data, 0, sizeof(event->event_extension_data));
	if (unlikely(!operation_is_ordinary(operation) || completion->immediate != IMMEDIATE_NONE))
		slot_describe_unusual(slot, completion, event);
}
