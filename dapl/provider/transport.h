/*
 * The contract with a transport, which moves data. Each provider library links the core with one implementation.
 * Control calls are made with the adapter's mutex held. Posts on one queue are made under one lock, and all calls on a
 * live CQ under its EVD's lock; those must not take the mutex, and may make only the last report of this file.
 */
#pragma once

#include <dat2/dat_ib_extensions.h>
#include <stdbool.h>
#include <stdint.h>

#include "dapl/provider/operation.h"

/* The transport's own. */
struct device;
struct domain;
struct region;
struct segment;
struct window;
struct cq;
struct qp;
struct transport_srq;

/* The core's own. */
struct ia;
struct evd;
struct ep;
struct srq;
struct slot;
struct work_queue;
struct event_loop;
struct layout;

/* The device comes from cm_open_device. A query-only open closes it without starting it. */
DAT_RETURN transport_start(struct device *device, struct ia *ia, struct event_loop *loop);
void transport_close(struct device *device);

/* One of the link's or the device's counters, from DCNT_IA_LNK_ERR_RCV on. 0 if the port has no such counter. */
uint64_t transport_read_counter(const struct device *device, DAT_IA_COUNTERS counter);

DAT_RETURN transport_domain_create(struct device *device, struct domain **domain);
void transport_domain_destroy(struct domain *domain);

struct region_keys {
	DAT_LMR_CONTEXT local;
	DAT_RMR_CONTEXT remote;
};

/* Local read is always allowed. These two are slow, and may be called without the adapter's mutex. */
DAT_RETURN transport_register(struct domain *domain, void *address, size_t length, DAT_MEM_PRIV_FLAGS rights,
			      struct region **region, struct region_keys *keys);
/* False, and nothing changes, while the device still has a window bound to the region. */
bool transport_deregister(struct region *region);

/* Makes whole pages that peers can map. Null, with the address as it was, if the transport has none or cannot. */
struct segment *transport_segment_create(struct device *device, size_t length, uint8_t **address);
/* No region lies in it any more. */
void transport_segment_destroy(struct segment *segment);
/* Lets peers use a region that lies in the segment through their mappings, if it can. */
void transport_share(struct segment *segment, struct region *region);
/*
 * Ends that, and does nothing to any other region. False, and nothing changes, if a peer is still copying into the
 * region after a short wait. It may be called without the adapter's mutex.
 */
bool transport_unshare(struct region *region);

/*
 * Makes a region whose range from 0 stands for a layout's bytes. The layout lies in other regions, and outlives this
 * one. transport_deregister frees it, after which no peer uses the key.
 */
DAT_RETURN transport_fold(struct domain *domain, const struct layout *layout, DAT_MEM_PRIV_FLAGS rights,
			  struct region **region, DAT_RMR_CONTEXT *key);

/* A window for a connection serves only the peer of the QP that binds it, and that peer can invalidate it. */
DAT_RETURN transport_window_create(struct domain *domain, bool for_connection, struct window **window);
/* Ends the window's binding at once, whether or not the device has carried out the binds so far. */
void transport_window_unbind(struct window *window);
void transport_window_destroy(struct window *window);

/* A binding replaces the window's last one. With no length, the window is unbound. */
struct binding {
	DAT_RMR_HANDLE owner;
	struct window *window;
	struct region *region;
	uint64_t address;
	uint32_t length;
	DAT_MEM_PRIV_FLAGS rights;
	bool replaces_another; /* the last binding is live, as far as we know */
	bool takes_two_slots;
	DAT_RMR_CONTEXT key; /* set by the post */
};

/* Completion queues */

enum immediate {
	IMMEDIATE_NONE,
	IMMEDIATE_WITH_WRITE,
	IMMEDIATE_WITH_SEND,
	IMMEDIATE_INVALIDATED, /* the data is the key that the send has invalidated */
};

/* Each queue completes in posting order. A suppressed request gives a completion only if it fails. */
struct completion {
	struct slot *slot; /* as posted */
	DAT_DTO_COMPLETION_STATUS status;
	/* Only for a receive that succeeded: */
	uint32_t length;
	enum immediate immediate;
	uint32_t immediate_data;
};

DAT_RETURN transport_cq_create(struct device *device, struct evd *evd, uint32_t length, struct cq **cq);
void transport_cq_destroy(struct cq *cq);
/* Call when queues have left the CQ, or the slots that its queues share have changed. Drain it first. */
void transport_cq_refit(struct cq *cq, uint64_t shared_slots);
/* Call before a QP is made whose queues have that many slots on the CQ, so that the CQ can never overrun. */
DAT_RETURN transport_cq_make_room(struct cq *cq, uint32_t slots);
/* Polls on a thread of the consumer's. A transport in software makes progress there. */
bool transport_cq_poll(struct cq *cq, struct completion *completion);
/* Only that progress. */
void transport_cq_progress(struct cq *cq);
/* Polls on any other thread, and so takes only what has completed already. */
bool transport_cq_take(struct cq *cq, struct completion *completion);
/* The queue whose shared receive the last poll found. Null if its QP is gone. */
struct work_queue *transport_cq_receiver(struct cq *cq);
/* After a poll that found nothing: whether the poller should yield its processor. */
bool transport_cq_is_idle(struct cq *cq);
/* Sets whether only failures and solicited receives notify. That can be turned on only while no QP uses the CQ. */
bool transport_cq_set_solicited(struct cq *cq, bool solicited_only);
/* A CQ is made armed: its next completion makes this descriptor readable, and disarms it. */
int transport_cq_fd(const struct cq *cq);
/*
 * If the descriptor is readable, clears it, arms the CQ again and returns true. Poll afterwards: completions
 * that came while it was disarmed give no notification.
 */
bool transport_cq_rearm(struct cq *cq);
/* A thread is about to sleep until something completes. It may hold an EVD's lock. */
void transport_expect_no_polls(struct device *device);

/* Queue pairs */

/*
 * Beyond its depth, a request queue has room for a drain request, a keep-alive, and the first step of a window's
 * rebind.
 */
enum {
	HIDDEN_REQUESTS = 3
};

struct queue_attr {
	struct cq *cq; /* null if the queue is not used */
	uint32_t depth;
	uint32_t max_segments;
	uint32_t spare;	   /* more places in the device's queue, for reads that it must split */
	bool shares_slots; /* so the CQ has room for all but its hidden requests already */
};

/* The room that the queue needs on its CQ. */
static inline uint32_t queue_cq_slots(const struct queue_attr *queue)
{
	return (queue->shares_slots ? HIDDEN_REQUESTS : queue->depth) + queue->spare;
}

struct qp_init_attr {
	struct domain *domain;
	bool datagrams;
	struct queue_attr requests;
	struct queue_attr receives;
	struct transport_srq *transport_srq; /* if there is one, `receives` has only a CQ */
	struct work_queue *receiver;	     /* what transport_cq_receiver gives for this QP */
	bool takes_in_place;		     /* its messages may go to evd_report_message */
};

/* One operation to post. Nothing that it points to is used after the call. */
struct work {
	enum operation operation;
	DAT_COMPLETION_FLAGS flags;
	const DAT_LMR_TRIPLET *segments;
	uint32_t segment_count;
	const DAT_RMR_TRIPLET *remote; /* not read for a send or a receive, or if there are no segments */
	uint64_t operand;	       /* immediate data, a key to invalidate, an addend, or a value to compare with */
	uint64_t swap;
	const DAT_IB_ADDR_HANDLE *destination; /* of a datagram */
	struct binding *binding;
};

static inline uint64_t work_length(const struct work *work)
{
	uint64_t length = 0;

	for (uint32_t i = 0; i < work->segment_count; i++)
		length += work->segments[i].segment_length;
	return length;
}

/* A new QP takes receives at once, and datagrams too; other requests once the manager has connected it. */
DAT_RETURN transport_qp_create(struct device *device, struct ep *ep, const struct qp_init_attr *init_attr,
			       struct qp **qp);
/* Once this returns, the QP adds nothing more to its CQs. A quiet QP has stopped and completed all its work. */
void transport_qp_destroy(struct qp *qp, bool is_quiet);
/*
 * Ends all transfers for good, given how many operations have not yet completed. True if each of those that
 * has not succeeded will now complete as flushed; false leaves them to the core.
 */
bool transport_qp_stop(struct qp *qp, uint32_t requests_left, uint32_t receives_left);
enum peer_state {
	PEER_UNKNOWN,
	PEER_ANSWERS, /* the peer has taken all that we have sent */
	PEER_SILENT,
};

struct qp_report {
	enum peer_state peer;
	bool lacks_receive; /* a message of the peer's is known to wait for one */
};

/* What the transport can tell of a connected QP that may have stalled. The peer's state is found only if asked for. */
struct qp_report transport_qp_report(struct qp *qp, bool asks_of_peer);
/* Whether the peer is known to be storing a write's last bytes, which its program may see before the write is done. */
bool transport_qp_peer_is_storing(struct qp *qp);
/* After a failed completion: whether the device has stopped the QP, and so has told the peer of the failure. */
bool transport_qp_has_failed(const struct qp *qp);
/* After a stop that returned true: whether the QP has completed every receive that it took from its SRQ. */
bool transport_qp_has_stopped(const struct qp *qp);
/*
 * May come before the stop, where only the peer can say which requests have succeeded. If it returns true, transfers
 * have ended, the receives are flushed, and the manager will report the connection's end when the peer has answered.
 */
bool transport_qp_half_close(struct qp *qp);
/*
 * The core never posts more than the QP's attributes allow. `length` is the sum of the segments. A read with more
 * segments than the adapter's limit is split into several requests, and each that fails gives a completion.
 */
DAT_RETURN transport_post_request(struct qp *qp, struct slot *slot, const struct work *work, uint64_t length);
/*
 * Posts a request that does nothing, and whose completion shows that all before it has finished. A keep-alive must also
 * reach the peer.
 */
DAT_RETURN transport_post_drain(struct qp *qp, struct slot *slot, bool is_keepalive);
DAT_RETURN transport_post_receive(struct qp *qp, struct slot *slot, const struct work *work);

/* Shared receive queues. A stopped QP completes the receives that it has begun to fill. */

DAT_RETURN transport_srq_create(struct domain *domain, struct srq *srq, uint32_t depth, uint32_t max_segments,
				struct transport_srq **transport_srq);
void transport_srq_destroy(struct transport_srq *transport_srq);
/* Makes the SRQ at least that deep. On failure nothing changes. */
DAT_RETURN transport_srq_grow(struct transport_srq *transport_srq, uint32_t depth);
/* Asks for one report when fewer receives than this are left. */
DAT_RETURN transport_srq_set_limit(struct transport_srq *transport_srq, uint32_t limit);
/* The size of the transport's own record of each receive. The core keeps the record beside the slot. */
size_t transport_srq_wqe_size(uint32_t max_segments);
/* The record is the transport's until the receive's completion has been polled. */
DAT_RETURN transport_srq_post(struct transport_srq *transport_srq, struct slot *slot, void *record,
			      const struct work *work);

/* Destroys the `ah` of a datagram peer's address, which the connection manager has made. */
void transport_address_destroy(struct ibv_ah *address);

/* Reports to the core, from a handler of the event loop. */

void ia_report_failure(struct ia *ia, DAT_IA_ASYNC_ERROR_REASON reason);
/* The port is up again. */
void ia_report_recovery(struct ia *ia);
void evd_report_overrun(struct evd *evd);
void ep_report_failure(struct ep *ep);
void srq_report_low(struct srq *srq);

/* From a control call: has the core poll the EVD's CQ until it is empty. All earlier polls have then ended. */
void evd_report_completions(struct evd *evd);

/*
 * From a consumer's poll of the receives' own CQ, under any lock of the transport's: offers a whole message where it
 * lies. The slot is the receive that it would fill. If the core takes the message, that receive stays posted.
 */
bool evd_report_message(const struct slot *slot, const uint8_t *bytes, uint32_t size);
