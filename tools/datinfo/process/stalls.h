/* Finding what an adapter waits for, and saying it in words. */
#pragma once

#include "tools/datinfo/process/snapshot.h"

/* In the order in which they are shown: this program's own doing first. */
enum cause {
	CAUSE_NO_OWN_RECEIVE,
	CAUSE_TAG_MISMATCH,
	CAUSE_REQUEST_UNANSWERED,
	CAUSE_UNDEQUEUED,
	CAUSE_CONTEXT_FULL,
	CAUSE_NO_PEER_RECEIVE,
	CAUSE_SEND_UNANSWERED,
	CAUSE_PEER_SILENT,
	CAUSE_LANES_PENDING,
	CAUSE_CONNECT_PENDING,
	CAUSE_ACCEPT_PENDING,
	CAUSE_TCP_FALLBACK,
	CAUSES
};

struct cause_words {
	const char *name;
	const char *object; /* its kind, as JSON names it */
	const char *remedy;
};

extern const struct cause_words cause_words[CAUSES];

struct finding {
	enum cause cause;
	uint32_t number; /* of its object */
	uint64_t age;
	union {
		const struct endpoint *endpoint;
		const struct evd *evd;
		const struct connection_request *request;
		const struct tagq *tagq;
		const struct sep *sep;
		const struct stx *stx;
	};
};

/* By cause, and then the oldest first. They point into the adapter, and the caller frees `all`. */
struct findings {
	struct finding *all;
	size_t count;
	size_t counts[CAUSES];
};

struct findings find_stalls(const struct adapter *adapter);

struct sentence {
	char text[1024];
};

struct sentence describe_stall(const struct finding *finding);
