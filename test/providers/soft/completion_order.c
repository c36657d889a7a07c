/* What a requester is told, and when, of requests that its peer has carried out. */
#include "test/providers/soft/path.h"
#include "test/support/child_peer.h"

enum {
	ROUND_TRIPS = 400,
	/* A poller's first messages still go through the library's thread. */
	ROUND_TRIPS_PER_ATTITUDE = 100,
};

static DAT_DTO_COMPLETION_EVENT_DATA take_completion(DAT_EVD_HANDLE evd, bool polls)
{
	const DAT_EVENT event = polls ? poll_event(evd) : next_event(evd);

	assert_int_equal(event.event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);
	return event.event_data.dto_completion_event_data;
}

CHILD_ROLE(answer_each_message)
{
	const struct side *side = accept_parent();

	tell_partner();
	for (uint64_t n = 0; n < ROUND_TRIPS; n++) {
		const bool polls = n / ROUND_TRIPS_PER_ATTITUDE / 2;
		DAT_LMR_TRIPLET reply =
			local_segment(&side->buffer, 0, take_completion(side->recv_evd, polls).transfered_length);

		post_receives(side, 0, 1);
		assert_ok(dat_ep_post_send(side->ep, 1, &reply, cookie_of(n), NO_FLAGS));
		take_completion(side->request_evd, polls);
	}
}

EACH_PATH_TEST(a_send_completes_before_the_reply_to_it_on_a_shared_evd)
{
	struct side *side = open_side();

	side->recv_evd = side->request_evd;
	renew_ep(side, NULL);

	struct child *peer = connect_to_child(side, "answer_each_message")->child;

	for (uint64_t n = 0; n < ROUND_TRIPS; n++) {
		const bool polls = n / ROUND_TRIPS_PER_ATTITUDE % 2;
		DAT_LMR_TRIPLET message = local_segment(&side->buffer, 0, n % 2 ? 8 : SLOT_SIZE);

		post_receives(side, 1, 2);
		assert_ok(dat_ep_post_send(side->ep, 1, &message, cookie_of(0), NO_FLAGS));
		assert_int_equal(take_completion(side->recv_evd, polls).operation, DAT_DTO_SEND);
		assert_int_equal(take_completion(side->recv_evd, polls).operation, DAT_DTO_RECEIVE);
	}
	expect_clean_exit(peer);
}

/* The server polls, and so has not acknowledged them yet. */
static void land_suppressed_requests(const struct side *client, const struct side *server)
{
	post_receives(server, 3, 4);
	for (int i = 0; i < 500; i++)
		assert_empty(server->recv_evd);
	post_writes(client, server, 0, 3, SUPPRESS);
	assert_ok(post_send(client, 3, SUPPRESS));
	take_completion(server->recv_evd, true);
}

EACH_PATH_TEST(suppressed_requests_that_the_peer_has_seen_are_not_flushed_whoever_disconnects)
{
	const struct side *client = open_side(), *server = open_listening_side();

	for (int round = 0; round < 8; round++) {
		const struct side *ends[] = { sibling_of(client), sibling_of(server) };

		connect_pair(ends[0], ends[1]);
		land_suppressed_requests(ends[0], ends[1]);
		disconnect_pair(ends[round % 2], ends[1 - round % 2], DAT_CLOSE_ABRUPT_FLAG);
		assert_empty(client->request_evd);
	}
}

/* As at the end of an MPI job. */
EACH_PATH_CONNECTED_TEST(a_message_into_a_freed_region_flushes_no_suppressed_send_that_had_arrived)
{
	post_receives(client, 0, 1);
	post_receives(server, 0, 3);
	for (uint64_t n = 0; n < 3; n++)
		assert_ok(post_send(client, n, SUPPRESS));
	for (uint64_t n = 0; n < 3; n++)
		expect_success(server->recv_evd, n);
	assert_ok(dat_lmr_free(client->buffer.lmr));
	post_sends(server, 0, 1);
	expect_connection_event(client, BROKEN);
	assert_empty(client->request_evd);
}

CHILD_ROLE(take_one_message)
{
	const struct side *side = accept_parent();

	tell_partner();
	expect_success(side->recv_evd, 0);
	tell_partner();
	await_partner();
}

TEST(a_graceful_disconnect_in_shared_memory_does_not_wait_for_a_stopped_peer_that_has_done_all)
{
	force_path("shm");
	set_environment("DAPL_DISCONNECT_TIMEOUT_MS", "600000");

	const struct side *side = open_side();
	const struct child *peer = connect_to_child(side, "take_one_message")->child;

	assert_ok(post_send(side, 0, SUPPRESS));
	await_child(peer);
	stop_child(peer);
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(side, DISCONNECTED);
	assert_empty(side->request_evd);
}

EACH_PATH_TEST(a_read_does_not_land_after_an_abrupt_disconnect_has_returned)
{
	const struct side *side = open_side();
	const struct child_peer *peer;

	set_environment("DAPL_SOFT_CROSS_MEMORY", "0");
	peer = connect_to_child(side, "stay_connected");
	stop_child(peer->child);
	assert_ok(post_read(side, &peer->side, 1, NO_FLAGS));
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_ABRUPT_FLAG));
	assert_ok(dat_lmr_free(side->buffer.lmr));
	resume_child(peer->child);
	expect_connection_event(side, DISCONNECTED);
	assert_flushed(side->request_evd, 1, 2);
}
