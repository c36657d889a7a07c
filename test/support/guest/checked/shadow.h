/* What the checking layer knows of each verbs object. One lock guards it all, and is never held in a system call. */
#pragma once

#include <errno.h>
#include <sys/queue.h>

#include "test/support/guest/checked/breach.h"
#include "test/support/guest/checked/checked.h"
#include "test/support/guest/real_verbs.h"

/* The real device sees this and a sequence number as a request's id, since the caller's ids need not differ. */
#define REQUEST_MARK (UINT64_C(0xfa4e) << 48)

/* The first member of each kind. A QP is found by its context and number, and a region by its domain and key. */
struct shadow {
	const void *owner;
	uint32_t number;
	const struct profile *profile;
};

struct shadow_context {
	struct shadow shadow;
	struct ibv_device_attr attr; /* as presented */
	struct ibv_cq *placeholder;
};

struct shadow_completion {
	TAILQ_ENTRY(shadow_completion) link;
	struct ibv_wc wc;
	struct shadow_qp *qp; /* null once that is reset or destroyed */
	bool is_request;
	uint32_t sequence;
};

struct shadow_cq {
	struct shadow shadow;
	struct ibv_cq *verbs;
	int real_length;
	TAILQ_HEAD(, shadow_completion) completions; /* taken from the real CQ, and not yet polled */
	int count;
	bool has_overrun;
};

struct shadow_srq {
	struct shadow shadow;
	uint32_t depth, segments;
	uint32_t receives;
	uint32_t may_have_lost; /* the guest's devices can lose one receive with each QP */
};

struct shadow_qp {
	struct shadow shadow;
	struct ibv_qp_cap cap;
	struct shadow_cq *send_cq, *receive_cq;
	struct shadow_srq *srq;
	enum ibv_qp_state state; /* the last one asked for */
	bool refuses_init;
	uint32_t receives;
	/* Sequence numbers of requests: the next, and the first that is not completed, not polled, and not given up. */
	uint32_t posted, completed, polled, wanted;
	uint64_t ids[]; /* by sequence number */
};

void lock_shadows(void);
void unlock_shadows(void);
/* With the lock. Null if there is none. */
struct shadow *find_shadow(const void *owner, uint32_t number);

/* These take the lock. */
struct shadow *shadow_of(const void *owner, uint32_t number);
struct shadow *add_shadow(struct shadow key, size_t size);
void free_shadow(struct shadow *shadow);

static inline const struct shadow_context *context_of(const struct ibv_context *context)
{
	return (struct shadow_context *)shadow_of(context, 0);
}

static inline struct shadow_cq *cq_of(const struct ibv_cq *cq)
{
	return (struct shadow_cq *)shadow_of(cq, 0);
}

static inline struct shadow_srq *srq_of(const struct ibv_srq *srq)
{
	return (struct shadow_srq *)shadow_of(srq, 0);
}

static inline struct shadow_qp *qp_of(const struct ibv_qp *qp)
{
	return (struct shadow_qp *)shadow_of(qp->context, qp->qp_num);
}

static inline uint64_t *id_of(struct shadow_qp *qp, uint32_t sequence)
{
	return &qp->ids[sequence % qp->cap.max_send_wr];
}

static inline void *refuse(int error)
{
	errno = error;
	return NULL;
}

/* On iWARP the kernel changes it unasked. */
enum ibv_qp_state real_state(struct ibv_qp *qp);

/* These take the lock. The first is a library's own flush; the second follows a reset or the QP's destruction. */
void flush_requests(struct shadow_qp *qp);
void forget_work(struct shadow_qp *qp);
