/* Scalable endpoints against ordinary ones, which know nothing of the header or write it themselves. */
#include "test/support/scalable.h"

static const uint8_t some_token[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };

static struct side *request_lane(const struct side *side, const struct side *listener, struct lane_header header)
{
	struct side *lane = new_lane(side);

	assert_ok(try_connect_with(lane, listener, sizeof(header), &header));
	return lane;
}

static void assert_refused(const struct side *side, const struct side *listener, struct lane_header header)
{
	const struct side *lane = request_lane(side, listener, header);

	expect_connection_event(lane, NON_PEER_REJECTED);
	assert_empty(listener->cr_evd);
}

/* Connects lane 0 by hand, and returns the accept's header. */
static struct lane_header begin_requesting(const struct side *side, const struct scalable *server, uint8_t offered)
{
	struct lane_header header = lane_header(offered, NULL);

	assert_ok(try_connect_with(side, server->whole, sizeof(header), &header));
	assert_ok(datx_sep_accept(server->whole->ep, expect_lanes_request(server->whole, offered), 0, NULL));

	const DAT_CONNECTION_EVENT_DATA accept = expect_connection_event(side, ESTABLISHED);

	header = read_lane_header(accept.private_data, accept.private_data_size, (uint8_t)server->count);
	require(!bytes_are(header.token, sizeof(header.token), 0));
	return header;
}

static struct side *add_lane(const struct side *side, const struct scalable *server, struct lane_header header)
{
	struct side *lane = request_lane(side, server->whole, header);

	expect_connection_event(lane, ESTABLISHED);
	return lane;
}

SIDE_TEST(a_listener_refuses_a_wrong_token_or_index_and_waits_for_the_right_ones)
{
	const struct side *listener = open_lane_listener();
	struct side *elsewhere = sibling_of(listener);
	const struct scalable *server = create_scalable(listener, LANES);
	const struct lane_header accept = begin_requesting(side, server, LANES + 1);
	struct lane_header near_miss = lane_header(1, accept.token);

	listen_for_lanes(elsewhere);
	near_miss.token[0] ^= 0x80;
	assert_refused(side, listener, near_miss);
	assert_refused(side, listener, lane_header(0, accept.token));
	assert_refused(side, listener, lane_header(LANES, accept.token));
	assert_refused(side, listener, lane_header(UINT8_MAX, accept.token));
	assert_refused(side, elsewhere, lane_header(1, accept.token));

	const struct side *last = add_lane(side, server, lane_header(2, accept.token));

	assert_refused(side, listener, lane_header(2, accept.token));
	assert_empty(listener->connect_evd);
	assert_error_type(post_send(server->lanes[0], 0, NO_FLAGS), DAT_INVALID_STATE);

	const struct side *middle = add_lane(side, server, lane_header(1, accept.token));

	expect_established(server, LANES);
	assert_refused(side, listener, lane_header(1, accept.token));
	assert_connection_works(side, server->lanes[0]);
	assert_connection_works(middle, server->lanes[1]);
	assert_connection_works(last, server->lanes[2]);
}

SIDE_TEST(a_listener_refuses_a_count_out_of_range)
{
	const struct side *listener = open_lane_listener();

	assert_refused(side, listener, lane_header(0, NULL));
	assert_refused(side, listener, lane_header(DATX_MAX_LANES + 1, NULL));
	assert_refused(side, listener, lane_header(1, some_token));
}

SIDE_TEST(a_message_on_an_early_lane_follows_the_establishment)
{
	const struct scalable *server = create_scalable(open_lane_listener(), 2);

	post_receives(server->lanes[0], 0, 1);

	const struct lane_header accept = begin_requesting(side, server, 2);

	post_sends(side, 0, 1);
	expect_success(side->request_evd, 0);
	expect_silence(server->whole->recv_evd);
	add_lane(side, server, lane_header(1, accept.token));
	expect_success(server->whole->recv_evd, 0);
	expect_established(server, 2);
	require(slots_arrived(server->lanes[0], 0, 1));
}

SIDE_TEST(an_acceptor_gives_up_when_lane_0_ends)
{
	const struct scalable *server = create_scalable(open_lane_listener(), LANES);
	const struct lane_header accept = begin_requesting(side, server, LANES);
	const struct side *second = add_lane(side, server, lane_header(1, accept.token));

	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(side, DISCONNECTED);
	expect_connection_event(server->whole, ACCEPT_COMPLETION_ERROR);
	expect_connection_end(second);
	assert_refused(side, server->whole, lane_header(2, accept.token));
	assert_empty(server->whole->connect_evd);
}

SIDE_TEST(the_other_lanes_finish_their_sends_when_the_peer_closes_one)
{
	const struct scalable *server = create_scalable(open_lane_listener(), 2);
	const struct lane_header accept = begin_requesting(side, server, 2);
	const struct side *second = add_lane(side, server, lane_header(1, accept.token));

	expect_established(server, 2);
	stall_requests(server->lanes[1]);
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(side, DISCONNECTED);
	assert_eventually(ep_state(server->lanes[1]) != DAT_EP_STATE_CONNECTED);
	assert_empty(server->whole->connect_evd);
	post_receives(second, 0, 1);
	expect_success(second->recv_evd, 0);
	expect_success(server->whole->request_evd, 0);
	expect_connection_event(server->whole, DISCONNECTED);
	expect_connection_event(second, DISCONNECTED);
}

SIDE_TEST(a_request_without_the_header_is_reported_untouched)
{
	const struct side *listener = open_lane_listener();
	struct lane_header later_version = lane_header(2, NULL);

	later_version.version = 2;
	assert_ok(try_connect_with(side, listener, sizeof(later_version), &later_version));

	const DAT_CR_HANDLE cr = expect_lanes_request(listener, 0);

	assert_memory_equal(query_request(cr).private_data, &later_version, sizeof(later_version));
	establish(side, listener, cr);
	assert_connection_works(side, listener);
}

static DAT_CR_HANDLE expect_lane(const struct side *listener, uint8_t number, const uint8_t *token)
{
	const DAT_CR_HANDLE cr = expect_lanes_request(listener, 0);
	const struct lane_header expected = lane_header(number, token);

	assert_memory_equal(query_request(cr).private_data, &expected, sizeof(expected));
	return cr;
}

/* Connects a scalable endpoint of two lanes to an ordinary listener, which accepts lane 0 with that data. */
static struct scalable *begin_accepting(const struct side *side, const struct side *listener, DAT_TIMEOUT timeout,
					struct lane_header *header)
{
	struct scalable *client = create_scalable(side, 2);

	assert_ok(try_connect_lanes(client, listener, timeout));
	assert_ok(dat_cr_accept(expect_lane(listener, 2, NULL), listener->ep, header ? sizeof(*header) : 0, header));
	return client;
}

/* The requester may leave before the acceptor has heard that it was connected. */
static void expect_to_be_left(const struct side *acceptor)
{
	const DAT_EVENT event = next_event(acceptor->connect_evd);

	if (event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED)
		expect_connection_end(acceptor);
	else
		assert_int_equal(event.event_number, DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
}

PAIR_TEST(a_requester_leaves_an_acceptor_that_gives_no_sound_header)
{
	struct lane_header wrong[] = { lane_header(2, NULL), lane_header(0, some_token), lane_header(3, some_token) };

	for (size_t i = 0; i <= COUNT_OF(wrong); i++) {
		const struct side *acceptor = sibling_of(server);
		const struct scalable *requester =
			begin_accepting(client, acceptor, DAT_TIMEOUT_INFINITE, i < COUNT_OF(wrong) ? &wrong[i] : NULL);

		expect_connection_event(requester->whole, NON_PEER_REJECTED);
		expect_to_be_left(acceptor);
	}
	expect_silence(server->cr_evd);
	assert_empty(client->connect_evd);
}

PAIR_TEST(a_lane_that_is_rejected_fails_the_attempt)
{
	struct lane_header accept = lane_header(2, some_token);
	const struct scalable *requester = begin_accepting(client, server, DAT_TIMEOUT_INFINITE, &accept);
	const DAT_CR_HANDLE second = expect_lane(server, 1, some_token);

	assert_error_type(post_send(requester->lanes[0], 0, NO_FLAGS), DAT_INVALID_STATE);
	assert_empty(client->connect_evd);
	assert_ok(dat_cr_reject(second, 0, NULL));
	expect_connection_event(requester->whole, NON_PEER_REJECTED);
	expect_to_be_left(server);
	expect_silence(client->connect_evd);
}

PAIR_TEST(a_lane_that_is_accepted_with_another_token_fails_the_attempt)
{
	struct lane_header accept = lane_header(2, some_token), other = lane_header(1, some_token);
	const struct scalable *requester = begin_accepting(client, server, DAT_TIMEOUT_INFINITE, &accept);

	other.token[7]++;
	assert_ok(dat_cr_accept(expect_lane(server, 1, some_token), sibling_of(server)->ep, sizeof(other), &other));
	expect_connection_event(requester->whole, NON_PEER_REJECTED);
}

PAIR_TEST(the_time_out_covers_the_later_lanes)
{
	struct lane_header accept = lane_header(2, some_token);
	const struct scalable *requester = begin_accepting(client, server, 3 * SECOND, &accept);

	expect_lane(server, 1, some_token);
	expect_connection_event(requester->whole, TIMED_OUT);
	expect_to_be_left(server);
	expect_silence(client->connect_evd);
}

PAIR_TEST(an_unanswered_attempt_times_out_or_can_be_given_up)
{
	const struct scalable *hasty = create_scalable(client, 2), *leaving = create_scalable(client, 2);

	assert_ok(try_connect_lanes(leaving, server, DAT_TIMEOUT_INFINITE));
	expect_lane(server, 2, NULL);
	assert_ok(datx_sep_disconnect(leaving->whole->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(leaving->whole, DISCONNECTED);
	assert_ok(try_connect_lanes(hasty, server, QUIET_TIME));
	expect_connection_event(hasty->whole, TIMED_OUT);
	expect_silence(client->connect_evd);
}

PAIR_TEST(an_attempt_is_refused_where_nobody_listens)
{
	const struct scalable *requester = create_scalable(client, 2);

	assert_ok(dat_psp_free(server->psp));
	assert_ok(try_connect_lanes(requester, server, DAT_TIMEOUT_INFINITE));
	expect_connection_event(requester->whole, NON_PEER_REJECTED);
}
