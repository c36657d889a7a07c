/* The loop of moves and events that takes every lane to its end. */
#include "test/stress/model/player.h"

#include "test/support/child.h"
#include "test/support/process.h"
#include "test/support/srq.h"

#include <poll.h>
#include <sched.h>
#include <sys/param.h>

/* An acceptor cannot tell whether a request will still come, so it counts only once it has had one. */
static bool has_lane_under_way(const struct player *player, bool as_requester)
{
	for (const struct lane *lane = player->lanes; lane < player->lanes + LANES; lane++)
		if (lane->own->requests == as_requester && lane->history->stage != ENDED &&
		    (as_requester || lane->history->stage != IDLE))
			return true;
	return false;
}

static bool make_moves(struct player *player)
{
	bool moved = refill_shared_queue(player);

	for (uint32_t passes = 1 + draw_size(&player->dice, 2 * DEPTH); passes > 0; passes--)
		for (size_t i = 0; i < LANES; i++)
			moved |= make_move(player, &player->lanes[i]);
	if (moved && draw(&player->dice, 32) == 0)
		meddle(player);
	if (moved && draw(&player->dice, 8) == 0)
		stop_peer(player);
	return moved;
}

static void fail_if_stuck(const struct player *player, uint64_t last_progress)
{
	const uint64_t time = now(), continued = player->ledger->long_stop_end;

	if (player->stop.is_on || time < MAX(last_progress, continued) + TEST_TIMEOUT)
		return;
	for (size_t i = 0; i < LANES; i++)
		describe_lane(&player->lanes[i]);
	fail_at(HERE, "nothing happens in episode %u; the last forks were in %u here and %u at the peer",
		player->episode, player->account->last_fork_episode, player->peer_account->last_fork_episode);
}

/* A wake-up that is lost leaves the player here. */
static void sleep_until_needed(const struct player *player)
{
	struct pollfd watched[] = { { player->cno_descriptor, POLLIN, 0 }, { PARENT_CHANNEL, POLLIN, 0 } };
	const struct timespec briefly = { .tv_nsec = 200000 }, patiently = { .tv_sec = TEST_TIMEOUT / SECOND };

	ppoll(watched, player->peer_is_done ? 1 : 2, player->must_look_again ? &briefly : &patiently, NULL);
}

/* The other player sends a word, or closes the channel as it leaves. */
static void hear_peer(struct player *player)
{
	char word;

	if (player->plan.departure == STAYS)
		channel_receive(PARENT_CHANNEL, &word, 1);
	else
		require(player->peer_account->has_left);
	player->peer_is_done = true;
}

/* Each player tells the other when the connections that it asked for have ended, unless one of them is to leave. */
static void play_lanes(struct player *player, bool sleeps)
{
	const bool leaves = player->plan.departure != STAYS && player->plan.leaver == player->seat;
	bool must_tell = player->plan.departure == STAYS;
	uint64_t last_progress = now();
	const char word = 0;

	while (must_tell || !player->peer_is_done || player->stop.is_on || has_lane_under_way(player, false) ||
	       has_lane_under_way(player, true)) {
		player->must_look_again = leaves || player->stop.is_on;

		const bool continued = continue_peer_when_due(player);
		const bool moved = make_moves(player), had_events = take_events(player);

		if (leaves && is_due_to_leave(player)) {
			leave(player);
			return;
		}
		if (continued || moved || had_events) {
			last_progress = now();
		} else if (must_tell && !has_lane_under_way(player, true)) {
			channel_send(PARENT_CHANNEL, &word, 1);
			must_tell = false;
		} else if (!player->peer_is_done && is_readable(PARENT_CHANNEL)) {
			hear_peer(player);
		} else {
			if (sleeps || player->stop.is_long)
				sleep_until_needed(player);
			else
				sched_yield();
			fail_if_stuck(player, last_progress);
		}
	}
}

static void check_shared_queue(struct player *player)
{
	assert_int_equal(query_srq(player->srq).outstanding_dto_count, count_shared_receives(player));
	assert_int_equal(query_srq(player->srq).available_dto_count, count_shared_receives(player));
	take_async_events(player);
	for (const struct lane *lane = player->lanes; lane < player->lanes + LANES; lane++)
		if (lane->srq && lane->history->was_established && !lane->history->is_freed)
			assert_eventually(!take_async_events(player) && lane->history->async_events == 1);
}

void play_episode(struct player *player)
{
	const bool sleeps = draw(&player->dice, 2);

	prepare_episode(player);
	assert_ok(dat_evd_modify_cno(player->side.recv_evd, sleeps ? player->cno : DAT_HANDLE_NULL));
	assert_ok(dat_evd_modify_cno(player->side.connect_evd, sleeps ? player->cno : DAT_HANDLE_NULL));
	meet_peer();
	if (draw(&player->dice, player->plan.departure == STAYS ? 16 : 2) == 0)
		start_forking(player);
	play_lanes(player, sleeps);
	if (player->account->has_left)
		return;
	finish_forking(player);
	if (player->srq)
		check_shared_queue(player);
	if (player->plan.departure == STAYS)
		meet_peer();
	for (size_t i = 0; i < LANES; i++)
		judge_both_ends(&player->lanes[i]);
}
