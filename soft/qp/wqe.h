/* The records of posted operations, and the rings that hold them. */
#pragma once

#include "soft/qp/cq.h"
#include "soft/wire/frame.h"

struct receive {
	struct report report;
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

struct request {
	struct report report; /* a status other than success is a local fault */
	struct frame frame;
	uint32_t number; /* once it has been sent */
	uint8_t ending;
	uint8_t segment_count; /* 0 if the bytes themselves stand in the segments' place */
	bool signalled;
	bool fenced;
	bool is_pulled;		    /* a piece of it was left for the peer to fetch */
	DAT_LMR_TRIPLET segments[]; /* an atomic's operands follow its one segment */
};

/* Records of one size. There is one more than can be in use, so that two equal places mean none in between. */
struct records {
	uint8_t *first;
	uint8_t *end;
	size_t stride;
};

static inline struct report *record_after(const struct records *records, const struct report *report)
{
	uint8_t *next = (uint8_t *)report + records->stride;

	return (struct report *)(next == records->end ? records->first : next);
}

static inline struct request *request_after(const struct records *records, const struct request *request)
{
	return (struct request *)record_after(records, &request->report);
}

static inline struct receive *receive_after(const struct records *records, const struct receive *receive)
{
	return (struct receive *)record_after(records, &receive->report);
}

static inline void receive_fill(struct receive *receive, struct slot *slot, const struct work *work)
{
	uint64_t room = 0;

	receive->report.borrower = NULL;
	receive->report.completion = (struct completion){ .slot = slot };
	receive->segment_count = work->segment_count;
	for (uint32_t i = 0; i < work->segment_count; i++) {
		receive->segments[i] = work->segments[i];
		room += work->segments[i].segment_length;
	}
	receive->room = room < UINT32_MAX ? (uint32_t)room : UINT32_MAX;
}
