/* Sides with unreliable-datagram endpoints, and their exchanges of address handles. */
#pragma once

#include "test/support/side.h"

enum {
	/* What a receive sets aside for the routing header. */
	GRH_SIZE = 40,
	/* The datagram that fills a slot. */
	DATAGRAM_SIZE = SLOT_SIZE - GRH_SIZE,
};

/* What an event tells one end about an exchange. */
struct exchange {
	DAT_IB_EXT_TYPE type;
	DAT_IB_ADDR_HANDLE address;
	DAT_CONTEXT context;
	DAT_CONNECTION_EVENT_DATA connection;
};

struct exchange_ends {
	struct exchange requester, acceptor;
};

DAT_EP_ATTR ud_attributes(DAT_COUNT depth);
/* A side that listens. The test is skipped if the provider has no datagrams. */
struct side *open_ud_side(void);
/* A side with a datagram endpoint and a buffer of its own, and everything else shared. */
struct side *ud_sibling_of(const struct side *side, DAT_COUNT depth);

DAT_CR_HANDLE expect_ud_request(const struct side *server);
/* Connects, and returns the request unanswered. */
DAT_CR_HANDLE request_exchange(const struct side *client, const struct side *server);
/* An established event for either role and any endpoint. */
struct exchange next_exchange(DAT_EVD_HANDLE evd);
/* The next event is about the side's endpoint, has this type, and has the number and status that go with it. */
struct exchange expect_exchange(const struct side *side, DAT_IB_EXT_TYPE type);
/* Accepts on the server's endpoint, and takes both events. */
struct exchange_ends complete_exchange(const struct side *client, const struct side *server, DAT_CR_HANDLE cr);
struct exchange_ends exchange_handles(const struct side *client, const struct side *server);
/* Frees the address handle and the record. */
void free_exchange(const struct side *side, struct exchange *exchange);

/* Sends the start of slot n, with cookie n. */
DAT_RETURN post_datagram(const struct side *side, const DAT_IB_ADDR_HANDLE *to, uint64_t n, DAT_COMPLETION_FLAGS flags);
void expect_datagram_sent(const struct side *side, uint64_t cookie, size_t size);
/* The size is the sender's, without the routing header. */
void expect_datagram(const struct side *side, uint64_t cookie, size_t size);
/* Sends one checked datagram over idle queues. */
void assert_datagram_arrives(const struct side *sender, const DAT_IB_ADDR_HANDLE *to, const struct side *receiver);
/* The same each way. */
void assert_exchange_works(const struct side *client, const struct side *server, struct exchange_ends ends);

/* A test that is given two listening sides with datagram endpoints, client and server. */
#define UD_TEST(name)                                                                                                  \
	static void name##_body(struct side *client, struct side *server);                                             \
	TEST(name)                                                                                                     \
	{                                                                                                              \
		struct side *client = open_ud_side();                                                                  \
		name##_body(client, open_ud_side());                                                                   \
	}                                                                                                              \
	static void name##_body(struct side *client, struct side *server)
