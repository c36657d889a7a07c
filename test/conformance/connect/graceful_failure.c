/* A connection that breaks while its program is leaving. An MPI waits for DISCONNECTED alone then. */
#include "test/support/suite.h"

/* Leaves the client's BROKEN, and the failure of its write 0, undequeued. Returns that write's status. */
static DAT_DTO_COMPLETION_STATUS break_unseen(const struct side *client, const struct side *server)
{
	const struct doomed_write write = prepare_doomed_write(client, server);

	assert_ok(post_doomed_write(client, write));
	assert_eventually(ep_state(client) == DAT_EP_STATE_DISCONNECTED);
	return write.status;
}

CONNECTED_TEST(a_graceful_disconnect_turns_an_undequeued_broken_into_disconnected_and_keeps_the_failure)
{
	const DAT_DTO_COMPLETION_STATUS status = break_unseen(client, server);

	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(client, DISCONNECTED);
	expect_completion(client->request_evd, 0, status);
	expect_silence(client->connect_evd);
}

CONNECTED_TEST(an_abrupt_disconnect_leaves_an_undequeued_broken_as_it_is)
{
	break_unseen(client, server);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(client, BROKEN);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_silence(client->connect_evd);
}

CONNECTED_TEST(a_graceful_disconnect_changes_no_other_endpoints_broken)
{
	const struct side *other = sibling_of(client);

	connect_pair(other, sibling_of(server));
	break_unseen(client, server);
	break_unseen(other, server);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(client, DISCONNECTED);
	expect_connection_event(other, BROKEN);
}

CONNECTED_TEST(a_graceful_disconnect_does_not_hide_a_failure_of_the_next_connection)
{
	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
	assert_ok(dat_ep_reset(client->ep));
	assert_ok(dat_ep_reset(server->ep));
	connect_pair(client, server);
	break_unseen(client, server);
	expect_connection_event(client, BROKEN);
}

CONNECTED_TEST(a_request_that_fails_during_a_graceful_disconnect_still_ends_in_disconnected)
{
	struct side stale = *server;

	stale.buffer = create_buffer(server, 2 * (size_t)SLOT_SIZE, ALL_RIGHTS);
	assert_ok(dat_lmr_free(stale.buffer.lmr));
	stall_requests(client);
	post_writes(client, &stale, 1, 2, NO_FLAGS);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	post_receives(server, 0, 1);
	expect_connection_event(client, DISCONNECTED);
	expect_success(client->request_evd, 0);
	expect_completion(client->request_evd, 1, DAT_DTO_ERR_REMOTE_ACCESS);
}

/* The rounds vary which end leaves first, and whether the failure has happened by then. */
PAIR_TEST(both_ends_get_disconnected_though_a_last_message_meets_a_freed_region)
{
	for (size_t round = 0; round < 4; round++) {
		struct side *ends[] = { sibling_of(client), sibling_of(server) };

		ends[1]->buffer = create_buffer(server, SLOT_SIZE, ALL_RIGHTS);
		connect_pair(ends[0], ends[1]);
		post_receives(ends[1], 0, 1);
		assert_ok(dat_lmr_free(ends[1]->buffer.lmr));
		post_sends(ends[0], 0, 1);
		if (round / 2)
			assert_eventually(ep_state(ends[1]) == DAT_EP_STATE_DISCONNECTED);
		assert_ok(dat_ep_disconnect(ends[round % 2]->ep, DAT_CLOSE_GRACEFUL_FLAG));
		disconnect_pair(ends[1 - round % 2], ends[round % 2], DAT_CLOSE_GRACEFUL_FLAG);
	}
}
