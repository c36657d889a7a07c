/* The records of posted operations, and the rings that hold them. */
#pragma once

#include <string.h>

#include "soft/qp/cq.h"
#include "soft/wire/frame.h"

struct recv_wqe {
	struct cqe cqe;
	uint32_t room;
	uint32_t segment_count;
	DAT_LMR_TRIPLET segments[];
};

/* When a request is over. */
enum ending {
	ENDS_WHEN_DONE,	    /* at the responder */
	ENDS_WHEN_ANSWERED, /* with data or a result */
	ENDED,
};

struct send_wqe {
	struct cqe cqe; /* a status other than success is a local fault */
	struct frame frame;
	uint32_t number; /* once it has been sent */
	uint8_t ending;
	uint8_t segment_count; /* 0 if the bytes themselves stand in the segments' place */
	bool signalled;
	bool fenced;
	bool uses_get;		    /* a fragment of it was left for the peer to fetch */
	DAT_LMR_TRIPLET segments[]; /* an atomic's operands follow its one segment */
};

static inline struct operands wqe_operands(const struct send_wqe *atomic)
{
	struct operands operands;

	memcpy(&operands, &atomic->segments[1], sizeof(operands));
	return operands;
}

/* Records of one size. There is one more than can be in use, so that two equal positions mean an empty range. */
struct wqe_ring {
	uint8_t *first;
	uint8_t *end;
	size_t stride;
};

static inline struct cqe *wqe_after(const struct wqe_ring *wqes, const struct cqe *cqe)
{
	uint8_t *next = (uint8_t *)cqe + wqes->stride;

	return (struct cqe *)(next == wqes->end ? wqes->first : next);
}

static inline struct send_wqe *request_after(const struct wqe_ring *wqes, const struct send_wqe *request)
{
	return (struct send_wqe *)wqe_after(wqes, &request->cqe);
}

static inline struct recv_wqe *receive_after(const struct wqe_ring *wqes, const struct recv_wqe *receive)
{
	return (struct recv_wqe *)wqe_after(wqes, &receive->cqe);
}

static inline void receive_fill(struct recv_wqe *receive, struct slot *slot, const struct work *work)
{
	uint64_t room = 0;

	receive->cqe.srq_user = NULL;
	receive->cqe.completion = (struct completion){ .slot = slot };
	receive->segment_count = work->segment_count;
	for (uint32_t i = 0; i < work->segment_count; i++) {
		receive->segments[i] = work->segments[i];
		room += work->segments[i].segment_length;
	}
	receive->room = room < UINT32_MAX ? (uint32_t)room : UINT32_MAX;
}
