/* Two processes that play a scenario: this one on our provider, and a child on DAPL 2.1.10's. */
#pragma once

#include "test/support/suite.h"

/* One process's view. Each end listens, and knows where the other does. */
struct peer {
	struct side *side;
	bool is_old;
	bool requests;
	int channel;
	/* The other end's endpoint is not known, only its buffer's address and key. */
	struct side other;
	struct sockaddr_in6 other_address;
};

typedef void scenario(struct peer *peer);

void play_ours(scenario *play, bool requests, const char *old_role);
void play_old(scenario *play);

/* Returns when the other process has come to the same call. */
void meet(const struct peer *peer);

/* Two tests, with our provider in each role. Both processes run the body. */
#define SCENARIO(name)                                                                                                 \
	static scenario name;                                                                                          \
	CHILD_ROLE(old_end_of_##name)                                                                                  \
	{                                                                                                              \
		play_old(name);                                                                                        \
	}                                                                                                              \
	TEST(name##_with_an_old_acceptor)                                                                              \
	{                                                                                                              \
		play_ours(name, true, "old_end_of_" #name);                                                            \
	}                                                                                                              \
	TEST(name##_with_an_old_requester)                                                                             \
	{                                                                                                              \
		play_ours(name, false, "old_end_of_" #name);                                                           \
	}                                                                                                              \
	static void name(struct peer *peer)
