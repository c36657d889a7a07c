/* What one connection is to do. Both processes draw the same plan from the same seed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
	/* These come in the middle of the traffic. */
	GRACEFUL,
	ABRUPT,
	FREED,
	WRONG_KEY,
	ENDINGS
};

struct role {
	bool requests, ends, shares_receives, renews_endpoint;
	/* Sends and writes with immediate data. */
	uint32_t messages;
	/* The requests that it posts before an ending that is not orderly. */
	uint32_t requests_before_ending;
	uint64_t message_seed;
};

struct plan {
	enum attempt attempt;
	enum ending ending;
	struct role roles[2];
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

struct plan draw_plan(uint64_t *state);
struct message message_of(const struct role *sender, uint32_t number, uint32_t largest);
