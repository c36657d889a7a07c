/* Leads each event to the lane that it is about. */
#include "test/model/player.h"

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

static void take_completion(struct player *player, const DAT_EVENT *event)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *data = &event->event_data.dto_completion_event_data;
	const bool is_bind = event->event_number == DAT_RMR_BIND_COMPLETION_EVENT;
	const struct ticket ticket =
		ticket_of(is_bind ? event->event_data.rmr_completion_event_data.user_cookie : data->user_cookie);

	player->completions++;
	if (ticket.lane == SHARED_QUEUE) {
		struct lane *lane = lane_of(player, data->ep_handle);

		require(lane->srq && ticket.number < SHARED_RECEIVES && player->is_posted[ticket.number]);
		player->is_posted[ticket.number] = false;
		judge_arrival(lane, player->shared_buffer.bytes + (size_t)ticket.number * lane->largest, event);
		return;
	}
	require(ticket.lane < LANES);
	(ticket.is_receive ? judge_receive : judge_request)(&player->lanes[ticket.lane], ticket.number, event);
}

static bool take_completions(struct player *player)
{
	bool found = false;

	for (DAT_EVENT event; dequeue(player->side.recv_evd, &event); found = true)
		take_completion(player, &event);
	return found;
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
	require(!lane->own->requests && lane->history.stage == IDLE);
	if (arrival->conn_qual != player->second_qualifier && draw(&player->dice, 4) == 0) {
		assert_ok(dat_cr_handoff(arrival->cr_handle, player->second_qualifier));
		return;
	}
	assert_ok(dat_cr_accept(arrival->cr_handle, lane->side.ep, 0, NULL));
	lane->history.stage = CONNECTING;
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
		player->connections++;
		return;
	}
	take_completions(player);
	judge_end(lane, event->event_number);
}

/* Only a failed queue pair and the end of a connection on the shared queue may give one. */
static void take_async_event(struct player *player, const DAT_EVENT *event)
{
	assert_int_equal(event->event_number, DAT_ASYNC_ERROR_EP_BROKEN);

	struct lane *lane = lane_of(player, event->event_data.asynch_error_event_data.dat_handle);

	require((lane->srq || lane->plan.ending == WRONG_KEY) && lane->history.async_events++ == 0);
}

bool take_async_events(struct player *player)
{
	bool found = false;

	for (DAT_EVENT event; dequeue(player->side.async_evd, &event); found = true)
		take_async_event(player, &event);
	return found;
}

bool take_events(struct player *player)
{
	bool found = take_completions(player);

	for (DAT_EVENT event; dequeue(player->side.connect_evd, &event); found = true)
		take_connection_event(player, &event);
	return take_async_events(player) || found;
}
