/* What an episode and its connections are to do. Both processes draw the same plans from the same seed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	LANES = 4
};

#define NEVER UINT32_MAX

enum attempt {
	ACCEPTED,
	REJECTED,
	/* These two race with the accept, and may lose. */
	CANCELLED,
	HURRIED,
};

enum ending {
	/* A graceful disconnect once all messages have been posted and the peer's have arrived. None may be lost. */
	ORDERLY,
	/* These come in the middle of the traffic, from either end or both. */
	GRACEFUL,
	ABRUPT,
	FREED,
	WRONG_KEY,
	/* An abrupt disconnect once the peer has seen a write land. */
	SEEN_WRITE,
	/* A receive that is one byte too short for its message. */
	SHORT_RECEIVE,
	/* As an MPI library ends: it frees the region of all its transfers, and then disconnects gracefully. */
	FREED_REGION,
	/* The peer reads or writes a region whose pages were unmapped. */
	UNMAPPED_REGION,
	ENDINGS
};

struct role {
	bool requests, ends, shares_receives, renews_endpoint;
	/* It answers a failed completion with a graceful disconnect. */
	bool disconnects_on_failure;
	/* Some of its messages are writes with immediate data. */
	bool announces;
	/* Sends and writes with immediate data. */
	uint32_t messages;
	/* The requests that it posts before an ending in the middle of the traffic. */
	uint32_t requests_before_ending;
	/* The numbers of two receives, or NEVER. */
	uint32_t late_receive, short_receive;
	uint64_t message_seed;
};

struct plan {
	enum attempt attempt;
	enum ending ending;
	/* The size of the largest transfer. */
	uint32_t largest;
	struct role roles[2];
};

enum departure {
	STAYS,
	EXITS,
	/* By _exit, so that no library's destructor runs. */
	EXITS_ABRUPTLY,
	CLOSES_ADAPTER,
	DEPARTURES
};

struct episode_plan {
	/* Only this seat may stop the other or wait for it outside DAT. If both could, they might deadlock. */
	uint32_t controller;
	bool has_stops;
	enum departure departure;
	uint32_t leaver;
	struct plan lanes[LANES];
};

struct message {
	uint32_t size;
	uint64_t pattern;
	bool is_announced_write;
};

/* A number below the bound. */
uint32_t draw(uint64_t *state, uint32_t bound);
/* Each power of two up to the largest is as likely as any other. */
uint32_t draw_size(uint64_t *state, uint32_t largest);
uint64_t draw_seed(uint64_t *state);

struct episode_plan draw_episode(uint64_t *state, enum departure departure, uint32_t largest, bool has_immediate_data);
struct message message_of(const struct role *sender, uint32_t number, uint32_t largest);
