/*
 * Defining tests. A test registers itself, and its file's name is its group's. Each has a watchdog, and whatever
 * it acquired through these helpers is released afterwards. A program's main only calls run_suite.
 */
#pragma once

#include "test/support/check.h"
#include "test/support/child.h"
#include "test/support/cleanup.h"
#include "test/support/clock.h"
#include "test/support/connection.h"
#include "test/support/event.h"
#include "test/support/provider.h"
#include "test/support/side.h"
#include "test/support/skip.h"
#include "test/support/transfer.h"

struct test {
	const char *name;
	struct place place;
	void (*run)(void);
	bool is_child_role;
};

void register_test(const struct test *test);
int run_suite(int argc, char **argv);

/* The provider given with --second, which has another address; or null. */
extern char *second_provider_name;

#define REGISTERED(name, role)                                                                                         \
	static void name(void);                                                                                        \
	__attribute__((constructor)) static void register_##name(void)                                                 \
	{                                                                                                              \
		static const struct test test = { #name, { __FILE__, __LINE__ }, name, role };                         \
		register_test(&test);                                                                                  \
	}                                                                                                              \
	static void name(void)

/* A test that is given nothing. */
#define TEST(name) REGISTERED(name, false)

/* The body of a child process, which spawn_role starts by this name. It fails by any assertion. */
#define CHILD_ROLE(name) REGISTERED(name, true)

/* A test whose body runs in a child, for what cannot be undone or is said only once in a process. */
#define TEST_IN_CHILD(name)                                                                                            \
	TEST(name)                                                                                                     \
	{                                                                                                              \
		expect_clean_exit(spawn_role(#name "_role"));                                                          \
	}                                                                                                              \
	CHILD_ROLE(name##_role)

/* A test that is given one open side, called side. */
#define SIDE_TEST(name)                                                                                                \
	static void name##_body(struct side *side);                                                                    \
	TEST(name)                                                                                                     \
	{                                                                                                              \
		name##_body(open_side());                                                                              \
	}                                                                                                              \
	static void name##_body(struct side *side)

#define TWO_SIDED_TEST(name, connected)                                                                                \
	static void name##_body(struct side *client, struct side *server);                                             \
	TEST(name)                                                                                                     \
	{                                                                                                              \
		struct side *client = open_side();                                                                     \
		struct side *server = open_listening_side();                                                           \
		if (connected)                                                                                         \
			connect_pair(client, server);                                                                  \
		name##_body(client, server);                                                                           \
	}                                                                                                              \
	static void name##_body(MAY_BE_UNUSED struct side *client, MAY_BE_UNUSED struct side *server)

/* A test that is given two sides, client and server, of which the server listens. */
#define PAIR_TEST(name) TWO_SIDED_TEST(name, false)

/* The same with their endpoints connected. */
#define CONNECTED_TEST(name) TWO_SIDED_TEST(name, true)
