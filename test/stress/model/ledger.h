/*
 * Memory that the test shares with the two players of a round, so that each can be judged by what the other saw, even
 * after that one's exit. Atomic fields are read at any time; the others only while their writer waits, is stopped or
 * is gone.
 */
#pragma once

#include "test/stress/model/plan.h"
#include "test/support/side.h"

#include <sys/types.h>

enum {
	DEPTH = 8,
	MAX_EPISODES = 10,
};

enum stage {
	/* No attempt has been made, or none has arrived. */
	IDLE,
	CONNECTING,
	CONNECTED,
	/* The end has been dequeued. Work that was posted after it may still be flushed. */
	ENDING,
	ENDED,
};

enum outcome {
	MAY_SUCCEED,
	/* It has a key that is wrong or was freed, or its receive is too short. */
	MUST_FAIL,
	/* It is the access to an unmapped region. */
	DEPENDS_ON_PINNING,
};

struct request {
	/* A DAT_DTOS or a DAT_IB_DTOS. */
	unsigned int operation;
	uint32_t size;
	/* The pattern that a write carries or a read must fetch, or the value that an add must find. */
	uint64_t expected;
	/* Counts from 1 among the writes to the peer's slots. 0 for any other request. */
	uint32_t write_number;
	enum outcome outcome;
	bool suppressed;
};

/* What happened at one end of one connection. All of it starts from zero. */
struct history {
	struct buffer buffer, unmappable;
	bool has_srq;

	_Atomic enum stage stage;
	_Atomic bool has_begun_to_end;
	bool was_established, asked_gracefully, asked_abruptly, is_freed;
	/* A flush counts for the first two, but is no error. */
	bool request_failed, receive_failed, had_error;
	DAT_EVENT_NUMBER end;

	struct request requests[DEPTH];
	uint32_t requests_posted, requests_done, receives_done;
	/* It rises before the post. */
	_Atomic uint32_t receives_posted;
	/* It rises after the post. */
	_Atomic uint32_t receives_ready;
	uint32_t messages_posted, messages_succeeded, messages_arrived, writes_posted, adds_posted, async_events;
	struct request last_write, last_successful_write;
	uint64_t late_receive_time;

	/* The steps of SEEN_WRITE, FREED_REGION and UNMAPPED_REGION. */
	bool posted_flag, posted_access;
	_Atomic bool saw_flag, freed_region, unmapped_region, access_has_ended;
};

struct account {
	pid_t pid;
	struct sockaddr_in6 address;
	DAT_CONN_QUAL qualifier;
	/* Both rise before what they count. */
	_Atomic uint32_t shared_receives_posted;
	_Atomic bool has_left;
	/* It rises after the post. */
	_Atomic uint32_t shared_receives_ready;
	/* Of its messages to the peer's shared queue. */
	uint32_t shared_messages_posted, shared_messages_succeeded;
	uint32_t last_fork_episode;
	uint64_t connections, completions, stops, forks;
	struct history histories[MAX_EPISODES][LANES];
};

struct ledger {
	uint64_t seed;
	uint32_t episodes;
	/* It comes in the last episode. */
	enum departure departure;
	/* A pipe that the test closes after the round. Forked children live until then. */
	int round_pipe;
	/* The length of one stop that is still to be made, or 0. */
	uint64_t long_stop;
	/* Time spent stopped is not time without progress. */
	_Atomic uint64_t long_stop_end;
	/* A bit for each enum rule, in this round or an earlier one. */
	_Atomic uint32_t broken_rules;
	_Atomic bool has_stopped_player;
	struct account accounts[2];
};

/* For the test. Processes that it spawns afterwards can open the ledger. */
struct ledger *create_ledger(void);
struct ledger *open_ledger(void);
