/* Tests that choose their own provider, whichever the command line names, and have its verbs calls recorded. */
#pragma once

#include "test/providers/scm_ucm/rig/fake_port.h"
#include "test/providers/scm_ucm/rig/records.h"
#include "test/support/datagram.h"
#include "test/support/guest/guest.h"
#include "test/support/suite.h"

void use_provider(const char *name);
bool is_ucm(void);

#define TEST_ON(provider, name, body)                                                                                  \
	TEST(name)                                                                                                     \
	{                                                                                                              \
		use_provider(provider);                                                                                \
		body();                                                                                                \
	}

#define ONE_PROVIDER_TEST(provider, name)                                                                              \
	static void name##_body(void);                                                                                 \
	TEST_ON(provider, name, name##_body)                                                                           \
	static void name##_body(void)

#define SCM_TEST(name) ONE_PROVIDER_TEST("scm", name)
#define UCM_TEST(name) ONE_PROVIDER_TEST("ucm", name)

/* Two tests, one on each. */
#define FABRIC_TEST(name)                                                                                              \
	static void name(void);                                                                                        \
	TEST_ON("scm", name##_on_scm, name)                                                                            \
	TEST_ON("ucm", name##_on_ucm, name)                                                                            \
	static void name(void)

/* The name in dat.conf of the provider's entry for that port. */
const char *entry(const char *port);
/* The open fails with DAT_INVALID_ADDRESS and prints one line, which is returned. */
const char *refusal_with(const char *variable, const char *value);
void assert_one_line(const char *text);

struct pair {
	struct side *client, *server;
};

/* Connects them, and checks that data passes. */
struct pair join(struct side *client, struct side *server);
/* The same with two new sides. */
struct pair working_pair(void);
/* The same with new endpoints on the same adapters. */
struct pair another_pair(struct pair pair);
void set_read_depths(struct side *side, DAT_COUNT in, DAT_COUNT out);

/* These carry a text, without its terminator, as private data. */
void connect_saying(const struct side *side, const void *address, DAT_CONN_QUAL qualifier, const char *text);
void accept_saying(const struct side *side, DAT_CR_HANDLE cr, const char *text);
DAT_CR_HANDLE expect_request_saying(const struct side *side, const char *text);
#define expect_event_saying(side, name, text) assert_says(expect_connection_event(side, name), text)
void assert_says(DAT_CONNECTION_EVENT_DATA data, const char *text);

/* Gives the side a datagram endpoint. */
struct side *for_datagrams(struct side *side);
/* The two trade addresses, and a checked datagram goes to the receiver, which listens. */
void exchange_a_datagram(const struct side *sender, const struct side *receiver);
