/*
 * Queue pairs: a requester and a responder on a channel. Whoever holds a QP's lock may make progress on it: a poster, a
 * poller or the adapter's thread. Unless a comment says otherwise, everything that takes a QP needs that lock.
 */
#pragma once

#include "soft/channel.h"
#include "soft/qp/requester.h"
#include "soft/qp/responder.h"

/* What the core is to be told of a QP that has ended by itself. */
enum end_reason {
	ENDED_BY_PEER,
	ENDED_BY_FAILURE,
	ENDED_BY_VIOLATION, /* by the peer, so that no completion shows it */
};

enum progress_flags {
	LAZY_ACKS,
	FLUSH_ACKS, /* also trade the acknowledgements that nobody is waiting for */
};

/* What busy polling knows of a polled QP. Under the device's lock. */
struct poll_state {
	struct list link;
	uint64_t seen_at;
	uint64_t round_at;
	uint64_t busy_at;
	uint32_t traffic;
};

struct qp {
	struct lock lock;
	atomic_bool needs_progress; /* even when no cell has come. Read without the lock. */
	_Alignas(8) uint32_t scope; /* its domain's number. Aligned, or the compiler may load the two above with it. */
	uint32_t receive_scope;	    /* the same, or that of its SRQ's domain */
	const struct key_table *keys;
	struct cq *request_cq;
	struct cq *receive_cq;
	struct transport_srq *transport_srq;
	struct cq *poller; /* the CQ that the holder of the lock is polling, or null */
	struct requester requester;
	struct responder responder;
	struct channel channel;

	struct device *device;
	struct ep *ep;
	struct work_queue *receiver;
	uint32_t number;
	uint32_t epoll_events;
	bool has_yielded; /* it has left work for the next turn */
	bool requests_go_first;
	enum end_reason end_reason;
	enum syndrome syndrome;
	struct task *on_end;
	bool is_key_user; /* it is on the device's list `key_users` */
	struct qp *next_key_user;
	struct key_set noted_keys; /* to shared regions, which the peer has lately used through the channel */
	struct task offer_segments;

	/* Under the device's lock. */
	struct qp_link link;
	struct poll_state poll_state;
};

static inline struct qp *qp_of(const struct channel *channel)
{
	return container_of(channel, struct qp, channel);
}

/* Whether a polled QP may have work. It does not need the QP's lock. */
static inline bool qp_may_have_work(struct qp *qp)
{
	return atomic_load_explicit(&qp->needs_progress, memory_order_relaxed) || ring_has_cell(&qp->channel.ring) ||
	       ring_has_ack(&qp->channel.ring);
}

/* Whether a request or a reply has yet to go out. */
static inline bool qp_has_backlog(const struct qp *qp)
{
	return qp->requester.unsent != qp->requester.vacant || qp->responder.reply.type != 0;
}

static inline struct awaited qp_awaited(const struct qp *qp)
{
	return (struct awaited){ .ack = qp->requester.awaited != 0, .room = qp_has_backlog(qp) };
}

static inline struct ack qp_ack(const struct qp *qp)
{
	return (struct ack){ .done = qp->responder.done, .credit = qp->responder.credit };
}

/* True if this turn has done its share. The QP then gets another soon. */
static inline bool qp_yields(struct qp *qp)
{
	qp->has_yielded |= qp->channel.work_done >= WORK_PER_TURN;
	return qp->has_yielded;
}

/* qp.c: attaching and detaching. Under the adapter's mutex, and without the QP's lock. */

/* Starts transfers: over the ring if one is given, which it takes over, else on the socket. False if it cannot. */
bool qp_attach(struct qp *qp, int socket, const struct ring *ring, struct task *on_end);
/* Ends transfers and lets go of the socket. What remains to be written to it stays in `stream.output`. */
void qp_detach(struct qp *qp);
/* Gives back idle buffers, under the device's lock alone. True once the QP has none left. */
bool qp_sweep(struct qp *qp);

/* engine.c: transfers. */

/* Does a bounded amount of work, and returns how much. The poller is null outside the program's polls. */
uint32_t qp_progress(struct qp *qp, struct cq *poller, enum progress_flags flags);
/* Sends what it can after a post, and does not read what has come in. */
void qp_push(struct qp *qp);
/* Puts the whole frame or nothing. `iov` is its payload. */
enum put_result qp_put(struct qp *qp, const struct frame *frame, const struct iov_list *iov);
/* Ends a turn: sends the acknowledgements that are due, and schedules another turn if there is more to do. */
void qp_acknowledge(struct qp *qp, bool at_once);

/* Finds a stretch of a list of segments, which must be long enough. False if a key does not give the rights. */
bool qp_locate(const struct qp *qp, const DAT_LMR_TRIPLET *segments, uint32_t offset, uint32_t size, uint32_t rights,
	       struct iov_list *iov);
/* The same in the claimed receive. */
bool qp_locate_receive(const struct qp *qp, uint32_t offset, uint32_t size, struct iov_list *iov);

void qp_end(struct qp *qp, enum end_reason end_reason, enum syndrome syndrome);
