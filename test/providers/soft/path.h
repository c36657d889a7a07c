/* The path that a connection takes: "shm" or "tcp". */
#pragma once

#include "test/support/suite.h"

/* For the adapters that are opened from now on, in children too. */
void force_path(const char *path);
/* Null if the endpoint reports none. */
const char *path_of(const struct side *side);
void assert_path(const struct side *side, const char *path);

/* Two tests, one on each path. */
#define EACH_PATH_TEST(name)                                                                                           \
	static void name(void);                                                                                        \
	TEST(name##_on_shm)                                                                                            \
	{                                                                                                              \
		force_path("shm");                                                                                     \
		name();                                                                                                \
	}                                                                                                              \
	TEST(name##_on_tcp)                                                                                            \
	{                                                                                                              \
		force_path("tcp");                                                                                     \
		name();                                                                                                \
	}                                                                                                              \
	static void name(void)

/* The same, given connected sides called client and server. */
#define EACH_PATH_CONNECTED_TEST(name)                                                                                 \
	static void name##_body(struct side *client, struct side *server);                                             \
	EACH_PATH_TEST(name)                                                                                           \
	{                                                                                                              \
		struct side *client = open_side(), *server = open_listening_side();                                    \
		connect_pair(client, server);                                                                          \
		name##_body(client, server);                                                                           \
	}                                                                                                              \
	static void name##_body(struct side *client, struct side *server)
