/* Tagged sides. Operation number n has cookie n, and uses area n (modulo their count) of its side's buffer. */
#pragma once

#include "test/support/suite.h"

#define ANY_TAG UINT64_MAX

enum {
	EAGER_SIZE = 4096, /* the default */
	LONG_SIZE = 3 * EAGER_SIZE,
	AREA_COUNT = 16,
	MAX_SENDS = 64,
};

/* The side listens, and has a tag queue and one endpoint of it. The attributes may be null. */
struct side *open_tagged_side(const DATX_TAGQ_ATTR *attr);
/* Gives the side a new endpoint, and keeps the last. */
void add_tagged_ep(struct side *side, DAT_COUNT max_sends);
/* A side with an endpoint of its own, on the same tag queue. */
struct side *tagged_sibling_of(const struct side *side);

uint8_t *area(const struct side *side, uint64_t n);
DATX_BUFFER tag_buffer(const struct side *side, uint64_t n, size_t size);

/* The message has the pattern of its number. */
void send_tagged(const struct side *side, uint64_t n, uint64_t tag, size_t size);
void send_until_matched(const struct side *side, uint64_t n, uint64_t tag, size_t size);
/* The receive has room for LONG_SIZE bytes. */
void receive_tagged(const struct side *side, uint64_t n, DATX_MATCH match);

struct tag_event {
	DAT_DTO_COMPLETION_EVENT_DATA transfer;
	DATX_TAG_INFO info;
	bool is_send;
};

struct tag_event tag_event_of(const DAT_EVENT *event);
#define expect_tag_event(side, is_send, n, status) expect_tag_event_at(HERE, side, is_send, n, status)
struct tag_event expect_tag_event_at(struct place place, const struct side *side, bool is_send, uint64_t n,
				     DAT_DTO_COMPLETION_STATUS status);
#define expect_sent(side, n) expect_tag_event(side, true, n, DAT_DTO_SUCCESS)
/* Receive n has taken message number `sent`, of that size. */
#define expect_received(side, n, sent, size) expect_received_at(HERE, side, n, sent, size)
DATX_TAG_INFO expect_received_at(struct place place, const struct side *side, uint64_t n, uint64_t sent, size_t size);
/* Probes until the queue holds such a message. */
DATX_TAG_INFO await_held(const struct side *side, DATX_MATCH match, bool claims);

/* A test that is given two connected tagged sides, client and server, with the default attributes. */
#define TAGGED_TEST(name)                                                                                              \
	static void name##_body(struct side *client, struct side *server);                                             \
	TEST(name)                                                                                                     \
	{                                                                                                              \
		struct side *client = open_tagged_side(NULL), *server = open_tagged_side(NULL);                        \
		connect_pair(client, server);                                                                          \
		name##_body(client, server);                                                                           \
	}                                                                                                              \
	static void name##_body(MAY_BE_UNUSED struct side *client, MAY_BE_UNUSED struct side *server)
