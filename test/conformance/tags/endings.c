/* What the end of a connection does to tagged work. */
#include "test/support/tag.h"

static void assert_flushed_now(const struct side *side, bool is_send, uint64_t n)
{
	DAT_EVENT event;

	assert_ok(dat_evd_dequeue(side->recv_evd, &event));

	const struct tag_event tagged = tag_event_of(&event);

	assert_true(tagged.is_send == is_send && tagged.transfer.status == DAT_DTO_ERR_FLUSHED);
	assert_int_equal(tagged.transfer.user_cookie.as_64, n);
}

TAGGED_TEST(an_end_flushes_what_needs_the_connection_and_keeps_the_rest)
{
	const DATX_BUFFER to = tag_buffer(server, 5, LONG_SIZE);

	receive_tagged(server, 0, (DATX_MATCH){ server->ep, 50, 0 });
	receive_tagged(server, 1, (DATX_MATCH){ .tag = 51 });
	send_tagged(client, 0, 1, 8);
	expect_sent(client, 0);
	send_tagged(client, 1, 2, LONG_SIZE);
	send_tagged(client, 2, 3, LONG_SIZE);

	const DATX_TAG_INFO claimed = await_held(server, (DATX_MATCH){ .tag = 3 }, true);

	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_flushed_now(client, true, 1);
	assert_flushed_now(client, true, 2);
	assert_flushed_now(server, false, 0);
	assert_empty(server->recv_evd);

	send_tagged(client, 3, 0, 8);
	assert_flushed_now(client, true, 3);
	assert_bad_argument(datx_tag_recv_claimed(server->tagq, &to, claimed.claim, cookie_of(5)), 3);
	receive_tagged(server, 2, (DATX_MATCH){ server->ep, 2, 0 });
	assert_flushed_now(server, false, 2);
	receive_tagged(server, 3, (DATX_MATCH){ server->ep, 0, ANY_TAG });
	expect_received(server, 3, 0, 8);
	assert_ok(datx_tag_cancel(server->tagq, cookie_of(1)));
}

TAGGED_TEST(a_later_message_never_takes_the_receive_of_one_that_an_end_cuts_off)
{
	DAT_EVENT event;
	unsigned int ended = 0;

	receive_tagged(server, 0, (DATX_MATCH){ server->ep, 7, 0 });
	receive_tagged(server, 1, (DATX_MATCH){ server->ep, 7, 0 });
	send_tagged(client, 0, 7, LONG_SIZE);
	send_tagged(client, 1, 7, 8);
	expect_sent(client, 1);
	disconnect_pair(server, client, DAT_CLOSE_ABRUPT_FLAG);
	for (; dat_evd_dequeue(server->recv_evd, &event) == DAT_SUCCESS; ended++) {
		const DAT_DTO_COMPLETION_EVENT_DATA transfer = tag_event_of(&event).transfer;

		if (transfer.status != DAT_DTO_ERR_FLUSHED)
			assert_int_equal(transfer.transfered_length, transfer.user_cookie.as_64 ? 8 : LONG_SIZE);
	}
	assert_int_equal(ended, 2);
}

TAGGED_TEST(a_reset_forgets_the_held_messages_and_the_endpoint_connects_again)
{
	DATX_TAG_INFO info;

	for (uint64_t n = 0; n < 3; n++) {
		send_tagged(client, n, 1, 8);
		expect_sent(client, n);
		await_held(server, (DATX_MATCH){ .tag = 1 }, false);
		disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
		assert_ok(dat_ep_reset(client->ep));
		assert_ok(dat_ep_reset(server->ep));
		assert_status(datx_tag_probe(server->tagq, &(DATX_MATCH){ .tag = 1 }, DAT_FALSE, &info),
			      DAT_QUEUE_EMPTY);
		receive_tagged(server, n, (DATX_MATCH){ server->ep, 2, 0 });
		connect_pair(client, server);
		send_tagged(client, n, 2, LONG_SIZE);
		expect_received(server, n, n, LONG_SIZE);
		expect_sent(client, n);
	}
}

TAGGED_TEST(freeing_an_endpoint_flushes_its_work_and_drops_its_messages)
{
	DATX_TAG_INFO info;

	send_tagged(client, 0, 1, 8);
	await_held(server, (DATX_MATCH){ .tag = 1 }, false);
	send_until_matched(server, 1, 1, 8);
	receive_tagged(server, 2, (DATX_MATCH){ server->ep, 2, 0 });
	assert_ok(dat_ep_free(server->ep));
	assert_flushed_now(server, true, 1);
	assert_flushed_now(server, false, 2);
	assert_status(datx_tag_probe(server->tagq, &(DATX_MATCH){ .tag = 1 }, DAT_FALSE, &info), DAT_QUEUE_EMPTY);
	assert_bad_handle(datx_tag_send(server->ep, &(DATX_BUFFER){ 0 }, 0, DAT_FALSE, cookie_of(0), NO_FLAGS), EP);
}

TAGGED_TEST(a_graceful_disconnect_waits_for_sends_that_are_matched_late)
{
	DAT_BOOLEAN requests_idle;

	send_tagged(client, 0, 0, LONG_SIZE);
	send_until_matched(client, 1, 1, 8);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	assert_bad_state(datx_tag_send(client->ep, &(DATX_BUFFER){ 0 }, 0, DAT_FALSE, cookie_of(2), NO_FLAGS),
			 EP_DISCPENDING);
	expect_silence(client->connect_evd);
	assert_ok(dat_ep_get_status(client->ep, NULL, NULL, &requests_idle));
	assert_false(requests_idle);
	for (uint64_t n = 0; n < 2; n++) {
		receive_tagged(server, n, (DATX_MATCH){ .tag = n });
		expect_received(server, n, n, n ? 8 : LONG_SIZE);
	}
	expect_connection_event(client, DISCONNECTED);
	expect_connection_event(server, DISCONNECTED);
	expect_sent(client, 0);
	expect_sent(client, 1);
}

TAGGED_TEST(a_receiver_that_disconnects_gracefully_first_answers_what_it_has_matched)
{
	send_tagged(client, 0, 0, LONG_SIZE);
	await_held(server, (DATX_MATCH){ 0 }, false);
	receive_tagged(server, 0, (DATX_MATCH){ 0 });
	disconnect_pair(server, client, DAT_CLOSE_GRACEFUL_FLAG);
	expect_received(server, 0, 0, LONG_SIZE);
	expect_sent(client, 0);
}

TEST(a_graceful_disconnect_gives_up_on_a_send_that_is_never_matched)
{
	set_environment("DAPL_DISCONNECT_TIMEOUT_MS", "100");

	const struct side *client = open_tagged_side(NULL), *server = open_tagged_side(NULL);

	connect_pair(client, server);
	send_until_matched(client, 0, 0, 8);
	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
	assert_flushed_now(client, true, 0);
}

TEST(a_rejected_endpoint_flushes_the_receives_that_name_it)
{
	const struct side *client = open_tagged_side(NULL), *server = open_tagged_side(NULL);

	receive_tagged(client, 0, (DATX_MATCH){ .source = client->ep });
	assert_ok(dat_cr_reject(request_connection(client, server), 0, NULL));
	expect_connection_event(client, PEER_REJECTED);
	assert_flushed_now(client, false, 0);
}

TAGGED_TEST(an_adapter_closes_abruptly_with_every_kind_of_work_pending)
{
	send_tagged(client, 0, 0, 8);
	send_tagged(client, 1, 1, LONG_SIZE);
	send_until_matched(client, 2, 2, 8);
	await_held(server, (DATX_MATCH){ .tag = 2 }, true);
	send_tagged(server, 3, 3, LONG_SIZE);
	receive_tagged(server, 4, (DATX_MATCH){ .tag = 4 });
	receive_tagged(server, 5, (DATX_MATCH){ .tag = 1 });
	assert_bad_state(close_adapter(server->ia, DAT_CLOSE_GRACEFUL_FLAG), IA_IN_USE);
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_error_type(datx_tag_cancel(server->tagq, cookie_of(4)), DAT_INVALID_HANDLE);
	expect_connection_end(client);
}
