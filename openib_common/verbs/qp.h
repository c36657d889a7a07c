/* Queue pairs. A connected one is made in the INIT state, and a connection manager takes it on from there. */
#pragma once

#include "dapl/util/qp_table.h"
#include "openib_common/verbs/deferred.h"

/* The Q_Key that DAPL 2.1.10 gives every datagram QP. */
enum {
	DATAGRAM_QKEY = 0x78654321
};

struct transport_srq {
	struct ibv_srq *verbs;
	struct device *device;
	uint32_t depth;
};

/* A work queue's share of a CQ. */
struct cq_use {
	struct cq_part *part; /* null if the queue is not used */
	uint32_t slots;
};

/* The completion flags that matter to a post are among the lowest four bits. */
enum {
	FLAG_COMBINATIONS = 16
};

struct qp {
	/*
	 * These work requests are built once, and each is used under its queue's lock. The first two are for one
	 * segment, so their opcodes and counts are never stored again.
	 */
	struct ibv_send_wr send;
	struct ibv_send_wr write;
	struct ibv_send_wr request;
	struct ibv_recv_wr receive;
	/* Never read. Keeping them here spares each post a stack frame. */
	struct ibv_send_wr *refused_request;
	struct ibv_recv_wr *refused_receive;
	/* For work that fits inline. It is the same in every QP, but here a post need not load its address. */
	uint8_t send_flags[FLAG_COMBINATIONS];

	struct ibv_qp *verbs;
	/* The driver's own functions, which saves each post a load. */
	int (*post_send)(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused);
	int (*post_recv)(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused);
	uint64_t max_inline; /* as wide as the length that it is compared with */
	struct device *device;
	struct ep *ep; /* null once it is orphaned */
	struct cq_use requests_use;
	struct cq_use receives_use;
	/* Set by the connection manager, on iWARP. */
	bool is_established;
	/* The kernel holds the QP for an unanswered request, and destroying it would wait for the answer. */
	bool is_held;
	struct deferred_object as_orphan;
	struct list windows; /* the type 2 windows that this QP has bound */
	/* Of a QP that takes its receives from an SRQ. */
	struct cq *receive_cq;
	struct work_queue *receiver;
	struct qp_link receiver_link;
	bool has_left_srq;
	uint64_t stopped_at;
	bool has_reported_failure;
	struct ibv_ah *own_port;	   /* where a datagram QP's drain requests go; made when first needed */
	struct siw_requests *siw_requests; /* null on other devices, and if it has no request queue */
};

/* Ends `is_held`. If the core has destroyed the QP meanwhile, it goes now. */
void qp_release(struct qp *qp);
/* Takes a datagram QP from RESET to RTS. On failure errno is set. */
bool datagram_qp_start(struct ibv_qp *qp, uint8_t port, uint16_t pkey_index);
/* Fills in what every post of the QP has in common. */
void qp_prepare_posts(struct qp *qp);
/* The code for what a verbs post returns. */
DAT_RETURN post_outcome(int error);
/* post_iwarp.c */
int post_request_on_iwarp(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused);
int post_receive_on_iwarp(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused);
int post_on_siw(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused);
/* window.c */
DAT_RETURN window_post_bind(struct qp *qp, struct slot *slot, const struct work *work, unsigned int send_flags);
/* Unbinds the QP's windows, since some devices do not destroy a QP that has any. */
void windows_release(struct qp *qp);
