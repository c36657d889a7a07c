/* Shared receive queues. Their slots become free in any order, so they are kept on a list. */
#pragma once

#include "dapl/event/work_queue.h"
#include "dapl/object/object.h"
#include "dapl/util/event_loop.h"

/* The transport's record of the receive follows it. */
struct shared_slot {
	struct slot slot;
	struct srq *owner; /* null unless it is posted */
	union {
		uint64_t serial; /* in the order of posting */
		struct shared_slot *next;
	};
};

/* Slots are added in blocks and never move, since the device knows them by address. */
struct slot_block {
	struct slot_block *next;
	uint32_t count;
	_Alignas(struct shared_slot) uint8_t slots[];
};

/* An EVD on which the SRQ's receives complete. Its CQ has room for them once, however many endpoints use it. */
struct srq_evd {
	struct list link;
	struct evd *evd;
	uint32_t endpoints;
};

/* What is known of receives that the device may have lost. See srq_loss.c. */
struct srq_loss {
	uint64_t taken_below;	/* the device has taken every receive with a lower serial */
	uint64_t suspect_below; /* receives with a lower serial were posted when a connection last ended */
	uint64_t oldest_gap;	/* the least serial that was taken and not completed, at the last check */
	uint32_t suspects;	/* how many receives below `suspect_below` are still posted */
	uint32_t most_lost;	/* how many of the suspects can be lost */
	struct task check;
};

struct srq {
	struct object object;
	struct pz *pz;
	struct transport_srq *transport_srq;
	uint32_t max_segments;
	size_t slot_size; /* the transport's record included */

	/* Under the adapter's mutex. */
	uint32_t users;
	uint32_t low_watermark;
	bool watches_low;
	uint32_t capacity;
	struct slot_block *blocks;
	struct list evds;
	struct list receivers; /* the receive queues of its endpoints */

	/* Under the handle's lock, which follows an EVD's in the order of locks. */
	uint32_t depth;
	uint32_t available;   /* posted, and not polled */
	uint32_t outstanding; /* posted, and not dequeued */
	uint64_t posted;
	struct shared_slot *spare;
	struct srq_loss loss;
};

static inline struct srq *srq_of(DAT_HANDLE checked)
{
	return (struct srq *)object_of(checked);
}

static inline struct srq *srq_find(const struct ia *ia, DAT_HANDLE value)
{
	return (struct srq *)object_find(ia, value, OBJECT_SRQ);
}

static inline struct shared_slot *srq_slot(const struct srq *srq, struct slot_block *block, uint32_t index)
{
	return (struct shared_slot *)(block->slots + index * srq->slot_size);
}

static inline struct lock *srq_lock(const struct srq *srq)
{
	return &srq->object.handle->lock;
}

/*
 * These two may be called under an EVD's lock. The first frees a slot that `receiver`, which may be null, has
 * completed.
 */
struct srq *srq_recycle(struct slot *slot, struct work_queue *receiver);
void srq_note_dequeue(struct handle *srq_handle, uint32_t generation);

/* The rest need the adapter's mutex. */
bool srq_add_slots(struct srq *srq, uint32_t capacity);
/* Notes that an endpoint's receives will complete on that EVD. False if memory runs out. */
bool srq_add_evd_user(struct srq *srq, struct evd *evd);
void srq_remove_evd_user(struct srq *srq, struct evd *evd);
/* Polls the SRQ's EVDs, since its counts change only when completions are polled. */
void srq_poll_evds(const struct srq *srq);

/* srq_loss.c */

void srq_loss_init(struct srq *srq);
/* Call the first when an endpoint has a new QP, and the second when its connection has ended and drained. */
void srq_note_start(struct srq *srq, struct work_queue *receiver);
void srq_note_end(struct srq *srq);
/* Under the SRQ's lock. The receiver may be null. */
void srq_note_completion(struct srq *srq, uint64_t serial, struct work_queue *receiver);
/* How many receives a device that may lose them has taken and not completed. Under the SRQ's lock. */
uint32_t srq_count_gaps(const struct srq *srq);
