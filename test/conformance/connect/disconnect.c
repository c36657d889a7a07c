/* Ending a connection: one event at each end, after each outstanding transfer has completed exactly once. */
#include "test/support/suite.h"

enum {
	STALLED_END = 5
};

static void assert_nothing_more(const struct side *side)
{
	expect_silence(side->connect_evd);
	assert_empty(side->recv_evd);
	assert_empty(side->request_evd);
}

/* Leaves a send and, behind it, requests up to STALLED_END outstanding. Some are suppressed. */
static void post_stalled_requests(const struct side *side, const struct side *peer)
{
	stall_requests(side);
	post_writes(side, peer, 1, 3, SUPPRESS);
	assert_ok(post_read(side, peer, 3, NO_FLAGS));
	post_writes(side, peer, 4, STALLED_END, SUPPRESS);
}

static void expect_stalled_requests_flushed(const struct side *side)
{
	expect_connection_event(side, DISCONNECTED);
	assert_flushed(side->request_evd, 0, STALLED_END);
	assert_nothing_more(side);
}

PAIR_TEST(either_end_disconnects_either_way_and_receives_are_flushed_first)
{
	for (int round = 0; round < 4; round++) {
		const struct side *ends[] = { sibling_of(client), sibling_of(server) };

		connect_pair(ends[0], ends[1]);
		post_receives(ends[0], 0, DEFAULT_DEPTH);
		post_receives(ends[1], 0, DEFAULT_DEPTH);
		disconnect_pair(ends[round % 2], ends[1 - round % 2],
				round / 2 ? DAT_CLOSE_GRACEFUL_FLAG : DAT_CLOSE_ABRUPT_FLAG);
		for (size_t i = 0; i < COUNT_OF(ends); i++) {
			assert_flushed(ends[i]->recv_evd, 0, DEFAULT_DEPTH);
			assert_ok(dat_ep_free(ends[i]->ep));
		}
	}
	assert_nothing_more(client);
	assert_nothing_more(server);
	assert_empty(client->async_evd);
	assert_empty(server->async_evd);
}

CONNECTED_TEST(receives_are_flushed_as_receives_when_an_abrupt_disconnect_returns)
{
	post_receives(client, 0, 4);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	assert_flushed(client->recv_evd, 0, 3);

	const DAT_DTO_COMPLETION_EVENT_DATA last = expect_completion(client->recv_evd, 3, DAT_DTO_ERR_FLUSHED);

	assert_ptr_equal(last.ep_handle, client->ep);
	assert_int_equal(last.operation, DAT_DTO_RECEIVE);
	expect_connection_event(server, DISCONNECTED);
}

PAIR_TEST(both_ends_disconnecting_at_once_get_one_event_each)
{
	for (int round = 0; round < 4; round++) {
		const struct side *one = sibling_of(client), *other = sibling_of(server);

		connect_pair(one, other);
		assert_ok(dat_ep_disconnect(one->ep, round % 2 ? DAT_CLOSE_GRACEFUL_FLAG : DAT_CLOSE_ABRUPT_FLAG));
		disconnect_pair(other, one, round / 2 ? DAT_CLOSE_GRACEFUL_FLAG : DAT_CLOSE_ABRUPT_FLAG);
	}
	assert_nothing_more(client);
	assert_nothing_more(server);
}

CONNECTED_TEST(an_abrupt_disconnect_flushes_requests_suppressed_ones_too)
{
	post_stalled_requests(client, server);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_stalled_requests_flushed(client);
}

CONNECTED_TEST(the_peers_disconnect_flushes_requests)
{
	post_stalled_requests(client, server);
	assert_ok(dat_ep_disconnect(server->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_stalled_requests_flushed(client);
}

CONNECTED_TEST(freeing_a_connected_endpoint_flushes_it_and_tells_both_ends)
{
	const bool stalls = !provider_of(client)->needs_receive_first;

	post_receives(client, 0, 3);
	if (stalls)
		post_stalled_requests(client, server);
	assert_ok(dat_ep_free(client->ep));
	assert_flushed(client->recv_evd, 0, 3);
	expect_connection_event(client, DISCONNECTED);
	assert_flushed(client->request_evd, 0, stalls ? STALLED_END : 0);
	assert_nothing_more(client);
	expect_connection_event(server, DISCONNECTED);
}

SIDE_TEST(freeing_an_unconnected_endpoint_flushes_its_receives_with_no_event)
{
	post_receives(side, 0, 3);
	assert_ok(dat_ep_free(side->ep));
	assert_flushed(side->recv_evd, 0, 3);
	assert_nothing_more(side);
}

CONNECTED_TEST(completions_outlive_their_endpoint)
{
	post_receives(server, 0, 4);
	post_sends(client, 0, 2);
	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
	assert_ok(dat_ep_free(server->ep));
	post_receives(sibling_of(server), 8, 12);
	assert_ptr_equal(expect_success(server->recv_evd, 0).ep_handle, server->ep);
	expect_success(server->recv_evd, 1);
	assert_flushed(server->recv_evd, 2, 4);
	assert_nothing_more(server);
}

CONNECTED_TEST(suppressed_requests_that_succeeded_are_not_flushed)
{
	post_writes(client, server, 0, 3, SUPPRESS);
	assert_eventually(slots_arrived(server, 0, 3));
	/* No completion can tell that the writes are acknowledged, but a message sent after them can. */
	post_receives(client, 8, 9);
	post_sends(server, 8, 9);
	expect_success(server->request_evd, 8);
	expect_success(client->recv_evd, 8);
	pause_for(QUIET_TIME);
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_nothing_more(client);
}

PAIR_TEST(suppressed_sends_that_arrived_are_not_flushed_when_the_peer_leaves)
{
	if (quirks_of(client)->flushes_by_itself)
		skip_on_this_provider("the driver may flush requests that have finished");

	const DAT_CLOSE_FLAGS kinds[] = { DAT_CLOSE_ABRUPT_FLAG, DAT_CLOSE_GRACEFUL_FLAG };

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		const struct side *sender = sibling_of(client), *receiver = sibling_of(server);

		connect_pair(sender, receiver);
		post_receives(receiver, 0, 8);
		for (uint64_t n = 0; n < 8; n++)
			assert_ok(post_send(sender, n, SUPPRESS));
		expect_completions(receiver->recv_evd, 0, 8, DAT_DTO_SUCCESS);
		/* Its answer shows that the acknowledgements have arrived. */
		assert_ok(post_read(receiver, sender, 8, NO_FLAGS));
		expect_success(receiver->request_evd, 8);
		pause_for(QUIET_TIME);
		disconnect_pair(receiver, sender, kinds[i]);
		assert_nothing_more(sender);
	}
}

CONNECTED_TEST(a_graceful_disconnect_lets_a_full_queue_finish)
{
	const size_t size = 1 << 19;
	const struct buffer source = create_buffer(client, size, ALL_RIGHTS);
	const struct buffer target = create_buffer(server, size, ALL_RIGHTS);
	DAT_LMR_TRIPLET local = local_segment(&source, 0, size);
	const DAT_RMR_TRIPLET remote = remote_segment(&target, 0, size);

	fill_pattern(source.bytes, size, 1);
	post_receives(server, 1, 9);
	assert_ok(dat_ep_post_rdma_write(client->ep, 1, &local, cookie_of(0), &remote, NO_FLAGS));
	post_sends(client, 1, 8);
	post_writes(client, server, 9, DEFAULT_DEPTH + 1, SUPPRESS);
	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);

	expect_completions(client->request_evd, 0, 8, DAT_DTO_SUCCESS);
	assert_nothing_more(client);
	expect_completions(server->recv_evd, 1, 8, DAT_DTO_SUCCESS);
	assert_flushed(server->recv_evd, 8, 9);
	assert_true(has_pattern(target.bytes, size, 1));
	assert_true(slots_arrived(server, 1, 8) && slots_arrived(server, 9, DEFAULT_DEPTH + 1));
}

/* Returns a connected client whose graceful disconnect waits for a receive that the server has not posted. */
static const struct side *start_stalled_disconnect(const struct side *server, const char *timeout_ms)
{
	set_environment("DAPL_DISCONNECT_TIMEOUT_MS", timeout_ms);

	const struct side *client = open_side();

	connect_pair(client, server);
	post_stalled_requests(client, server);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	return client;
}

static const struct side *start_endless_disconnect(const struct side *server)
{
	const struct side *client = start_stalled_disconnect(server, "100000");

	expect_silence(client->connect_evd);
	assert_int_equal(ep_state(client), DAT_EP_STATE_DISCONNECT_PENDING);
	return client;
}

TEST(a_graceful_disconnect_waits_for_a_late_receive)
{
	const struct side *server = open_listening_side(), *client = start_endless_disconnect(server);

	post_receives(server, 0, 1);
	expect_connection_event(client, DISCONNECTED);
	expect_connection_event(server, DISCONNECTED);
	expect_success(server->recv_evd, 0);
	expect_success(client->request_evd, 0);
	expect_success(client->request_evd, 3);
	assert_true(slots_arrived(server, 0, 3) && slots_arrived(server, 4, STALLED_END));
	assert_nothing_more(client);
}

TEST(a_second_graceful_disconnect_succeeds_and_changes_nothing)
{
	const struct side *server = open_listening_side(), *client = start_endless_disconnect(server);

	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	assert_int_equal(ep_state(client), DAT_EP_STATE_DISCONNECT_PENDING);
	post_receives(server, 0, 1);
	expect_connection_event(client, DISCONNECTED);
	expect_success(client->request_evd, 0);
	expect_success(client->request_evd, 3);
	assert_nothing_more(client);
}

TEST(an_abrupt_disconnect_cuts_a_graceful_one_short)
{
	const struct side *server = open_listening_side(), *client = start_endless_disconnect(server);

	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_stalled_requests_flushed(client);
	expect_connection_event(server, DISCONNECTED);
}

TEST(freeing_the_endpoint_cuts_a_graceful_disconnect_short)
{
	const struct side *server = open_listening_side(), *client = start_endless_disconnect(server);

	assert_ok(dat_ep_free(client->ep));
	expect_stalled_requests_flushed(client);
	expect_connection_event(server, DISCONNECTED);
}

TEST(the_peer_cuts_a_graceful_disconnect_short)
{
	const struct side *server = open_listening_side(), *client = start_endless_disconnect(server);

	assert_ok(dat_ep_disconnect(server->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_stalled_requests_flushed(client);
}

TEST(a_graceful_disconnect_gives_up_after_the_configured_time)
{
	const struct side *server = open_listening_side();
	const uint64_t start = now();
	const struct side *client = start_stalled_disconnect(server, "500");

	expect_connection_event(server, DISCONNECTED);
	/* The upper bound is the default, which would mean that the setting was not read. */
	assert_in_range(now() - start, 500 * (uint64_t)MILLISECOND, 10 * (uint64_t)SECOND);
	expect_stalled_requests_flushed(client);
}

PAIR_TEST(an_acceptor_that_disconnects_at_once_still_ends_the_requesters_connection)
{
	assert_ok(dat_cr_accept(request_connection(client, server), server->ep, 0, NULL));
	assert_ok(dat_ep_disconnect(server->ep, DAT_CLOSE_ABRUPT_FLAG));
	if (next_event(client->connect_evd).event_number == DAT_CONNECTION_EVENT_ESTABLISHED)
		expect_connection_event(client, DISCONNECTED);
	assert_int_equal(ep_state(client), DAT_EP_STATE_DISCONNECTED);
}

TEST(a_graceful_disconnect_outlasts_its_time_out_for_suppressed_writes_that_are_moving)
{
	const size_t size = 1 << 20;

	set_environment("DAPL_DISCONNECT_TIMEOUT_MS", "1");

	struct side *client = open_side();
	struct side *server = open_listening_side();
	const struct buffer source = create_buffer(client, 10 * size, ALL_RIGHTS);
	const struct buffer sink = create_buffer(server, 10 * size, ALL_RIGHTS);

	connect_pair(client, server);
	fill_pattern(source.bytes, 10 * size, 1);
	for (size_t n = 0; n < 10; n++) {
		DAT_LMR_TRIPLET local = local_segment(&source, n * size, size);
		const DAT_RMR_TRIPLET remote = remote_segment(&sink, n * size, size);

		assert_ok(dat_ep_post_rdma_write(client->ep, 1, &local, cookie_of(n), &remote, SUPPRESS));
	}

	const uint64_t began = now();

	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
	/* The writes have earned a second. Only a machine too slow for that may have flushed them. */
	if (now() - began < SECOND) {
		assert_empty(client->request_evd);
		assert_true(has_pattern(sink.bytes, 10 * size, 1));
	}
}
