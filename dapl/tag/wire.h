/* The headers of tagged messages, shaped like rdma-core's ibv_tmh and ibv_rvh. docs/tags-wire.md has them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	SHORT_HEADER = 16,
	LONG_HEADER = 32,
	BUDGET_UNIT = 64,
	BUDGET_BITS = 20, /* of a word of credits; the others count slots */

	LEAST_SLOTS = 2,
	MOST_SLOTS = 1024,
	LEAST_EAGER_SIZE = 64,
	MOST_EAGER_SIZE = 64 * 1024,
	MOST_BUDGET = 32 * 1024 * 1024 / BUDGET_UNIT,
	MOST_SENDS = UINT16_MAX,
};

/* But for the last, these are a header's first byte. */
enum tag_kind {
	TAG_HELLO,
	TAG_OFFER,
	TAG_DONE,
	TAG_EAGER,
	TAG_SYNC,
	TAG_CREDIT,
};

/* What an end can take. */
struct tag_limits {
	uint32_t slots;
	uint32_t eager_size;
	uint32_t budget;    /* in units */
	uint32_t max_sends; /* its own */
};

/* Where the bytes of an offered message lie. */
struct tag_source {
	uint64_t address;
	uint32_t key;
	uint32_t length;
};

struct tag_header {
	enum tag_kind kind;
	uint32_t word; /* credits, or the send's number */
	uint64_t tag;
	union {
		struct tag_limits limits; /* of a HELLO */
		struct tag_source source; /* of an OFFER or a DONE. With a payload, only the length is set. */
	};
};

/* In units of the budget. */
static inline uint32_t eager_cost(uint32_t length)
{
	return (length + BUDGET_UNIT - 1) / BUDGET_UNIT + 1;
}

static inline bool tag_has_payload(enum tag_kind kind)
{
	return kind == TAG_EAGER || kind == TAG_SYNC;
}

bool tag_limits_are_sound(const struct tag_limits *limits);
/* Returns the header's size. */
uint32_t tag_encode(const struct tag_header *header, uint8_t bytes[LONG_HEADER]);
/* The one check of a peer's message, as far as that needs no state. A payload follows SHORT_HEADER bytes. */
bool tag_decode(struct tag_header *header, const uint8_t *bytes, uint32_t size);
