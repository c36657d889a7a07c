/* A player's adapter and endpoints. */
#include "test/stress/model/player.h"

#include "test/support/child.h"
#include "test/support/srq.h"
#include "test/support/window.h"

void meet_peer(void)
{
	char word = 0;

	channel_send(PARENT_CHANNEL, &word, 1);
	channel_receive(PARENT_CHANNEL, &word, 1);
}

DAT_COUNT count_shared_receives(const struct player *player)
{
	DAT_COUNT posted = 0;

	for (size_t i = 0; i < SHARED_RECEIVES; i++)
		posted += player->is_posted[i];
	return posted;
}

static void open_lane(struct player *player, uint32_t number)
{
	struct lane *lane = &player->lanes[number];
	const size_t size = buffer_size(player->largest);

	lane->number = number;
	lane->provider = provider_of(&player->side);
	lane->is_soft = !lane->provider->uses_verbs;
	lane->ledger = player->ledger;
	lane->account = player->account;
	lane->peer_account = player->peer_account;
	lane->side = player->side;
	lane->is_mapped = draw(&player->dice, 2);
	lane->side.buffer =
		(struct buffer){ .bytes = lane->is_mapped ? allocate_memory(&lane->side, size) : scratch_pages(size) };
	lane->snapshot = scratch_pages(size);
	lane->window_buffer = &player->side.buffer;
	/* On Soft-RoCE, a bind among requests that must be repeated stops the queue pair. */
	if (player->side.attributes->ia.max_rmrs > 0 && !is_soft_roce(&player->side))
		lane->window = create_window(&lane->side, number % 2 ? DAT_RMR_SCOPE_EP : DAT_RMR_SCOPE_PZ);
}

static void create_evds(struct side *side, bool as_one)
{
	const DAT_EVD_FLAGS transfers = DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG;
	const DAT_EVD_FLAGS connections = DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG;

	side->recv_evd = side->request_evd = create_evd(side, EVD_LENGTH, as_one ? transfers | connections : transfers);
	side->cr_evd = side->connect_evd = as_one ? side->recv_evd : create_evd(side, EVD_LENGTH, connections);
}

struct player *open_player(uint32_t seat)
{
	struct player *player = scratch(sizeof(*player));
	struct ledger *ledger = open_ledger();
	struct side *side = &player->side;

	*player = (struct player){
		.seat = seat,
		.ledger = ledger,
		.account = &ledger->accounts[seat],
		.peer_account = &ledger->accounts[!seat],
		.script = ledger->seed,
		.dice = ~ledger->seed + seat,
	};
	*side = *open_side();
	/* An emulated adapter is slow. */
	player->largest = provider_of(side)->uses_verbs ? 8 << 10 : 512 << 10;
	create_evds(side, draw(&player->script, 2) == seat);
	assert_ok(dat_cno_fd_create(side->ia, &player->cno_descriptor, &player->cno));
	assert_ok(dat_psp_create_any(side->ia, &player->second_qualifier, side->cr_evd, DAT_PSP_CONSUMER_FLAG,
				     &player->second_psp));
	start_listening(side);
	for (uint32_t i = 0; i < LANES; i++)
		open_lane(player, i);
	if (side->attributes->provider.srq_supported) {
		player->srq = create_srq(side, SHARED_RECEIVES);
		player->shared_buffer = create_buffer(side, (size_t)SHARED_RECEIVES * player->largest, ALL_RIGHTS);
	}
	player->account->pid = getpid();
	player->account->qualifier = side->qualifier;
	memcpy(&player->account->address, address_of(side), sizeof(player->account->address));
	meet_peer();
	player->peer_address = player->peer_account->address;
	return player;
}

/*
 * Soft-RoCE gives no completion for a shared receive that it was filling when its connection ended. Where receives must
 * come first, a message that is lost would spoil the sender's count of those that are left.
 */
static bool may_share_receives(const struct player *player, const struct plan *plan)
{
	return !(is_soft_roce(&player->side) || player->lanes[0].provider->needs_receive_first) ||
	       (plan->attempt == ACCEPTED && plan->ending == ORDERLY && player->plan.departure == STAYS);
}

static void prepare_lane(struct player *player, struct lane *lane)
{
	struct side *side = &lane->side;
	const DAT_EP_ATTR attributes = ep_attributes(DEPTH);
	const bool has_endpoint = lane->history && !lane->history->is_freed;

	lane->episode = player->episode;
	lane->plan = player->plan.lanes[lane->number];
	lane->own = &lane->plan.roles[player->seat];
	lane->peer = &lane->plan.roles[!player->seat];
	lane->history = &player->account->histories[player->episode - 1][lane->number];
	lane->peer_history = &player->peer_account->histories[player->episode - 1][lane->number];

	DAT_SRQ_HANDLE srq =
		lane->own->shares_receives && may_share_receives(player, &lane->plan) ? player->srq : DAT_HANDLE_NULL;

	if (has_endpoint && !lane->own->renews_endpoint && srq == lane->srq) {
		assert_ok(dat_ep_reset(side->ep));
	} else {
		if (has_endpoint)
			assert_ok(dat_ep_free(side->ep));
		assert_ok(srq ? dat_ep_create_with_srq(side->ia, side->pz, side->recv_evd, side->request_evd,
						       side->connect_evd, srq, &attributes, &side->ep)
			      : try_create_ep(side, &attributes, &side->ep));
	}
	lane->srq = srq;
	lane->history->has_srq = srq != DAT_HANDLE_NULL;
	prepare_regions(lane, player->largest);
}

void prepare_episode(struct player *player)
{
	const bool is_last = ++player->episode == player->ledger->episodes;

	player->plan = draw_episode(&player->script, is_last ? player->ledger->departure : STAYS, player->largest,
				    must_have(&player->side, FEATURE_IMMEDIATE_DATA));
	player->peer_is_done = false;
	player->refills_late = draw(&player->dice, 3) == 0;
	player->refill_time = 0;
	player->completions_before_leaving = player->account->completions + draw(&player->dice, 4 * DEPTH);
	for (size_t i = 0; i < LANES; i++)
		prepare_lane(player, &player->lanes[i]);
}

/* No event may follow the last end. */
void close_player(struct player *player)
{
	player->episode++;
	pause_for(LONGEST_PAUSE);
	take_events(player);
	assert_ok(close_adapter(player->side.ia, DAT_CLOSE_ABRUPT_FLAG));
}
