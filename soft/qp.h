/*
 * Queue pairs: a requester and a responder on a channel. Whoever holds a QP's lock may advance it: a poster, a
 * poller or the adapter's thread. Unless a comment says otherwise, everything that takes a QP needs that lock.
 */
#pragma once

#include "soft/requester.h"
#include "soft/responder.h"
#include "soft/ring.h"
#include "soft/stream.h"

enum path {
	PATH_NONE,
	PATH_RING,
	PATH_STREAM,
	PATH_DATAGRAMS,
};

enum qp_state {
	QP_UNCONNECTED,
	QP_OPEN,
	QP_ENDED,
};

/* What the core is to be told of a QP that has ended by itself. */
enum fate {
	FATE_DISCONNECTED,
	FATE_BROKEN,
	FATE_VIOLATED, /* by the peer, so that no completion shows it */
};

enum {
	BYTES_PER_EFFORT = 1024, /* a frame counts as one more */
	EFFORT_PER_TURN = 256,	 /* then other connections and the consumer get theirs */
};

enum care {
	BRISKLY,
	THOROUGHLY, /* also trade the acknowledgements that nobody is waiting for */
};

/* What the lease knows of a hot QP. Under the device's lock. */
struct visit {
	struct list link;
	uint64_t seen_at;
	uint64_t round_at;
	uint64_t busy_at;
	uint32_t traffic;
};

struct qp {
	struct lock lock;
	atomic_bool restless;		 /* it needs a look even when no cell has come. Read without the lock. */
	_Alignas(8) enum qp_state state; /* or the compiler may load the two above along with it */
	bool hot;			 /* changed under the device's lock too */
	enum path path;
	uint32_t scope;		/* its domain's number */
	uint32_t receive_scope; /* or its pool's */
	const struct key_table *keys;
	struct cq *request_cq;
	struct cq *receive_cq;
	struct pool *pool;
	/* Who holds the lock, which decides what memory may be touched with plain instructions. Neither: the library.
	 */
	struct cq *poller; /* a thread of the program that is polling this CQ */
	bool is_posting;
	struct ring ring;
	struct requester requester;
	struct responder responder;
	struct stream stream;

	struct device *device;
	struct ep *ep;
	struct work_queue *receiver;
	uint32_t number;
	int socket;    /* a connection's is its manager's */
	uint16_t port; /* of a datagram QP */
	uint32_t dropped_datagrams;
	uint32_t epoll_events;
	uint32_t effort;  /* of the present advance: frames, and bytes copied */
	bool has_yielded; /* it has left work for the next turn */
	bool requests_go_first;
	uint8_t sweeps_left; /* until its buffers are given back; 0 if it has none */
	enum fate fate;
	enum verdict verdict;
	struct task *on_end;
	bool is_key_user; /* it is on the device's list of those */
	struct qp *next_key_user;

	/* Under the device's lock. */
	struct qp *next_in_bucket;
	struct visit visit;
};

static inline bool qp_has_stream(const struct qp *qp)
{
	return qp->path != PATH_RING;
}

/* For a hot QP, without its lock. */
static inline bool qp_wants_a_look(struct qp *qp)
{
	return atomic_load_explicit(&qp->restless, memory_order_relaxed) || ring_has_cell(&qp->ring) ||
	       ring_has_ack(&qp->ring);
}

/* Whether a request or a reply has yet to go out. */
static inline bool qp_has_backlog(const struct qp *qp)
{
	return qp->requester.unsent != qp->requester.vacant || qp->responder.reply.type != 0;
}

/* Whether anything is held up until the peer has made room, or has done a request. */
static inline bool qp_awaits_peer(const struct qp *qp)
{
	return qp->requester.awaited || qp_has_backlog(qp);
}

/* True if this turn has done its share. The QP then gets another soon. */
static inline bool qp_yields(struct qp *qp)
{
	qp->has_yielded |= qp->effort >= EFFORT_PER_TURN;
	return qp->has_yielded;
}

/*
 * A region's pages may be gone. The fault of a plain copy is acceptable only as the program's own: in its own thread,
 * which runs its handler, and not at the word of a stranger. Every other copy goes through the kernel.
 */
static inline bool qp_may_touch_own_buffers(const struct qp *qp)
{
	return qp->poller || qp->is_posting;
}

/* The same for memory that is touched because the peer has asked, or has answered. */
static inline bool qp_may_touch_for_peer(const struct qp *qp)
{
	return qp->poller && qp->path == PATH_RING;
}

static inline bool qp_may_touch_payload(const struct qp *qp, const struct frame *outgoing)
{
	return frame_is_request(outgoing) ? qp_may_touch_own_buffers(qp) : qp_may_touch_for_peer(qp);
}

static inline void qp_note_buffer_use(struct qp *qp)
{
	if (unlikely(!qp->sweeps_left))
		worker_ask_for_sweep(qp->device);
	qp->sweeps_left = 2;
}

/* qp.c: life. Under the adapter's mutex, and without the QP's lock. */

/* Starts transfers: over the ring if one is given, which it takes over, else on the socket. False if it cannot. */
bool qp_attach(struct qp *qp, int socket, const struct ring *ring, struct task *on_end);
/* Ends them and lets go of the socket. What remains to be written to it stays in `stream.output`. */
void qp_detach(struct qp *qp);
/* Under the device's lock alone. True once it has no buffer left to give back. */
bool qp_sweep(struct qp *qp);

/* engine.c: transfers. */

/* Does a bounded amount of what can be done, and returns the effort. The poller is null outside the program's polls. */
uint32_t qp_advance(struct qp *qp, struct cq *poller, enum care care);
/* The same after a post, without a look at what has come in. */
void qp_push(struct qp *qp);
/* All or nothing. The parts make up the frame's payload. */
enum put_result qp_put(struct qp *qp, const struct frame *frame, const struct parts *parts);
/* As copy_to_parts, for what has come from the peer. False if the pages do not allow it. */
bool qp_copy_in(struct qp *qp, const struct parts *parts, const uint8_t *from, size_t body);
/* The same as copy_from_parts, for the payload of a frame that is going out. */
bool qp_copy_out(struct qp *qp, const struct frame *frame, uint8_t *to, const struct parts *parts);
/* The pages at which a piece was aimed do not take it. The QP ends. */
COLD void qp_fail_landing(struct qp *qp, const struct frame *piece);

/* A sound frame from the channel. Without bytes, the payload has been put where qp_aim said. */
void qp_take(struct qp *qp, const struct frame *frame, const uint8_t *bytes);
/* Whether a frame's data can land at once, piece by piece. */
bool qp_is_ready_for(struct qp *qp, const struct frame *frame);
/* Where such a piece belongs. If that is nowhere, the QP ends. */
bool qp_aim(struct qp *qp, const struct frame *piece, struct parts *parts);

/* Finds a stretch of a list of segments, which must be long enough. False if a key does not give the rights. */
bool qp_locate(const struct qp *qp, const DAT_LMR_TRIPLET *segments, uint32_t offset, uint32_t size, uint32_t rights,
	       struct parts *parts);
/* The same in the claimed receive. */
bool qp_locate_receive(const struct qp *qp, uint32_t offset, uint32_t size, struct parts *parts);

void qp_end(struct qp *qp, enum fate fate, enum verdict verdict);
/* The peer has broken the protocol. */
COLD void qp_reject(struct qp *qp, const char *fault);
/* All that the peer sent before it closed has been taken. */
void qp_hear_close(struct qp *qp, enum verdict verdict);
