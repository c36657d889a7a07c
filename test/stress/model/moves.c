/* What a player does next. */
#include "test/stress/model/player.h"

static void start_connecting(struct player *player, struct lane *lane)
{
	struct label label = { player->episode, lane->number };
	const DAT_TIMEOUT timeout =
		lane->plan.attempt == HURRIED ? 1 + draw_size(&player->dice, 4 * MILLISECOND) : DAT_TIMEOUT_INFINITE;

	assert_ok(dat_ep_connect(lane->side.ep, (DAT_IA_ADDRESS_PTR)&player->peer_address,
				 player->peer_account->qualifier, timeout, sizeof(label), &label, DAT_QOS_BEST_EFFORT,
				 DAT_CONNECT_DEFAULT_FLAG));
	lane->history->stage = CONNECTING;
	if (lane->plan.attempt == CANCELLED) {
		pause_for(draw_size(&player->dice, MILLISECOND));
		disconnect(lane, DAT_CLOSE_ABRUPT_FLAG);
	}
}

/* ucm learns of a peer's exit only by a probe that goes unanswered, which takes longer than this test waits. */
static bool misses_departure(const struct player *player, const struct lane *lane)
{
	return player->peer_is_done && player->plan.departure != STAYS && player->plan.departure != CLOSES_ADAPTER &&
	       lane->history->stage == CONNECTED && !lane->history->asked_abruptly && !lane->history->is_freed &&
	       provider_of(&lane->side)->learns_of_death_by_probe;
}

/* The first call sets the time. */
static bool has_waited(struct player *player, uint64_t *until)
{
	if (*until == 0)
		*until = now() + draw_size(&player->dice, LONGEST_PAUSE);
	if (now() >= *until)
		return true;
	player->must_look_again = true;
	return false;
}

/* A late receive is posted a while after the queue has run dry. */
static bool replenish(struct player *player, struct lane *lane)
{
	struct history *history = lane->history;

	if (lane->srq || history->receive_failed || history->freed_region)
		return false;
	if (history->receives_posted == lane->own->late_receive &&
	    (history->receives_done < history->receives_posted || history->stage != CONNECTED ||
	     !has_waited(player, &history->late_receive_time)))
		return false;
	return post_next_receive(lane);
}

bool make_move(struct player *player, struct lane *lane)
{
	const struct history *history = lane->history;

	if (history->stage == IDLE && lane->own->requests) {
		start_connecting(player, lane);
		return true;
	}
	if (misses_departure(player, lane)) {
		disconnect(lane, DAT_CLOSE_ABRUPT_FLAG);
		return true;
	}
	if (history->stage == IDLE || history->stage == ENDED || history->is_freed)
		return false;
	if (draw(&player->dice, 2) && replenish(player, lane))
		return true;
	if (history->stage == CONNECTED && !has_turn(lane)) {
		player->must_look_again = true;
	} else if (history->stage == CONNECTED && !history->has_begun_to_end) {
		if (!has_posted_enough(lane) && post_random_request(lane, &player->dice))
			return true;
		if (work_towards_end(player, lane))
			return true;
	}
	return replenish(player, lane);
}

bool refill_shared_queue(struct player *player)
{
	const size_t size = player->largest;

	if (!player->srq)
		return false;
	if (player->refills_late && (count_shared_receives(player) > 0 || !has_waited(player, &player->refill_time)))
		return false;
	player->refills_late = false;
	for (uint32_t i = 0; i < SHARED_RECEIVES; i++) {
		DAT_LMR_TRIPLET local = local_segment(&player->shared_buffer, i * size, size);

		if (player->is_posted[i])
			continue;
		player->account->shared_receives_posted++;
		assert_ok(dat_srq_post_recv(player->srq, 1, &local,
					    cookie_for((struct ticket){ SHARED_QUEUE, true, i })));
		player->account->shared_receives_ready++;
		player->is_posted[i] = true;
		return true;
	}
	return false;
}

static void resize_shared_queue(const struct player *player, DAT_COUNT depth)
{
	const DAT_RETURN status = dat_srq_resize(player->srq, depth);

	if (must_have(&player->side, FEATURE_GROWING_SHARED_QUEUES) || DAT_GET_TYPE(status) != DAT_MODEL_NOT_SUPPORTED)
		assert_ok(status);
}

void meddle(struct player *player)
{
	const struct side *side = &player->side;
	const DAT_COUNT extra = (DAT_COUNT)draw(&player->dice, 100);
	DAT_HANDLE handle;

	switch (draw(&player->dice, 4)) {
	case 0:
		assert_ok(try_register(side->ia, side->pz, side->buffer.bytes, SLOT_SIZE, &handle));
		assert_ok(dat_lmr_free(handle));
		break;
	case 1:
		assert_ok(try_create_ep(side, NULL, &handle));
		assert_ok(dat_ep_free(handle));
		break;
	case 2:
		assert_ok(dat_evd_resize(side->recv_evd, 4 * LANES * DEPTH + extra));
		break;
	default:
		if (player->srq)
			resize_shared_queue(player, SHARED_RECEIVES + extra);
	}
}
