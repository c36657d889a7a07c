/* One end of the DAT connection. */
#pragma once

#include "tools/datperf/control.h"

#include <dat2/datx.h>

enum {
	/* Receives beyond the window, for credits and for a reply that overtakes a repost. */
	SPARE_RECEIVES = 8,
	CHECKED_SLOTS = MAX_CHECKED_WINDOW + SPARE_RECEIVES,
};

struct link {
	DAT_EP_HANDLE ep;
	DAT_EVD_HANDLE completions; /* Of both queues. */
	struct settings settings;

	/* Each box is one buffer, used again and again. With a check it is a ring of them. */
	uint8_t *inbox;
	uint8_t *outbox;
	size_t stride;
	uint64_t slot_mask;
	DAT_LMR_CONTEXT key;
	struct card peer;

	/* Counts since the connection was made. */
	uint64_t posted;    /* Requests. */
	uint64_t completed; /* Requests, the suppressed included. */
	uint64_t sent;	    /* Sends. It matches the peer's count of messages taken. */
	uint64_t received;  /* Messages whose completion was dequeued. */
	uint64_t taken;	    /* Messages that were dealt with, and whose receive is posted again. */

	uint64_t signal_mask; /* A request asks for a completion when these bits of its number are 0. */

	/* A second connection, if the settings ask for tags. */
	DATX_TAGQ_HANDLE tagq;
	DAT_EP_HANDLE tag_ep;
	DAT_EVD_HANDLE tag_events;
	DAT_LMR_HANDLE lmr;

	bool is_client;
	DAT_IA_HANDLE ia;
	DAT_EVD_HANDLE connection_events;
	DAT_EVD_HANDLE connection_requests;
	DAT_IA_ATTR adapter;
	uint32_t lengths[CHECKED_SLOTS]; /* With a check, of the message in each slot. */
};

void link_open(struct link *link, char *provider);
/* Makes the buffers and the endpoint, fills its receive queue, and connects. */
void link_connect(struct link *link, int control, const struct settings *settings, bool is_client);
/* "shm" or "tcp" on the soft provider, and otherwise null. */
const char *link_path(const struct link *link);
void link_close(struct link *link);
