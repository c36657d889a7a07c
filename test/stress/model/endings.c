/* The steps by which a connection comes to the end that its plan names. */
#include "test/stress/model/player.h"

void disconnect(struct lane *lane, DAT_CLOSE_FLAGS flags)
{
	struct history *history = lane->history;

	history->has_begun_to_end = true;
	history->asked_gracefully |= flags == DAT_CLOSE_GRACEFUL_FLAG;
	history->asked_abruptly |= flags == DAT_CLOSE_ABRUPT_FLAG;
	assert_ok(dat_ep_disconnect(lane->side.ep, flags));
}

/* The end may be queued by now, but it has not been dequeued. */
void answer_completion(struct lane *lane)
{
	const struct history *history = lane->history;

	if (lane->own->disconnects_on_failure && (history->request_failed || history->receive_failed) &&
	    history->stage == CONNECTED && !history->asked_gracefully && !history->asked_abruptly && !history->is_freed)
		disconnect(lane, DAT_CLOSE_GRACEFUL_FLAG);
}

bool has_posted_enough(const struct lane *lane)
{
	const enum ending ending = lane->plan.ending;

	if (!lane->own->ends || ending == ORDERLY || ending == SHORT_RECEIVE)
		return lane->history->messages_posted == lane->own->messages;
	return lane->history->requests_posted >= lane->own->requests_before_ending;
}

/* No event tells of these, so the player must not sleep for long. */
static bool follow_ender(struct player *player, struct lane *lane)
{
	struct history *history = lane->history;

	if (lane->plan.ending == SEEN_WRITE && !history->saw_flag) {
		player->must_look_again = true;
		history->saw_flag =
			has_pattern(slot_bytes(lane, FOR_THE_PEERS_WORDS, FLAG), sizeof(uint64_t), FIXED_PATTERN);
		return history->saw_flag;
	}
	if (lane->plan.ending != UNMAPPED_REGION || history->posted_access || !has_room_for_request(lane))
		return false;
	player->must_look_again = true;
	if (lane->peer_history->unmapped_region)
		post_to_unmapped_region(lane, &player->dice);
	return history->posted_access;
}

/* A stopped process on soft cannot acknowledge what it has seen. */
static bool end_after_seen_write(struct player *player, struct lane *lane)
{
	if (!lane->history->posted_flag) {
		if (has_room_for_request(lane))
			post_flag(lane, &player->dice);
		return lane->history->posted_flag;
	}
	player->must_look_again = true;
	if (!lane->peer_history->saw_flag || player->stop.is_on)
		return false;
	disconnect(lane, DAT_CLOSE_ABRUPT_FLAG);
	return true;
}

/* The owner posts no receive while it waits, so the access must not be held up behind a message. */
static bool end_by_unmapping(const struct player *player, struct lane *lane)
{
	if (lane->history->messages_arrived < lane->peer->messages || player->stop.is_on)
		return false;
	lane->history->has_begun_to_end = true;
	unmap_region(lane);
	if (!lane->is_soft)
		disconnect(lane, DAT_CLOSE_GRACEFUL_FLAG);
	return true;
}

static void end_now(struct player *player, struct lane *lane)
{
	const enum ending ending = lane->plan.ending;

	lane->history->has_begun_to_end = true;
	if (draw(&player->dice, 2))
		stop_peer(player);
	if (ending == WRONG_KEY) {
		post_with_wrong_key(lane);
	} else if (ending == FREED) {
		lane->history->is_freed = true;
		assert_ok(dat_ep_free(lane->side.ep));
	} else if (ending == FREED_REGION) {
		if (!free_region(lane)) {
			continue_peer(player);
			assert_eventually(free_region(lane));
		}
		/* A failure has time to come, and nobody dequeues it. */
		pause_for(draw_size(&player->dice, LONGEST_PAUSE));
		disconnect(lane, DAT_CLOSE_GRACEFUL_FLAG);
	} else {
		disconnect(lane, ending == ABRUPT ? DAT_CLOSE_ABRUPT_FLAG : DAT_CLOSE_GRACEFUL_FLAG);
	}
}

bool work_towards_end(struct player *player, struct lane *lane)
{
	const enum ending ending = lane->plan.ending;

	if (!lane->own->ends)
		return follow_ender(player, lane);
	/* A graceful disconnect would rightly give up during a long stop. */
	if (!has_posted_enough(lane) || ending == SHORT_RECEIVE || player->stop.is_long)
		return false;
	if (ending == SEEN_WRITE)
		return end_after_seen_write(player, lane);
	if (ending == UNMAPPED_REGION)
		return end_by_unmapping(player, lane);
	if ((ending == ORDERLY && lane->history->messages_arrived < lane->peer->messages) ||
	    (ending == WRONG_KEY && !has_room_for_request(lane)))
		return false;
	end_now(player, lane);
	return true;
}
