/* What is done to a whole process: it is stopped and continued, it forks, it exits or it closes its adapter. */
#include "test/stress/model/player.h"
#include "test/stress/model/rules.h"
#include "test/support/child.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

/* ThreadSanitizer would sleep for a second at an exit, while the library's threads work on. */
const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
	return "atexit_sleep_ms=0";
}

static bool exits_with_adapter_open;

/* LeakSanitizer stops the threads at an exit, and would wait for ever if the peer continued them meanwhile. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
	return exits_with_adapter_open;
}

/* The test reaps no player before both have exited, so the number is still the peer's. */
static bool is_stopped_or_gone(pid_t pid)
{
	char path[32], state = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);

	FILE *file = fopen(path, "re");

	require(file != NULL);
	require(fscanf(file, "%*s (%*[^)]) %c", &state) == 1);
	fclose(file);
	return state == 'T' || state == 'Z';
}

static bool is_steady(const struct history *history)
{
	return history->stage == ENDED || (history->stage == CONNECTED && !history->has_begun_to_end);
}

static bool can_be_filled(const struct lane *lane)
{
	const struct history *history = lane->history;

	return lane->plan.ending <= FREED && history->stage == CONNECTED && lane->peer_history->stage == CONNECTED &&
	       history->requests_posted - history->requests_done <= DEPTH / 2;
}

/*
 * Connecting and disconnecting have time limits: only an established connection must outlast any stop. One is filled,
 * since a transport that cannot send is the likeliest to give up.
 */
static bool begin_long_stop(struct player *player)
{
	struct lane *chosen = NULL;

	for (struct lane *lane = player->lanes; lane < player->lanes + LANES; lane++) {
		if (!is_steady(lane->history) || !is_steady(lane->peer_history))
			return false;
		if (can_be_filled(lane))
			chosen = lane;
	}
	if (!chosen || player->plan.departure != STAYS)
		return false;
	fill_request_queue(chosen, &player->dice);
	return true;
}

void stop_peer(struct player *player)
{
	struct stop *stop = &player->stop;

	if (!player->plan.has_stops || player->plan.controller != player->seat || stop->is_on)
		return;
	player->ledger->has_stopped_player = true;
	require(kill(player->peer_account->pid, SIGSTOP) == 0);
	assert_eventually(is_stopped_or_gone(player->peer_account->pid));
	player->account->stops++;
	stop->is_on = true;
	stop->is_long = player->ledger->long_stop && begin_long_stop(player);
	stop->until = now() + (stop->is_long ? player->ledger->long_stop : draw_size(&player->dice, LONGEST_PAUSE));
	if (stop->is_long)
		player->ledger->long_stop = 0;
}

void continue_peer(struct player *player)
{
	if (!player->stop.is_on)
		return;
	check_rule(NO_CALL_WAITS_FOR_A_STOPPED_PEER, &player->lanes[0], now() < player->stop.until + TEST_TIMEOUT);
	if (player->stop.is_long)
		player->ledger->long_stop_end = now();
	player->stop = (struct stop){ 0 };
	require(kill(player->peer_account->pid, SIGCONT) == 0);
	player->ledger->has_stopped_player = false;
}

bool continue_peer_when_due(struct player *player)
{
	if (!player->stop.is_on || now() < player->stop.until)
		return false;
	continue_peer(player);
	return true;
}

static void *fork_once(void *argument)
{
	struct player *player = argument;
	char byte;

	pause_for(player->forker.delay);
	player->forker.child = fork();
	if (player->forker.child != 0)
		return NULL;
	/* The other player learns of an exit from the channel. */
	close(PARENT_CHANNEL);
	_exit(player->forker.child_lives_on && read(player->ledger->round_pipe, &byte, 1) != 0);
}

/* In a thread of its own, so that the fork may fall in the middle of a DAT call. The test reaps the child. */
void start_forking(struct player *player)
{
	struct forker *forker = &player->forker;

	forker->child_lives_on = draw(&player->dice, 3) > 0;
	forker->delay = draw_size(&player->dice, LONGEST_PAUSE);
	require(pthread_create(&forker->thread, NULL, fork_once, player) == 0);
	forker->is_running = true;
	player->account->forks++;
	player->account->last_fork_episode = player->episode;
}

void finish_forking(struct player *player)
{
	if (!player->forker.is_running)
		return;
	player->forker.is_running = false;
	require(pthread_join(player->forker.thread, NULL) == 0 && player->forker.child > 0);
}

/* Not in the middle of connecting, where what the survivor hears, and when, differs with each provider. */
bool is_due_to_leave(const struct player *player)
{
	bool all_have_ended = true;

	for (const struct lane *lane = player->lanes; lane < player->lanes + LANES; lane++) {
		if (lane->history->stage < CONNECTED || lane->peer_history->stage < CONNECTED)
			return false;
		all_have_ended &= lane->history->stage == ENDED;
	}
	return all_have_ended || player->account->completions >= player->completions_before_leaving;
}

/* After an exit, the test continues a peer that was left stopped. */
void leave(struct player *player)
{
	finish_forking(player);
	player->account->has_left = true;
	exits_with_adapter_open = player->plan.departure == EXITS;
	if (exits_with_adapter_open)
		exit(EXIT_SUCCESS);
	if (player->plan.departure == EXITS_ABRUPTLY)
		_exit(EXIT_SUCCESS);
	/* A close may wait a while for its peers to hear of it. */
	continue_peer(player);
	assert_ok(close_adapter(player->side.ia, DAT_CLOSE_ABRUPT_FLAG));
	require(shutdown(PARENT_CHANNEL, SHUT_WR) == 0);
	channel_await_end(PARENT_CHANNEL);
}
