/* The half of a QP that checks the peer's requests and carries them out, strictly in order. */
#pragma once

#include "soft/memory/buffer.h"
#include "soft/memory/copy.h"
#include "soft/qp/wqe.h"

struct responder {
	/* The QP's own receives, unless it has an SRQ. */
	struct recv_wqe *unclaimed;
	struct recv_wqe *vacant;
	struct wqe_ring wqes;
	struct recv_wqe *claimed; /* by the message that is coming in */

	/* These two counts run freely. */
	uint32_t done;
	uint32_t credit;

	uint32_t window;
	uint32_t received_bytes;  /* of the present message */
	bool offers_in_place;	  /* see responder_offer */
	bool skipping;		  /* after a rewind, until the frame that resumes */
	struct buffer unexpected; /* frames and payloads that wait for a receive, or behind the reply */
	struct buffer packed;	  /* a fragment under a folded key, kept only while its reply waits for room */
	struct frame reply;	  /* what is left of the reply that is going out; of type 0 if there is none */

	struct list srq_link; /* while the QP waits for a receive. Under the SRQ's lock. */
};

static inline bool responder_is_behind(const struct responder *responder)
{
	return buffer_size(&responder->unexpected) || responder->reply.type;
}

/* Claims a receive, unless one is claimed already. False if there is none. */
bool responder_claim(struct qp *qp);
/* Completes the claimed receive, whose completion is filled in but for the status. */
void responder_complete(struct qp *qp, DAT_DTO_COMPLETION_STATUS status, bool solicited);

/* Offers a whole plain send to the core where it lies, if it is the next request. True if the core has taken it. */
bool responder_offer(const struct qp *qp, const uint8_t *bytes, uint32_t size);

bool responder_is_ready_for(struct qp *qp, const struct frame *request);
bool responder_locate(struct qp *qp, const struct frame *fragment, struct iov_list *iov);
void responder_handle(struct qp *qp, const struct frame *request, const uint8_t *bytes);
/* The pages do not allow what a request, or the reply to it, needs. The QP ends. */
COLD void responder_fail_access(struct qp *qp, const struct frame *frame);
/* Goes on with the reply, and then with the unexpected frames. */
void responder_catch_up(struct qp *qp);
/* Flushes the receives, and drops the requests that wait. */
void responder_flush(struct qp *qp);
