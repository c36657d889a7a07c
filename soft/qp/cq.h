/* Completion queues. They link the QPs' own records, so they never overrun and need no memory. */
#pragma once

#include "soft/qp/device.h"

struct cell;

enum {
	MAX_POLLED_PER_CQ = 64,
	MAX_POLLED_STREAMS_PER_CQ = 2, /* each poll of a stream is a system call */
	POLLS_TO_FIRST_TICK = 32,
};

/* The start of each posted operation's record. The core posts over it only after it has been polled. */
struct cqe {
	struct cqe *next;
	struct qp *srq_user; /* of a shared receive: the QP that took it */
	struct completion completion;
};

struct cq {
	struct device *device;
	struct evd *evd;
	int fd;
	atomic_bool solicited_only;

	/* Under the EVD's lock. */
	struct cqe *ready;	/* oldest first */
	struct cqe **ready_end; /* during a poll */
	struct work_queue *receiver;
	const struct cell *reply_cell; /* only ever prefetched, so it may be stale */
	uint32_t turn;
	int32_t polls_to_tick;
	uint32_t work_done; /* since the last busy_poll_tick */
	bool is_idle;
	bool shares_processor; /* with a peer, which cannot answer until we yield */
	uint64_t ticked_at;
	uint64_t busy_at;

	/* Completions, newest first, that any thread may add to. The lowest bit says that the CQ is armed. */
	_Atomic uintptr_t pushed;

	/*
	 * Changed under the device's lock; those stores pair with a poller's acquire loads. A QP that has left the
	 * array stays valid until the EVD's lock has once been free.
	 */
	_Atomic uint32_t polled_count;
	struct qp *_Atomic polled[MAX_POLLED_PER_CQ];
	uint32_t polled_streams;
};

/* The poller is the CQ that this thread is polling, or null. */
void cq_push(struct cq *cq, const struct cq *poller, struct cqe *cqe, bool solicited);
/* The same on a thread that is polling no CQ. */
void cq_push_and_notify(struct cq *cq, struct cqe *cqe, bool solicited);

/* Under the device's lock. The CQ may be null. */
bool cq_has_polled_room(const struct cq *cq, const struct qp *qp);
void cq_add_polled(struct cq *cq, struct qp *qp);
void cq_remove_polled(struct cq *cq, const struct qp *qp);
