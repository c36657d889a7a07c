/* The links between the two hosts, be they connections or datagram exchanges. Each host requests every other one. */
#pragma once

#include "test/support/datagram.h"

enum {
	LINKS = 200,
	/* Private data and messages both. */
	LABEL_SIZE = 64,
};

/* A listening side whose EVDs have room for all links. It has no endpoint. */
struct side *open_hub(void);
void free_endpoint_and_buffer(const struct side *side);
/* Waits with the partner for long enough that stray messages have arrived, and finds no event. */
void expect_no_repeats(const struct side *hub);

bool is_requester(size_t link);
/* The first link that uses the endpoint. */
size_t link_of(struct side *const sides[LINKS], DAT_EP_HANDLE ep);
/* A label names its link, and its other bytes depend on that and on the host that wrote it. */
void write_label(uint8_t *label, size_t link);
/* Checks a label of the partner's, and returns its link. */
size_t read_label(const uint8_t *label, size_t size);
/* Fails if it is marked already. */
void mark_once(bool seen[LINKS], size_t link, const char *what);

/* Sends all this host's requests at once and accepts the partner's, each on the side given for its link. */
void start_links(const struct side *hub, struct side *const sides[LINKS],
		 DAT_CR_HANDLE (*next_request)(const struct side *hub));
