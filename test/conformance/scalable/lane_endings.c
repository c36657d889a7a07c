/* How a connected scalable endpoint ends. */
#include "test/support/scalable.h"

enum {
	PIECE_SIZE = 256 << 10,
	PIECES = 16,
};

static void post_a_receive_on_each(const struct scalable *scalable)
{
	for (DAT_COUNT i = 0; i < scalable->count; i++)
		post_receives(scalable->lanes[i], 0, 1);
}

/* Call it after the event. The flushes of those receives must be there already. */
static void assert_all_ended(const struct scalable *scalable)
{
	for (DAT_COUNT i = 0; i < scalable->count; i++) {
		assert_flushed(scalable->whole->recv_evd, 0, 1);
		assert_int_equal(ep_state(scalable->lanes[i]), DAT_EP_STATE_DISCONNECTED);
	}
	expect_silence(scalable->whole->connect_evd);
}

SCALABLE_TEST(one_event_follows_the_flushes_of_all_lanes)
{
	post_a_receive_on_each(client);
	post_a_receive_on_each(server);
	assert_ok(datx_sep_disconnect(server->whole->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(client->whole, DISCONNECTED);
	assert_all_ended(client);
	expect_connection_event(server->whole, DISCONNECTED);
	assert_all_ended(server);
}

SCALABLE_TEST(a_broken_lane_ends_the_others)
{
	const struct doomed_write write = prepare_doomed_write(client->lanes[1], server->lanes[1]);

	post_a_receive_on_each(client);
	post_a_receive_on_each(server);
	assert_ok(post_doomed_write(client->lanes[1], write));
	expect_completion(client->whole->request_evd, 0, write.status);
	expect_connection_event(client->whole, BROKEN);
	assert_all_ended(client);
	expect_connection_end(server->whole);
	assert_all_ended(server);
}

SCALABLE_TEST(a_graceful_disconnect_loses_nothing_of_a_lane_that_is_4_mib_behind)
{
	const size_t size = (size_t)PIECES * PIECE_SIZE;
	const struct buffer from = create_buffer(client->whole, size, ALL_RIGHTS);
	const struct buffer to = create_buffer(server->whole, size, ALL_RIGHTS);

	fill_pattern(from.bytes, size, 1);
	for (uint64_t n = 0; n < PIECES; n++) {
		DAT_LMR_TRIPLET segment = local_segment(&to, n * PIECE_SIZE, PIECE_SIZE);

		assert_ok(dat_ep_post_recv(server->lanes[1]->ep, 1, &segment, cookie_of(n), NO_FLAGS));
	}
	for (uint64_t n = 0; n < PIECES; n++) {
		DAT_LMR_TRIPLET segment = local_segment(&from, n * PIECE_SIZE, PIECE_SIZE);

		assert_ok(dat_ep_post_send(client->lanes[1]->ep, 1, &segment, cookie_of(n), NO_FLAGS));
	}
	assert_ok(datx_sep_disconnect(client->whole->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_completions(client->whole->request_evd, 0, PIECES, DAT_DTO_SUCCESS);
	expect_completions(server->whole->recv_evd, 0, PIECES, DAT_DTO_SUCCESS);
	expect_connection_event(client->whole, DISCONNECTED);
	expect_connection_event(server->whole, DISCONNECTED);
	require(has_pattern(to.bytes, size, 1));
}

SCALABLE_TEST(a_graceful_disconnect_closes_no_lane_until_all_have_drained)
{
	stall_requests(client->lanes[2]);
	assert_ok(datx_sep_disconnect(client->whole->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_silence(client->whole->connect_evd);
	for (size_t i = 0; i < LANES; i++)
		assert_int_equal(ep_state(server->lanes[i]), DAT_EP_STATE_CONNECTED);
	post_receives(server->lanes[2], 0, 1);
	expect_success(server->whole->recv_evd, 0);
	expect_success(client->whole->request_evd, 0);
	expect_connection_event(client->whole, DISCONNECTED);
	expect_connection_event(server->whole, DISCONNECTED);
}

SCALABLE_TEST(an_abrupt_disconnect_overtakes_a_graceful_one)
{
	stall_requests(client->lanes[2]);
	assert_ok(datx_sep_disconnect(client->whole->ep, DAT_CLOSE_GRACEFUL_FLAG));
	assert_ok(datx_sep_disconnect(client->whole->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(client->whole, DISCONNECTED);
	assert_flushed(client->whole->request_evd, 0, 1);
	expect_connection_event(server->whole, DISCONNECTED);
	expect_silence(client->whole->connect_evd);
}

SCALABLE_TEST(freed_lanes_can_be_reset_and_joined_again)
{
	post_a_receive_on_each(client);
	assert_ok(datx_sep_free(client->whole->ep));
	expect_connection_event(client->whole, DISCONNECTED);
	assert_all_ended(client);
	expect_connection_event(server->whole, DISCONNECTED);
	assert_ok(datx_sep_free(server->whole->ep));
	for (size_t i = 0; i < LANES; i++) {
		assert_ok(dat_ep_reset(client->lanes[i]->ep));
		assert_ok(dat_ep_reset(server->lanes[i]->ep));
	}
	client = join_lanes(client->whole, LANES, client->lanes);
	server = join_lanes(server->whole, LANES, server->lanes);
	connect_lanes(client, server);
	assert_lanes_work(client, server);
}

SIDE_TEST(an_adapter_closes_abruptly_with_scalable_endpoints_in_every_state)
{
	struct side *closing = open_lane_listener(), *holder = sibling_of(side);
	const struct scalable *client = create_scalable(side, LANES), *connected = create_scalable(closing, LANES);
	const struct scalable *requesting = create_scalable(closing, 2), *accepting = create_scalable(closing, 2);
	const struct scalable *idle = create_scalable(closing, 1);
	struct lane_header header = lane_header(2, NULL);

	connect_lanes(client, connected);
	post_a_receive_on_each(client);
	post_a_receive_on_each(connected);
	post_writes(connected->lanes[1], client->lanes[1], 1, 2, NO_FLAGS);

	listen_for_lanes(holder);
	assert_ok(try_connect_lanes(requesting, holder, TEST_TIMEOUT));
	expect_lanes_request(holder, 2);

	holder->connect_evd = create_evd(side, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	renew_ep(holder, NULL);
	assert_ok(try_connect_with(holder, closing, sizeof(header), &header));
	assert_ok(datx_sep_accept(accepting->whole->ep, expect_lanes_request(closing, 2), 0, NULL));
	expect_connection_event(holder, ESTABLISHED);

	assert_bad_state(close_adapter(closing->ia, DAT_CLOSE_GRACEFUL_FLAG), IA_IN_USE);
	assert_ok(close_adapter(closing->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_error_type(datx_sep_free(idle->whole->ep), DAT_INVALID_HANDLE);
	expect_connection_end(holder);
	expect_connection_end(client->whole);
	assert_all_ended(client);
}
