#include "test/model/player.h"

#include "test/support/child.h"
#include "test/support/process.h"
#include "test/support/srq.h"
#include "test/support/window.h"

#include <poll.h>
#include <sched.h>

/* Each player gives the other its own. */
static void swap(const struct player *player, const void *own, void *peers, size_t size)
{
	channel_send(player->channel, own, size);
	channel_receive(player->channel, peers, size);
}

static void open_lane(struct player *player, uint32_t number)
{
	struct lane *lane = &player->lanes[number];

	lane->number = number;
	/* An emulated adapter is slow. */
	lane->largest = is_provider(&player->side, "SOFT") ? 512 << 10 : 8 << 10;
	lane->side = player->side;
	lane->side.buffer = create_buffer(&player->side, buffer_size(lane), ALL_RIGHTS);
	lane->history.is_freed = true;
	/* On Soft-RoCE, a bind among requests that must be repeated stops the queue pair. */
	if (player->side.attributes->ia.max_rmrs > 0 && !is_soft_roce(&player->side))
		lane->window = create_window(&lane->side, number % 2 ? DAT_RMR_SCOPE_EP : DAT_RMR_SCOPE_PZ);
	swap(player, &lane->side.buffer, &lane->peer_buffer, sizeof(lane->peer_buffer));
}

struct player *open_player(uint32_t seat, int channel, uint64_t seed)
{
	struct player *player = scratch(sizeof(*player));
	struct side *side = &player->side;

	*player = (struct player){ .seat = seat, .channel = channel, .script = seed, .dice = ~seed + seat };
	*side = *open_side();
	side->recv_evd = side->request_evd = create_evd(side, EVD_LENGTH, DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG);
	side->cr_evd = side->connect_evd = create_evd(side, EVD_LENGTH, DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG);
	assert_ok(dat_cno_fd_create(side->ia, &player->cno_descriptor, &player->cno));
	assert_ok(dat_psp_create_any(side->ia, &player->second_qualifier, side->cr_evd, DAT_PSP_CONSUMER_FLAG,
				     &player->second_psp));
	start_listening(side);
	swap(player, address_of(side), &player->peer_address, sizeof(player->peer_address));
	swap(player, &side->qualifier, &player->peer_qualifier, sizeof(player->peer_qualifier));
	for (uint32_t i = 0; i < LANES; i++)
		open_lane(player, i);
	if (side->attributes->provider.srq_supported) {
		player->srq = create_srq(side, SHARED_RECEIVES);
		player->shared_buffer =
			create_buffer(side, (size_t)SHARED_RECEIVES * player->lanes[0].largest, ALL_RIGHTS);
	}
	return player;
}

static void prepare_lane(struct player *player, struct lane *lane)
{
	struct side *side = &lane->side;
	const DAT_EP_ATTR attributes = ep_attributes(DEPTH);

	lane->plan = draw_plan(&player->script);
	lane->own = &lane->plan.roles[player->seat];
	lane->peer = &lane->plan.roles[!player->seat];

	/* Soft-RoCE gives no completion for a shared receive that it was filling when its connection ended. */
	const bool may_share = !is_soft_roce(side) || (lane->plan.attempt == ACCEPTED && lane->plan.ending == ORDERLY);
	DAT_SRQ_HANDLE srq = lane->own->shares_receives && may_share ? player->srq : DAT_HANDLE_NULL;

	if (!lane->history.is_freed && !lane->own->renews_endpoint && srq == lane->srq) {
		assert_ok(dat_ep_reset(side->ep));
	} else {
		if (!lane->history.is_freed)
			assert_ok(dat_ep_free(side->ep));
		assert_ok(srq ? dat_ep_create_with_srq(side->ia, side->pz, side->recv_evd, side->request_evd,
						       side->connect_evd, srq, &attributes, &side->ep)
			      : try_create_ep(side, &attributes, &side->ep));
	}
	lane->srq = srq;
	lane->history = (struct history){ .stage = IDLE };
	memset(slot_bytes(lane, FOR_THE_PEERS_ADDS, 0), 0, sizeof(uint64_t));
}

/* An acceptor cannot tell whether a request will still come, so it counts only once it has had one. */
static bool has_lane_under_way(const struct player *player, bool as_requester)
{
	for (const struct lane *lane = player->lanes; lane < player->lanes + LANES; lane++)
		if (lane->own->requests == as_requester && lane->history.stage != ENDED &&
		    (as_requester || lane->history.stage != IDLE))
			return true;
	return false;
}

static bool make_moves(struct player *player)
{
	bool moved = refill_shared_queue(player);

	for (uint32_t rounds = 1 + draw_size(&player->dice, 2 * DEPTH); rounds > 0; rounds--)
		for (size_t i = 0; i < LANES; i++)
			moved |= make_move(player, &player->lanes[i]);
	if (moved && draw(&player->dice, 32) == 0)
		meddle(player);
	return moved;
}

static void fail_as_stuck(const struct player *player)
{
	for (size_t i = 0; i < LANES; i++)
		describe_lane(&player->lanes[i]);
	/* The other player is about to tell its half. */
	pause_for(SECOND);
	fail_at(HERE, "nothing happens in episode %u", player->episode);
}

/* A wake-up that is lost leaves the player here. */
static void sleep_until_needed(const struct player *player)
{
	struct pollfd watched[] = { { player->cno_descriptor, POLLIN, 0 }, { player->channel, POLLIN, 0 } };

	if (poll(watched, player->peer_is_done ? 1 : 2, PATIENCE / MILLISECOND) == 0)
		fail_as_stuck(player);
}

/* Each player tells the other when the connections that it asked for have ended. */
static void play_lanes(struct player *player, bool sleeps)
{
	bool has_told = false;
	uint64_t last_progress = now();
	char word = 0;

	while (!has_told || !player->peer_is_done || has_lane_under_way(player, false)) {
		const bool moved = make_moves(player);

		if (take_events(player) || moved) {
			last_progress = now();
		} else if (!has_told && !has_lane_under_way(player, true)) {
			channel_send(player->channel, &word, 1);
			has_told = true;
		} else if (!player->peer_is_done && is_readable(player->channel)) {
			channel_receive(player->channel, &word, 1);
			player->peer_is_done = true;
		} else if (sleeps) {
			sleep_until_needed(player);
		} else if (now() - last_progress < PATIENCE) {
			sched_yield();
		} else {
			fail_as_stuck(player);
		}
	}
}

static void check_shared_queue(struct player *player)
{
	DAT_COUNT posted = 0;

	for (size_t i = 0; i < SHARED_RECEIVES; i++)
		posted += player->is_posted[i];
	assert_int_equal(query_srq(player->srq).outstanding_dto_count, posted);
	assert_int_equal(query_srq(player->srq).available_dto_count, posted);
	take_async_events(player);
	for (const struct lane *lane = player->lanes; lane < player->lanes + LANES; lane++)
		if (lane->srq && lane->history.was_established && !lane->history.is_freed)
			assert_eventually(!take_async_events(player) && lane->history.async_events == 1);
}

void play_episode(struct player *player)
{
	const bool sleeps = draw(&player->dice, 2);
	uint32_t peers_episode;

	player->episode++;
	player->peer_is_done = false;
	for (size_t i = 0; i < LANES; i++)
		prepare_lane(player, &player->lanes[i]);
	assert_ok(dat_evd_modify_cno(player->side.recv_evd, sleeps ? player->cno : DAT_HANDLE_NULL));
	assert_ok(dat_evd_modify_cno(player->side.connect_evd, sleeps ? player->cno : DAT_HANDLE_NULL));
	swap(player, &player->episode, &peers_episode, sizeof(peers_episode));
	play_lanes(player, sleeps);
	if (player->srq)
		check_shared_queue(player);
}

void close_player(struct player *player)
{
	uint32_t peers_episode;

	player->episode++;
	swap(player, &player->episode, &peers_episode, sizeof(peers_episode));
	pause_for(QUIET_TIME);
	take_events(player);
	assert_ok(close_adapter(player->side.ia, DAT_CLOSE_ABRUPT_FLAG));
}
