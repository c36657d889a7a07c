/* However a connection ends, its places are free at once, and are not given back again with its events. */
#include "test/support/child_peer.h"
#include "test/support/layout.h"
#include "test/support/stx.h"

enum {
	BUDGET = 8,
	/* Requests 1 to PENDING. */
	PENDING = 5,
};

struct busy_link {
	struct side *client, *server;
	DATX_STX_HANDLE stx;
	bool is_stalled;
};

/*
 * Request 1 has completed, and its event is not dequeued. Where a send can wait, the others are behind one, and two of
 * them are suppressed. Elsewhere they may finish at any time, so all ask for their events.
 */
static void post_pending(struct busy_link link)
{
	memset(slot(link.server, 1), 0, SLOT_SIZE);
	post_writes(link.client, link.server, 1, 2, NO_FLAGS);
	assert_eventually(slots_arrived(link.server, 1, 2));
	if (link.is_stalled)
		post_sends(link.client, 2, 3);
	for (uint64_t n = 2 + link.is_stalled; n <= PENDING; n++)
		post_writes(link.client, link.server, n, n + 1, link.is_stalled && n % 2 ? SUPPRESS : NO_FLAGS);
	assert_int_equal(outstanding(link.stx), PENDING);
}

static struct busy_link connect_busy(const struct side *client, const struct side *server)
{
	DATX_STX_HANDLE stx = create_stx(client, BUDGET);
	const struct stx_link link = connect_from_stx(client, server, stx, BUDGET);
	const struct busy_link busy = { link.client, link.server, stx, !provider_of(client)->needs_receive_first };

	post_pending(busy);
	return busy;
}

static void assert_all_given_back(struct busy_link link)
{
	assert_int_equal(outstanding(link.stx), 0);
	for (uint64_t n = 1; n <= PENDING; n++) {
		const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(link.client->request_evd);

		assert_int_equal(data.user_cookie.as_64, n);
		assert_ptr_equal(data.ep_handle, link.client->ep);
		if (link.is_stalled && n > 1)
			assert_int_equal(data.status, DAT_DTO_ERR_FLUSHED);
		assert_int_equal(outstanding(link.stx), 0);
	}
	assert_empty(link.client->request_evd);
}

PAIR_TEST(an_abrupt_disconnect_by_either_end_gives_the_places_back_and_a_reset_keeps_the_context)
{
	const struct busy_link link = connect_busy(client, server);

	disconnect_pair(link.client, link.server, DAT_CLOSE_ABRUPT_FLAG);
	assert_all_given_back(link);

	assert_ok(dat_ep_reset(link.client->ep));
	assert_ok(dat_ep_reset(link.server->ep));
	connect_pair(link.client, link.server);
	post_pending(link);
	assert_ok(dat_ep_disconnect(link.server->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_end(link.client);
	expect_connection_end(link.server);
	assert_all_given_back(link);
	assert_budget_is_whole(client, server, link.stx);
}

PAIR_TEST(a_graceful_disconnect_lets_the_requests_finish_and_gives_the_places_back)
{
	const struct busy_link link = connect_busy(client, server);

	assert_ok(dat_ep_disconnect(link.client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	if (link.is_stalled) {
		assert_bad_state(post_send(link.client, 9, NO_FLAGS), EP_DISCPENDING);
		assert_int_equal(outstanding(link.stx), PENDING);
		post_receives(link.server, 2, 3);
	}
	expect_connection_event(link.client, DISCONNECTED);
	expect_connection_event(link.server, DISCONNECTED);
	assert_int_equal(outstanding(link.stx), 0);
	for (uint64_t n = 1; n <= PENDING; n++)
		if (!link.is_stalled || n == 1 || n % 2 == 0)
			expect_success(client->request_evd, n);
	assert_empty(client->request_evd);
	assert_delivered(client, slots_arrived(server, 1, PENDING + 1));
	assert_budget_is_whole(client, server, link.stx);
}

TEST(a_graceful_disconnect_that_gives_up_gives_the_places_back)
{
	set_environment("DAPL_DISCONNECT_TIMEOUT_MS", "100");

	const struct side *client = open_side(), *server = open_listening_side();

	need_sends_that_wait(client);

	const struct busy_link link = connect_busy(client, server);

	disconnect_pair(link.client, link.server, DAT_CLOSE_GRACEFUL_FLAG);
	assert_all_given_back(link);
}

PAIR_TEST(freeing_an_endpoint_gives_its_places_back_and_its_events_outlast_the_context)
{
	struct busy_link link = connect_busy(client, server);

	assert_ok(dat_ep_free(link.client->ep));
	expect_connection_end(link.client);
	expect_connection_end(link.server);
	assert_int_equal(outstanding(link.stx), 0);
	assert_ok(datx_stx_free(link.stx));
	link.stx = create_stx(client, BUDGET);
	assert_all_given_back(link);
	assert_budget_is_whole(client, server, link.stx);
}

PAIR_TEST(the_events_of_a_former_connection_free_no_place_of_the_next)
{
	const struct busy_link link = connect_busy(client, server);

	disconnect_pair(link.client, link.server, DAT_CLOSE_ABRUPT_FLAG);
	assert_ok(dat_ep_reset(link.client->ep));
	assert_ok(dat_ep_reset(link.server->ep));
	connect_pair(link.client, link.server);
	post_writes(link.client, server, 10, 10 + BUDGET, NO_FLAGS);
	for (uint64_t n = 1; n <= PENDING; n++) {
		assert_int_equal(next_completion(client->request_evd).user_cookie.as_64, n);
		assert_int_equal(outstanding(link.stx), BUDGET);
	}
	expect_completions(client->request_evd, 10, 10 + BUDGET, DAT_DTO_SUCCESS);
	assert_int_equal(outstanding(link.stx), 0);
}

PAIR_TEST(a_broken_connection_gives_back_its_own_places_alone)
{
	DATX_STX_HANDLE stx = create_stx(client, BUDGET);
	const struct stx_link broken = connect_from_stx(client, server, stx, BUDGET),
			      spared = connect_from_stx(client, server, stx, BUDGET);
	unsigned int successes = 0;

	post_writes(spared.client, server, 10, 12, NO_FLAGS);
	assert_ok(post_doomed_write(broken.client, prepare_doomed_write(client, server)));
	start_layout(broken.client, READ_LAYOUT, local_column(&client->buffer, 8, 8, 3),
		     remote_column(&server->buffer, 8, 16, 3), 1, SUPPRESS);
	expect_connection_event(broken.client, BROKEN);
	expect_connection_end(broken.server);
	assert_int_equal(outstanding(stx), 2);
	for (int i = 0; i < 4; i++) {
		const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(client->request_evd);

		assert_int_equal(data.status == DAT_DTO_SUCCESS, data.ep_handle == spared.client->ep);
		successes += data.status == DAT_DTO_SUCCESS;
		assert_int_equal(outstanding(stx), 2 - successes);
	}
	assert_empty(client->request_evd);
	assert_budget_is_whole(client, server, stx);
}

PAIR_TEST(a_post_after_the_end_is_flushed_and_needs_no_place)
{
	DATX_STX_HANDLE stx = create_stx(client, 1);
	const struct stx_link ended = connect_from_stx(client, server, stx, 1),
			      busy = connect_from_stx(client, server, stx, 1);

	disconnect_pair(ended.client, ended.server, DAT_CLOSE_GRACEFUL_FLAG);
	post_sends(ended.client, 0, 3);
	assert_int_equal(outstanding(stx), 0);
	post_writes(busy.client, server, 3, 4, NO_FLAGS);
	assert_flushed(client->request_evd, 0, 3);
	assert_ok(post_send(ended.client, 4, SUPPRESS));
	assert_int_equal(outstanding(stx), 1);
	assert_int_equal(next_completion(client->request_evd).user_cookie.as_64 +
				 next_completion(client->request_evd).user_cookie.as_64,
			 3 + 4);
	assert_budget_is_whole(client, server, stx);
}

TEST(a_peer_that_dies_holds_no_places)
{
	notice_deaths_soon();

	const struct side *side = open_side();
	DATX_STX_HANDLE stx = create_stx(side, BUDGET);
	const struct side *sender = stx_sibling_of(side, stx, BUDGET);
	const struct child_peer *peer = connect_to_child(sender, "stay_connected");

	/* The child has one receive. */
	post_sends(sender, 0, provider_of(side)->needs_receive_first ? 1 : BUDGET);
	assert_int_not_equal(outstanding(stx), 0);
	kill_child(peer->child);
	expect_connection_end(sender);
	assert_int_equal(outstanding(stx), 0);
}

PAIR_TEST(an_adapter_closes_abruptly_with_requests_pending_on_a_context)
{
	const struct busy_link link = connect_busy(client, server);

	stx_sibling_of(client, link.stx, 1);
	create_stx(client, 1);
	assert_bad_state(close_adapter(client->ia, DAT_CLOSE_GRACEFUL_FLAG), IA_IN_USE);
	assert_int_equal(outstanding(link.stx), PENDING);
	assert_ok(close_adapter(client->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_error_type(datx_stx_query(link.stx, NULL, NULL), DAT_INVALID_HANDLE);
	assert_error_type(post_send(link.client, 0, NO_FLAGS), DAT_INVALID_HANDLE);
	expect_connection_end(link.server);
}
