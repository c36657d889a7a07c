/* One of the two processes. In each episode it plays all its lanes at once, from a connect to the connection's end. */
#pragma once

#include "test/model/lane.h"

enum {
	SHARED_RECEIVES = 2 * DEPTH
};

/* The private data of a request. */
struct label {
	uint32_t episode, lane;
};

struct player {
	/* 0 or 1: its role in each plan. */
	uint32_t seat;
	int channel;
	uint32_t episode;
	/* All that the other player asked for in this episode has ended there. */
	bool peer_is_done;
	/* Both players draw the same from the first. The second is for what this one decides alone. */
	uint64_t script, dice;

	/* Completions go to the side's receive EVD, and requests and connection events to its connect EVD. */
	struct side side;
	DAT_CNO_HANDLE cno;
	DAT_FD cno_descriptor;
	DAT_PSP_HANDLE second_psp;
	DAT_CONN_QUAL second_qualifier;
	struct sockaddr_in6 peer_address;
	DAT_CONN_QUAL peer_qualifier;
	struct lane lanes[LANES];

	/* Null if the provider has none. */
	DAT_SRQ_HANDLE srq;
	struct buffer shared_buffer;
	bool is_posted[SHARED_RECEIVES];

	uint64_t completions, connections;
};

/* player.c */
struct player *open_player(uint32_t seat, int channel, uint64_t seed);
void play_episode(struct player *player);
void close_player(struct player *player);

/* events.c. Both judge and answer what is queued, and say false if nothing was. */
bool take_events(struct player *player);
bool take_async_events(struct player *player);

/* moves.c. Each says false if there is nothing to do until an event comes. */
bool make_move(struct player *player, struct lane *lane);
bool refill_shared_queue(struct player *player);
/* A call that must disturb no connection. */
void meddle(struct player *player);
