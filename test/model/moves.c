/* What a player does next. */
#include "test/model/player.h"

static void cancel(struct lane *lane)
{
	assert_ok(dat_ep_disconnect(lane->side.ep, DAT_CLOSE_ABRUPT_FLAG));
	lane->history.has_begun_to_end = true;
}

static void start_connecting(struct player *player, struct lane *lane)
{
	struct label label = { player->episode, lane->number };
	const DAT_TIMEOUT timeout =
		lane->plan.attempt == HURRIED ? 1 + draw_size(&player->dice, 4 * MILLISECOND) : DAT_TIMEOUT_INFINITE;

	assert_ok(dat_ep_connect(lane->side.ep, (DAT_IA_ADDRESS_PTR)&player->peer_address, player->peer_qualifier,
				 timeout, sizeof(label), &label, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	lane->history.stage = CONNECTING;
	if (lane->plan.attempt == CANCELLED) {
		pause_for(draw_size(&player->dice, MILLISECOND));
		cancel(lane);
	}
}

static bool has_posted_enough(const struct lane *lane)
{
	if (lane->plan.ending == ORDERLY || !lane->own->ends)
		return lane->history.messages_posted == lane->own->messages;
	return lane->history.requests_posted >= lane->own->requests_before_ending;
}

static bool may_end(const struct lane *lane)
{
	const struct history *history = &lane->history;

	if (lane->plan.ending == ORDERLY)
		return history->messages_arrived == lane->peer->messages;
	return lane->plan.ending != WRONG_KEY || history->requests_posted - history->requests_done < DEPTH;
}

static void begin_to_end(struct lane *lane)
{
	const enum ending ending = lane->plan.ending;

	lane->history.has_begun_to_end = true;
	lane->history.is_freed = ending == FREED;
	if (ending == WRONG_KEY) {
		post_with_wrong_key(lane);
	} else if (ending == FREED) {
		assert_ok(dat_ep_free(lane->side.ep));
	} else {
		const DAT_RETURN status = dat_ep_disconnect(lane->side.ep, ending == ABRUPT ? DAT_CLOSE_ABRUPT_FLAG
											    : DAT_CLOSE_GRACEFUL_FLAG);

		/* A graceful one is refused while the peer's is being wound up. */
		if (status != DAT_SUCCESS)
			require(ending == GRACEFUL && ep_state(&lane->side) != DAT_EP_STATE_CONNECTED);
	}
}

/* On cma, the accept of a request that was withdrawn at once may go unanswered for longer than this test waits. */
static bool waits_in_vain(const struct player *player, const struct lane *lane)
{
	return player->peer_is_done && lane->history.stage == CONNECTING && !lane->history.has_begun_to_end &&
	       !lane->own->requests && lane->plan.attempt != ACCEPTED && is_provider(&lane->side, "CMA");
}

bool make_move(struct player *player, struct lane *lane)
{
	const struct history *history = &lane->history;

	if (history->stage == IDLE && lane->own->requests) {
		start_connecting(player, lane);
		return true;
	}
	if (waits_in_vain(player, lane)) {
		cancel(lane);
		return true;
	}
	if (history->stage == IDLE || history->stage == ENDED || history->is_freed)
		return false;
	if (!history->receive_failed && draw(&player->dice, 2) && post_next_receive(lane))
		return true;
	if (history->stage == CONNECTED && !history->has_begun_to_end) {
		if (!has_posted_enough(lane) && post_random_request(lane, &player->dice))
			return true;
		if (lane->own->ends && has_posted_enough(lane) && may_end(lane)) {
			begin_to_end(lane);
			return true;
		}
	}
	return !history->receive_failed && post_next_receive(lane);
}

bool refill_shared_queue(struct player *player)
{
	const size_t size = player->lanes[0].largest;

	for (uint32_t i = 0; player->srq && i < SHARED_RECEIVES; i++) {
		DAT_LMR_TRIPLET local = local_segment(&player->shared_buffer, i * size, size);

		if (player->is_posted[i])
			continue;
		assert_ok(dat_srq_post_recv(player->srq, 1, &local,
					    cookie_for((struct ticket){ SHARED_QUEUE, true, i })));
		player->is_posted[i] = true;
		return true;
	}
	return false;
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
			assert_ok(dat_srq_resize(player->srq, SHARED_RECEIVES + extra));
	}
}
