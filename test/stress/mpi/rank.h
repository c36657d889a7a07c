/* One process of the job. */
#pragma once

#include "test/stress/mpi/cache.h"
#include "test/stress/mpi/channel.h"

enum rendezvous {
	RENDEZVOUS_NONE,
	RENDEZVOUS_REQUESTED,
	RENDEZVOUS_CLEARED,
};

struct peer {
	struct channel *channel; /* Null until one end asks for a connection. */
	/* When two requests cross, the higher rank's is refused. It keeps that endpoint here. */
	struct channel *refused;
	bool awaits_refusal;
	bool awaits_disconnect;

	uint32_t sent;
	uint32_t received;
	enum rendezvous outgoing;
	DAT_RMR_TRIPLET target; /* Of the outgoing write. */
	enum rendezvous incoming;
	uint32_t incoming_size;
	struct buffer incoming_buffer;
};

struct rank {
	const struct job *job;
	uint32_t number;
	struct adapter adapter;
	struct cache cache;
	struct buffer outgoing_buffer;
	struct peer peers[MAX_RANKS];
};

/* Returns only if all went well. */
void run_rank(const struct job *job, uint32_t number);
