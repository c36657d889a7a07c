/* A peer that is killed at each step of connecting. It connects its lanes by hand, so that it can stop between them. */
#include "test/support/process.h"
#include "test/support/remote.h"
#include "test/support/scalable.h"

/* Step n is after n lanes have been established at the peer. */
static uint8_t read_step(void)
{
	uint8_t step;

	channel_receive(PARENT_CHANNEL, &step, sizeof(step));
	return step;
}

static void await_death(void)
{
	tell_partner();
	channel_await_end(PARENT_CHANNEL);
}

CHILD_ROLE(request_some_lanes)
{
	const uint8_t step = read_step();
	const struct side *side = open_side();
	struct lane_header header = lane_header(LANES, NULL);
	struct introduction listener;

	channel_receive(PARENT_CHANNEL, &listener, sizeof(listener));
	for (uint8_t i = 0; i == 0 || i < step; i++) {
		const struct side *lane = sibling_of(side);

		assert_ok(dat_ep_connect(lane->ep, (DAT_IA_ADDRESS_PTR)&listener.address, listener.qualifier,
					 DAT_TIMEOUT_INFINITE, sizeof(header), &header, DAT_QOS_BEST_EFFORT,
					 DAT_CONNECT_DEFAULT_FLAG));
		if (step == 0)
			break;
		memcpy(&header, expect_connection_event(lane, ESTABLISHED).private_data, sizeof(header));
		header.number = i + 1;
	}
	await_death();
}

CHILD_ROLE(accept_some_lanes)
{
	const uint8_t step = read_step();
	const struct side *side = open_listening_side();

	introduce(side);
	for (int i = 0; i < LANES; i++) {
		const DAT_CR_HANDLE cr = expect_request(side);
		struct lane_header header;

		if (i == step)
			break;

		const struct side *lane = sibling_of(side);

		memcpy(&header, query_request(cr).private_data, sizeof(header));
		memset(header.token, 1, sizeof(header.token));
		assert_ok(dat_cr_accept(cr, lane->ep, sizeof(header), &header));
		expect_connection_event(lane, ESTABLISHED);
	}
	await_death();
}

static struct child *spawn_for_step(const char *role, uint8_t step)
{
	struct child *child = spawn_role(role);

	channel_send(child->channel, &step, sizeof(step));
	return child;
}

/* After the one event no lane has a connection, and the adapter has nothing left but what the test has made. */
static void assert_nothing_is_left(const struct side *side, const struct scalable *scalable)
{
	for (size_t i = 0; i < LANES; i++) {
		const DAT_EP_STATE state = ep_state(scalable->lanes[i]);

		require(state == DAT_EP_STATE_DISCONNECTED || state == DAT_EP_STATE_UNCONNECTED);
	}
	expect_silence(side->connect_evd);
	free_scalable(scalable);
	assert_empty(side->connect_evd);
	assert_ok(dat_ep_free(side->ep));
	close_side_gracefully(side);
}

static void lose_requester(uint8_t step)
{
	const struct side *side = open_lane_listener();
	const struct scalable *server = create_scalable(side, LANES);
	struct child *child = spawn_for_step("request_some_lanes", step);

	introduce_on(child->channel, side);

	const DAT_CR_HANDLE cr = expect_lanes_request(side, LANES);

	if (step > 0)
		assert_ok(datx_sep_accept(server->whole->ep, cr, 0, NULL));
	if (step == LANES)
		expect_established(server, LANES);
	await_child(child);
	kill_child(child);
	if (step == 0)
		assert_ok(datx_sep_accept(server->whole->ep, cr, 0, NULL));
	if (step == LANES)
		expect_connection_end(server->whole);
	else
		expect_connection_event(server->whole, ACCEPT_COMPLETION_ERROR);
	assert_nothing_is_left(side, server);
}

static void lose_acceptor(uint8_t step)
{
	const struct side *side = open_listening_side();
	const struct scalable *client = create_scalable(side, LANES);
	struct child *child = spawn_for_step("accept_some_lanes", step);
	struct introduction listener;

	channel_receive(child->channel, &listener, sizeof(listener));
	assert_ok(datx_sep_connect(client->whole->ep, (DAT_IA_ADDRESS_PTR)&listener.address, listener.qualifier,
				   DAT_TIMEOUT_INFINITE, 0, NULL));
	if (step == LANES)
		expect_established(client, LANES);
	await_child(child);
	kill_child(child);

	const DAT_EVENT event = next_event(side->connect_evd);
	const DAT_EVENT_NUMBER end = event.event_number;

	assert_ptr_equal(event.event_data.connect_event_data.ep_handle, client->whole->ep);
	if (step == LANES)
		require(end == DAT_CONNECTION_EVENT_BROKEN || end == DAT_CONNECTION_EVENT_DISCONNECTED);
	else
		require(end == DAT_CONNECTION_EVENT_BROKEN || end == DAT_CONNECTION_EVENT_NON_PEER_REJECTED ||
			end == DAT_CONNECTION_EVENT_UNREACHABLE);
	assert_nothing_is_left(side, client);
}

static void at_each_step(void (*lose_peer)(uint8_t step))
{
	size_t descriptors = 0;

	for (int step = 0; step <= LANES; step++) {
		notice_deaths_soon();
		lose_peer((uint8_t)step);
		require(run_deferred());
		/* Libraries may keep what they open at their first use. */
		if (step == 0)
			descriptors = count_descriptors();
		assert_int_equal(count_descriptors(), descriptors);
	}
}

TEST(a_requester_that_is_killed_at_any_step_gives_one_event)
{
	at_each_step(lose_requester);
}

TEST(an_acceptor_that_is_killed_at_any_step_gives_one_event)
{
	at_each_step(lose_acceptor);
}
