/* Leads each event to the lane that it is about. */
#include "test/stress/model/player.h"

static bool dequeue(DAT_EVD_HANDLE evd, DAT_EVENT *event)
{
	const DAT_RETURN status = dat_evd_dequeue(evd, event);

	if (DAT_GET_TYPE(status) == DAT_QUEUE_EMPTY)
		return false;
	assert_ok(status);
	return true;
}

static struct lane *lane_of(struct player *player, DAT_EP_HANDLE ep)
{
	for (size_t i = 0; i < LANES; i++)
		if (player->lanes[i].side.ep == ep)
			return &player->lanes[i];
	fail_at(HERE, "an event names an endpoint that no lane has");
}

/* Returns the lane that it is about. */
static struct lane *take_completion(struct player *player, const DAT_EVENT *event)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *data = &event->event_data.dto_completion_event_data;
	const bool is_bind = event->event_number == DAT_RMR_BIND_COMPLETION_EVENT;
	const struct ticket ticket =
		ticket_of(is_bind ? event->event_data.rmr_completion_event_data.user_cookie : data->user_cookie);

	player->account->completions++;
	if (ticket.lane == SHARED_QUEUE) {
		struct lane *lane = lane_of(player, data->ep_handle);

		require(lane->srq && ticket.number < SHARED_RECEIVES && player->is_posted[ticket.number]);
		player->is_posted[ticket.number] = false;
		judge_arrival(lane, player->shared_buffer.bytes + (size_t)ticket.number * player->largest, event);
		return lane;
	}
	require(ticket.lane < LANES);
	(ticket.is_receive ? judge_receive : judge_request)(&player->lanes[ticket.lane], ticket.number, event);
	return &player->lanes[ticket.lane];
}

/* A request that was given up may arrive after its episode. */
static void answer_request(struct player *player, const DAT_CR_ARRIVAL_EVENT_DATA *arrival)
{
	struct label label;

	memcpy(&label, query_request(arrival->cr_handle).private_data, sizeof(label));
	require(label.lane < LANES && label.episode <= player->episode);

	struct lane *lane = &player->lanes[label.lane];

	if (label.episode < player->episode || lane->plan.attempt == REJECTED) {
		assert_ok(dat_cr_reject(arrival->cr_handle, 0, NULL));
		return;
	}
	require(!lane->own->requests && lane->history->stage == IDLE);
	if (arrival->conn_qual != player->second_qualifier && draw(&player->dice, 4) == 0) {
		assert_ok(dat_cr_handoff(arrival->cr_handle, player->second_qualifier));
		return;
	}
	assert_ok(dat_cr_accept(arrival->cr_handle, lane->side.ep, 0, NULL));
	lane->history->stage = CONNECTING;
}

static void take_connection_event(struct player *player, const DAT_EVENT *event)
{
	if (event->event_number == DAT_CONNECTION_REQUEST_EVENT) {
		answer_request(player, &event->event_data.cr_arrival_event_data);
		return;
	}

	struct lane *lane = lane_of(player, event->event_data.connect_event_data.ep_handle);

	if (event->event_number == DAT_CONNECTION_EVENT_ESTABLISHED) {
		judge_establishment(lane);
		player->account->connections++;
		return;
	}
	if (player->side.recv_evd == player->side.connect_evd) {
		judge_end(lane, event->event_number);
		return;
	}
	for (DAT_EVENT completion; dequeue(player->side.recv_evd, &completion);)
		take_completion(player, &completion);
	judge_end(lane, event->event_number);
	judge_remaining_work(lane);
}

/* Only a failed queue pair and the end of a connection on the shared queue may give one. */
static void take_async_event(struct player *player, const DAT_EVENT *event)
{
	assert_int_equal(event->event_number, DAT_ASYNC_ERROR_EP_BROKEN);

	struct lane *lane = lane_of(player, event->event_data.asynch_error_event_data.dat_handle);

	if (!(lane->srq || may_fail(lane)) || lane->history->async_events++ > 0) {
		describe_lane(lane);
		fail_at(HERE, "EP_BROKEN came with no cause, or twice");
	}
}

bool take_async_events(struct player *player)
{
	bool found = false;

	for (DAT_EVENT event; dequeue(player->side.async_evd, &event); found = true)
		take_async_event(player, &event);
	return found;
}

static bool is_completion(const DAT_EVENT *event)
{
	return event->event_number == DAT_DTO_COMPLETION_EVENT ||
	       event->event_number == DAT_RMR_BIND_COMPLETION_EVENT ||
	       (uint32_t)event->event_number == DAT_IB_DTO_EVENT;
}

static bool drain(struct player *player, DAT_EVD_HANDLE evd)
{
	bool found = false;

	for (DAT_EVENT event; dequeue(evd, &event); found = true) {
		if (is_completion(&event))
			answer_completion(take_completion(player, &event));
		else
			take_connection_event(player, &event);
	}
	return found;
}

bool take_events(struct player *player)
{
	bool found = drain(player, player->side.recv_evd);

	if (player->side.connect_evd != player->side.recv_evd)
		found |= drain(player, player->side.connect_evd);
	for (struct lane *lane = player->lanes; lane < player->lanes + LANES; lane++)
		if (lane->history->stage == ENDING)
			judge_remaining_work(lane);
	return take_async_events(player) || found;
}
