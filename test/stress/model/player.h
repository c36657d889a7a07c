/* One of the two processes. In each episode it plays all its lanes at once, from a connect to the connection's end. */
#pragma once

#include "test/stress/model/lane.h"

#include <pthread.h>

enum {
	SHARED_RECEIVES = 2 * DEPTH,
	/* Of a late receive, a stop and the like. */
	LONGEST_PAUSE = 4 * MILLISECOND,
};

/* The private data of a request. */
struct label {
	uint32_t episode, lane;
};

/* Of the other player, by this one. */
struct stop {
	bool is_on, is_long;
	uint64_t until;
};

struct forker {
	bool is_running, child_lives_on;
	pthread_t thread;
	uint64_t delay;
	pid_t child;
};

struct player {
	/* 0 or 1: its role in each plan. */
	uint32_t seat;
	struct ledger *ledger;
	struct account *account;
	const struct account *peer_account;
	/* Both players draw the same from the first. The second is for what this one decides alone. */
	uint64_t script, dice;

	/*
	 * Completions go to the side's receive EVD, and requests and connection events to its connect EVD. At one
	 * of the two players those are the same.
	 */
	struct side side;
	DAT_CNO_HANDLE cno;
	DAT_FD cno_descriptor;
	DAT_PSP_HANDLE second_psp;
	DAT_CONN_QUAL second_qualifier;
	struct sockaddr_in6 peer_address;
	uint32_t largest;
	struct lane lanes[LANES];

	/* Null if the provider has none. */
	DAT_SRQ_HANDLE srq;
	struct buffer shared_buffer;
	bool is_posted[SHARED_RECEIVES];
	/* It lets the shared queue run dry once, and refills it at that time. */
	bool refills_late;
	uint64_t refill_time;

	/* It counts from 1. */
	uint32_t episode;
	struct episode_plan plan;
	/* All that the other player asked for in this episode has ended there, or it has left. */
	bool peer_is_done;
	/* A move waits for the clock or the ledger, which wake nobody. */
	bool must_look_again;
	uint64_t completions_before_leaving;
	struct stop stop;
	struct forker forker;
};

/* player.c */
struct player *open_player(uint32_t seat);
void prepare_episode(struct player *player);
void close_player(struct player *player);
/* Returns when the other player has called it too. */
void meet_peer(void);
DAT_COUNT count_shared_receives(const struct player *player);

/* episode.c */
void play_episode(struct player *player);

/* events.c. Both judge and answer what is queued, and say false if nothing was. */
bool take_events(struct player *player);
bool take_async_events(struct player *player);

/* moves.c. Each says false if there is nothing to do for now. */
bool make_move(struct player *player, struct lane *lane);
bool refill_shared_queue(struct player *player);
/* A call that must disturb no connection. */
void meddle(struct player *player);

/* endings.c */
bool has_posted_enough(const struct lane *lane);
/* For a lane that is connected. It says false if there is nothing to do for now. */
bool work_towards_end(struct player *player, struct lane *lane);
void answer_completion(struct lane *lane);
void disconnect(struct lane *lane, DAT_CLOSE_FLAGS flags);

/* processes.c. The first does nothing unless the episode's plan allows it. */
void stop_peer(struct player *player);
void continue_peer(struct player *player);
bool continue_peer_when_due(struct player *player);
void start_forking(struct player *player);
void finish_forking(struct player *player);
bool is_due_to_leave(const struct player *player);
/* It returns only from CLOSES_ADAPTER, once the other player has finished. */
void leave(struct player *player);
