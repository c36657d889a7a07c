/* Which message goes to which receive. */
#include "test/support/tag.h"
#include "test/support/task.h"

#include <stdatomic.h>

static const size_t sizes[] = { 0, 1, 40, 41, EAGER_SIZE, EAGER_SIZE + 1, LONG_SIZE };

TAGGED_TEST(a_message_of_each_size_arrives_whether_or_not_it_is_expected)
{
	for (uint64_t n = 0; n < 2 * COUNT_OF(sizes); n++) {
		const size_t size = sizes[n / 2];
		const DATX_MATCH match = { .source = server->ep, .tag = ~n };

		if (n % 2)
			receive_tagged(server, n, match);
		send_tagged(client, n, ~n, size);
		if (n % 2 == 0) {
			assert_int_equal(await_held(server, match, false).length, size);
			receive_tagged(server, n, match);
		}

		const DATX_TAG_INFO info = expect_received(server, n, n, size);

		assert_true(info.source == server->ep && info.tag == ~n);

		const struct tag_event sent = expect_sent(client, n);

		assert_true(sent.transfer.ep_handle == client->ep && sent.info.tag == ~n);
		assert_int_equal(sent.transfer.transfered_length, size);
	}
}

TAGGED_TEST(the_acceptor_may_send_first_and_an_empty_buffer_needs_no_region)
{
	const DATX_BUFFER empty = { 0 };

	assert_ok(datx_tag_send(server->ep, &empty, 5, DAT_FALSE, cookie_of(1), NO_FLAGS));
	assert_ok(datx_tag_recv(client->tagq, &empty, &(DATX_MATCH){ .tag = 5 }, cookie_of(2)));
	assert_int_equal(expect_tag_event(client, false, 2, DAT_DTO_SUCCESS).info.length, 0);
	expect_sent(server, 1);
}

TAGGED_TEST(a_message_takes_the_oldest_receive_that_fits_exact_or_not)
{
	const struct side *other = tagged_sibling_of(server);
	const DATX_MATCH matches[] = {
		{ other->ep, 0x17, 0 },	 { NULL, 0x27, 0x0f }, { server->ep, 0x18, 0 }, /* these three do not fit */
		{ NULL, 0x10, 0x0f },	 { NULL, 0x17, 0 },    { server->ep, 0, ANY_TAG },
		{ server->ep, 0x17, 0 }, { NULL, 0x17, 0 },    { NULL, 0x07, 0xf0 },
	};

	for (uint64_t n = 0; n < COUNT_OF(matches); n++)
		receive_tagged(server, n, matches[n]);
	for (uint64_t n = 3; n < COUNT_OF(matches); n++) {
		send_tagged(client, n, 0x17, 8);
		assert_int_equal(expect_received(server, n, n, 8).tag, 0x17);
	}
	assert_empty(server->recv_evd);
}

TAGGED_TEST(a_receive_takes_the_earliest_message_that_fits_whatever_the_sizes)
{
	send_tagged(client, 0, 1, LONG_SIZE);
	send_tagged(client, 1, 2, 8);
	send_tagged(client, 2, 1, 8);
	send_tagged(client, 3, 3, 8);
	await_held(server, (DATX_MATCH){ .tag = 3 }, false);
	receive_tagged(server, 0, (DATX_MATCH){ .tag = 1 });
	expect_received(server, 0, 0, LONG_SIZE);
	receive_tagged(server, 1, (DATX_MATCH){ .tag = 1, .ignore = 2 });
	expect_received(server, 1, 2, 8);
	receive_tagged(server, 2, (DATX_MATCH){ .ignore = ANY_TAG });
	expect_received(server, 2, 1, 8);
}

TAGGED_TEST(a_source_tells_two_connections_apart)
{
	const struct side *second_client = tagged_sibling_of(client), *second_server = tagged_sibling_of(server);

	connect_pair(second_client, second_server);
	send_tagged(client, 0, 7, 8);
	await_held(server, (DATX_MATCH){ .tag = 7 }, false);
	send_tagged(second_client, 1, 7, 8);
	receive_tagged(server, 0, (DATX_MATCH){ second_server->ep, 7, 0 });
	assert_ptr_equal(expect_received(server, 0, 1, 8).source, second_server->ep);
	receive_tagged(server, 1, (DATX_MATCH){ .tag = 7 });
	assert_ptr_equal(expect_received(server, 1, 0, 8).source, server->ep);
}

TAGGED_TEST(a_message_that_is_too_long_fills_its_receive_and_leaves_the_connection_up)
{
	static const size_t lengths[] = { 100, LONG_SIZE }, rooms[] = { 0, 99 };

	for (uint64_t n = 0; n < 8; n++) {
		const size_t length = lengths[n % 2], room = rooms[n / 2 % 2];
		const DATX_BUFFER to = tag_buffer(server, n, room);
		const DATX_MATCH match = { .tag = n };

		if (n >= 4) {
			send_tagged(client, n, n, length);
			await_held(server, match, false);
		}
		assert_ok(datx_tag_recv(server->tagq, &to, &match, cookie_of(n)));
		if (n < 4)
			send_tagged(client, n, n, length);

		const struct tag_event event = expect_tag_event(server, false, n, DAT_DTO_ERR_LOCAL_LENGTH);

		assert_true(event.info.length == length && event.transfer.transfered_length == room);
		assert_true(has_pattern(to.address, room, n) && bytes_are(area(server, n) + room, LONG_SIZE - room, 0));
		expect_sent(client, n);
	}
	assert_empty(server->connect_evd);
}

TAGGED_TEST(a_send_until_matched_ends_only_once_a_receive_has_taken_it)
{
	for (uint64_t n = 0; n < COUNT_OF(sizes); n++) {
		send_until_matched(client, n, 9, sizes[n]);
		await_held(server, (DATX_MATCH){ .tag = 9 }, false);
		expect_silence(client->recv_evd);
		receive_tagged(server, n, (DATX_MATCH){ .tag = 9 });
		expect_received(server, n, n, sizes[n]);
		expect_sent(client, n);
	}
}

TAGGED_TEST(suppressed_sends_give_no_event_and_run_for_ever_without_a_poll)
{
	const DATX_BUFFER from = tag_buffer(client, 0, 8);

	fill_pattern(from.address, from.length, 0);
	for (uint64_t n = 0; n < 3 * (uint64_t)MAX_SENDS; n++) {
		receive_tagged(server, n, (DATX_MATCH){ .tag = n });
		assert_ok(datx_tag_send(client->ep, &from, n, DAT_FALSE, cookie_of(n), SUPPRESS));
		expect_received(server, n, 0, 8);
	}
	assert_empty(client->recv_evd);
}

TAGGED_TEST(a_claim_hides_its_message_from_all_but_one_receive)
{
	const DATX_BUFFER to = tag_buffer(server, 1, LONG_SIZE);
	const DATX_MATCH any = { .ignore = ANY_TAG };
	DATX_TAG_INFO info;

	prefill(info);
	assert_status(datx_tag_probe(server->tagq, &any, DAT_TRUE, &info), DAT_QUEUE_EMPTY);
	assert_untouched(info);
	send_tagged(client, 0, 4, LONG_SIZE);
	send_tagged(client, 1, 4, 8);
	assert_int_equal(await_held(server, any, false).claim, 0);
	info = await_held(server, any, true);
	assert_true(info.source == server->ep && info.tag == 4 && info.length == LONG_SIZE && info.claim != 0);
	receive_tagged(server, 0, any);
	expect_received(server, 0, 1, 8);
	assert_ok(datx_tag_recv_claimed(server->tagq, &to, info.claim, cookie_of(1)));
	assert_bad_argument(datx_tag_recv_claimed(server->tagq, &to, info.claim, cookie_of(2)), 3);
	assert_bad_argument(datx_tag_recv_claimed(server->tagq, &to, 0, cookie_of(2)), 3);
	expect_received(server, 1, 0, LONG_SIZE);
}

TAGGED_TEST(a_cancel_flushes_the_oldest_unmatched_receive_with_its_cookie)
{
	receive_tagged(server, 1, (DATX_MATCH){ .tag = 10 });
	receive_tagged(server, 1, (DATX_MATCH){ .tag = 20, .ignore = 1 });
	assert_status(datx_tag_cancel(server->tagq, cookie_of(2)), DAT_QUEUE_EMPTY);
	assert_ok(datx_tag_cancel(server->tagq, cookie_of(1)));
	assert_int_equal(expect_tag_event(server, false, 1, DAT_DTO_ERR_FLUSHED).info.tag, 10);
	send_tagged(client, 0, 10, 8);
	send_tagged(client, 1, 21, 8);
	expect_received(server, 1, 1, 8);
	assert_status(datx_tag_cancel(server->tagq, cookie_of(1)), DAT_QUEUE_EMPTY);
}

enum {
	CLAIMERS = 3,
	CLAIMED = 300,
};

struct claims {
	const struct side *side;
	atomic_uint count;
};

/* Each message is empty, and its receive's cookie is its tag. */
static DAT_RETURN claim_messages(void *argument)
{
	struct claims *claims = argument;
	DATX_TAG_INFO info;

	while (claims->count < CLAIMED && keep_trying()) {
		DAT_RETURN status =
			datx_tag_probe(claims->side->tagq, &(DATX_MATCH){ .ignore = ANY_TAG }, DAT_TRUE, &info);

		if (status == DAT_QUEUE_EMPTY)
			continue;
		if (status == DAT_SUCCESS)
			status = datx_tag_recv_claimed(claims->side->tagq, &(DATX_BUFFER){ 0 }, info.claim,
						       cookie_of(info.tag));
		if (status != DAT_SUCCESS)
			return status;
		claims->count++;
	}
	return DAT_SUCCESS;
}

TAGGED_TEST(threads_that_claim_take_each_message_once)
{
	struct claims *claims = scratch(sizeof(*claims));
	struct task *tasks[CLAIMERS];
	bool is_taken[CLAIMED] = { false };

	claims->side = server;
	for (size_t i = 0; i < CLAIMERS; i++)
		tasks[i] = start_task(claim_messages, claims);
	for (uint64_t n = 0; n < CLAIMED; n++) {
		send_tagged(client, n, n, 0);
		if (n >= MAX_SENDS / 2)
			expect_sent(client, n - MAX_SENDS / 2);
	}
	for (uint64_t n = 0; n < CLAIMED; n++) {
		const DAT_EVENT event = next_event(server->recv_evd);
		const struct tag_event taken = tag_event_of(&event);

		require(taken.info.tag < CLAIMED && taken.info.tag == taken.transfer.user_cookie.as_64);
		assert_false(is_taken[taken.info.tag]);
		is_taken[taken.info.tag] = true;
	}
	for (size_t i = 0; i < CLAIMERS; i++)
		assert_ok(finish_task(tasks[i]));
}
