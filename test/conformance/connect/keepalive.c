/* DAPL_KEEPALIVE_MS on a healthy connection: neither program notices it. deaths.c has the peer that is gone. */
#include "test/support/suite.h"

/* A test that is given connected sides which send keep-alives all the time. */
#define KEEPALIVE_TEST(name)                                                                                           \
	static void name##_body(struct side *client, struct side *server);                                             \
	TEST(name)                                                                                                     \
	{                                                                                                              \
		set_environment("DAPL_KEEPALIVE_MS", "2");                                                             \
		struct side *client = open_side(), *server = open_listening_side();                                    \
		connect_pair(client, server);                                                                          \
		name##_body(client, server);                                                                           \
	}                                                                                                              \
	static void name##_body(struct side *client, struct side *server)

static void assert_nothing_is_queued(const struct side *side)
{
	assert_empty(side->recv_evd);
	assert_empty(side->request_evd);
	assert_empty(side->connect_evd);
	assert_empty(side->async_evd);
}

KEEPALIVE_TEST(keepalives_give_no_event_take_no_receive_and_change_no_memory)
{
	post_receives(server, 0, 1);
	pause_for(4 * (uint64_t)QUIET_TIME);
	assert_nothing_is_queued(client);
	assert_nothing_is_queued(server);
	assert_true(bytes_are(server->buffer.bytes, (size_t)SLOT_COUNT * SLOT_SIZE, 0));
	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
	assert_flushed(server->recv_evd, 0, 1);
	assert_nothing_is_queued(client);
	assert_nothing_is_queued(server);
}

KEEPALIVE_TEST(a_queue_holds_exactly_its_depth_beside_the_keepalives_however_long_it_stays_full)
{
	for (uint64_t first = 0; first < 4 * (uint64_t)DEFAULT_DEPTH; first += DEFAULT_DEPTH) {
		for (uint64_t n = first; n < first + DEFAULT_DEPTH; n++) {
			post_writes(client, server, n, n + 1, NO_FLAGS);
			pause_for(MILLISECOND);
		}
		pause_for(QUIET_TIME);
		assert_error_type(post_write(client, server, 0, NO_FLAGS), DAT_INSUFFICIENT_RESOURCES);
		expect_completions(client->request_evd, first, first + DEFAULT_DEPTH, DAT_DTO_SUCCESS);
	}
	assert_nothing_is_queued(client);
}

KEEPALIVE_TEST(keepalives_behind_a_send_that_waits_break_nothing_and_are_not_flushed_as_work)
{
	stall_requests(client);
	pause_for(QUIET_TIME);
	post_writes(client, server, 1, DEFAULT_DEPTH, NO_FLAGS);
	expect_silence(client->connect_evd);
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_flushed(client->request_evd, 0, DEFAULT_DEPTH);
	assert_nothing_is_queued(client);
}

KEEPALIVE_TEST(the_keepalives_of_an_endpoint_with_no_request_evd_allow_no_request_and_stop_no_graceful_close)
{
	struct side *sender = sibling_of(client), *receiver = sibling_of(server);
	DAT_EP_ATTR attributes = attributes_for(client, DEFAULT_DEPTH);

	attributes.max_request_dtos = attributes.max_request_iov = 0;
	receiver->request_evd = DAT_HANDLE_NULL;
	renew_ep(receiver, &attributes);
	connect_pair(sender, receiver);
	expect_silence(receiver->connect_evd);
	assert_bad_state(post_send(receiver, 0, NO_FLAGS), EP_EVD_REQUEST);
	post_receives(receiver, 0, 1);
	post_sends(sender, 0, 1);
	expect_success(receiver->recv_evd, 0);
	expect_success(sender->request_evd, 0);
	disconnect_pair(receiver, sender, DAT_CLOSE_GRACEFUL_FLAG);
	assert_ok(dat_ep_free(receiver->ep));
	assert_ok(dat_ep_free(server->ep));
	close_side_gracefully(server);
}
