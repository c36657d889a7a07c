/* The half of a QP that sends requests and completes them, in posting order. */
#pragma once

#include "soft/memory/copy.h"
#include "soft/qp/wqe.h"

struct requester {
	/* Those from `oldest` have been sent and have not ended; those from `unsent` wait for their turn. */
	struct send_wqe *oldest;
	struct send_wqe *unsent;
	struct send_wqe *vacant;
	struct wqe_ring wqes;
	uint32_t max_inline;
	uint32_t window;

	/* These four counts run freely. */
	uint32_t numbered; /* requests sent */
	uint32_t done;	   /* requests known to be done */
	uint32_t spent;	   /* bytes of the window */
	uint32_t credit;   /* bytes of the window known to be given back */

	uint32_t sent_bytes;	 /* of `unsent` */
	uint32_t direct_bytes;	 /* of `unsent`, that have been done without the peer */
	uint32_t received_bytes; /* of `oldest`, a read */
	uint32_t awaited;	 /* signalled requests that have not ended */
	uint32_t unanswered;	 /* reads and atomics that have been sent */
	uint32_t gets;		 /* requests that the peer may still ask to have sent again, with all behind them */
	bool has_unasked;	 /* on TCP: the last request that was sent will bring no acknowledgement */
	bool resumes;		 /* the next frame is the first after a rewind */
};

static inline bool requester_has_window(const struct requester *requester, uint32_t cost)
{
	return requester->spent + cost - requester->credit <= requester->window;
}

/* transmit.c: sends what is waiting, as far as the channel takes it. */
void requester_transmit(struct qp *qp);

/* Finds a fragment's bytes in our own memory. False if a key does not give the rights. */
bool requester_locate_own(const struct qp *qp, const struct send_wqe *request, const struct frame *fragment,
			  struct iov_list *iov);

/* direct.c: requests that need nothing of the peer. */

enum direct {
	DIRECT_NONE, /* it must go through the channel, from its start */
	DIRECT_DONE,
	DIRECT_LATER, /* it is under way, or waits for the requests before it */
};

/* Does the next fragment of `unsent`, none of which has gone through the channel. */
enum direct requester_go_directly(struct qp *qp, struct send_wqe *request);
/* Whether the peer has done every request that was sent, and we have all the replies. */
bool requester_all_is_done(struct qp *qp);

/* requester.c: replies and completions. */

/* Sends what it can, and completes what has ended. */
void requester_progress(struct qp *qp);
void requester_retire(struct qp *qp);
/* Takes the peer's count of requests done. False, and the QP ends, if that count is impossible. */
bool requester_handle_done(struct qp *qp, uint32_t done);
bool requester_locate(struct qp *qp, const struct frame *data, struct iov_list *iov);
void requester_handle(struct qp *qp, const struct frame *reply, const uint8_t *bytes);
/* Completes a request that was over within its post, and had none before it. */
void requester_complete_at_once(struct qp *qp, struct slot *slot, DAT_COMPLETION_FLAGS flags,
				DAT_DTO_COMPLETION_STATUS status);
/* Fails the oldest request, if there is one. The QP ends. */
void requester_fail_oldest(struct qp *qp, DAT_DTO_COMPLETION_STATUS status);
/* Fails the first request that the peer has not done, unless it has completed already. */
void requester_fail_undone(struct qp *qp, DAT_DTO_COMPLETION_STATUS status);
/* Fails `unsent` with its own status, where the outcome of the requests before it cannot be learnt. The QP ends. */
void requester_fail_unsent(struct qp *qp);
/* Completes all that is left, once the QP has ended. */
void requester_flush(struct qp *qp);
