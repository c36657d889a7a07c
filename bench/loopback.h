/* An adapter whose endpoints connect to each other. It uses the public API alone, so it runs on DAPL 2.1.10 too. */
#pragma once

#include "bench/measure.h"

#include <dat2/udat.h>

#define MUST(call) require((call) == DAT_SUCCESS, #call)

struct loopback {
	DAT_IA_HANDLE ia;
	DAT_IA_ATTR attr;
	DAT_PZ_HANDLE pz;
	DAT_EVD_HANDLE requests;
};

struct end {
	DAT_EP_HANDLE ep;
	DAT_EVD_HANDLE completions;
	DAT_EVD_HANDLE connections;
};

void open_adapter(struct loopback *loopback, char *provider);
/* The same, and then it listens on the qualifier that connect_ends uses. */
void open_loopback(struct loopback *loopback, char *provider);
void make_evds(const struct loopback *loopback, struct end *end, DAT_COUNT length);
/* On the end's EVDs. The attributes may be null. */
void make_endpoint(const struct loopback *loopback, struct end *end, DAT_EP_ATTR *attr);
void connect_ends(const struct loopback *loopback, const struct end *requester, const struct end *acceptor);
/* Waits for this event. A completion must be a success. */
DAT_EVENT expect(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number);
/* Polls for a completion, which must be a success, and returns its endpoint. */
DAT_EP_HANDLE poll_completion(DAT_EVD_HANDLE evd);
