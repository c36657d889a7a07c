/* What a requester is told, and when, of requests that its peer has carried out. */
#include "test/soft/path.h"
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
