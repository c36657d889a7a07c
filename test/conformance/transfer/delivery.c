/* What a send's success means: the message is in a receive's buffer, whatever either process does next. */
#include "test/support/child_peer.h"
#include "test/support/srq.h"
#include "test/support/suite.h"

enum {
	SENDERS = 4,
	MESSAGES = 12,
	MESSAGE_SIZE = 4000,
	TOTAL_SIZE = MESSAGES * MESSAGE_SIZE,
	/* A message that is still on its way may land in time by luck. */
	ROUNDS = 12,
};

CONNECTED_TEST(each_send_completes_only_when_it_has_a_receive)
{
	need_sends_that_wait(client);
	post_sends(client, 0, 3);
	for (uint64_t n = 0; n < 3; n++) {
		expect_silence(client->request_evd);
		post_receives(server, n, n + 1);
		expect_success(client->request_evd, n);
		assert_true(slots_arrived(server, n, n + 1));
	}
	expect_completions(server->recv_evd, 0, 3, DAT_DTO_SUCCESS);
}

CONNECTED_TEST(a_receives_region_may_be_freed_once_its_send_has_completed)
{
	const size_t sizes[] = { 8, SLOT_SIZE, (size_t)SLOT_COUNT * SLOT_SIZE };

	if (provider_of(client)->succeeds_before_delivery)
		skip_on_this_provider("a send succeeds before it is delivered");
	for (uint64_t n = 0; n < ROUNDS; n++) {
		const size_t size = sizes[n % COUNT_OF(sizes)];
		const struct buffer inbox = create_buffer(server, size, ALL_RIGHTS);
		DAT_LMR_TRIPLET message = local_segment(&client->buffer, 0, size),
				room = local_segment(&inbox, 0, size);

		fill_pattern(client->buffer.bytes, size, n);
		assert_ok(dat_ep_post_recv(server->ep, 1, &room, cookie_of(n), NO_FLAGS));
		assert_ok(dat_ep_post_send(client->ep, 1, &message, cookie_of(n), NO_FLAGS));
		expect_success(client->request_evd, n);
		assert_true(has_pattern(inbox.bytes, size, n));
		assert_ok(dat_lmr_free(inbox.lmr));
		expect_success(server->recv_evd, n);
	}
	disconnect_pair(server, client, DAT_CLOSE_GRACEFUL_FLAG);
}

PAIR_TEST(senders_to_a_shared_queue_see_as_many_successes_as_it_has_had_receives)
{
	DAT_SRQ_HANDLE srq = create_srq(server, SENDERS);

	need_sends_that_wait(client);
	for (size_t i = 0; i < SENDERS; i++)
		post_sends(connect_to_srq(client, server, srq).client, 0, 2);
	for (int batch = 0; batch < 2; batch++) {
		expect_silence(client->request_evd);
		post_shared_receives(server, srq, 0, SENDERS);
		for (size_t i = 0; i < SENDERS; i++) {
			assert_int_equal(next_completion(client->request_evd).status, DAT_DTO_SUCCESS);
			assert_int_equal(next_completion(server->recv_evd).status, DAT_DTO_SUCCESS);
		}
	}
}

static DAT_LMR_TRIPLET message_at(const struct side *side, uint64_t n)
{
	return local_segment(&side->buffer, n * MESSAGE_SIZE, MESSAGE_SIZE);
}

static const struct side *send_to_parent(void)
{
	const struct side *side = accept_parent();

	fill_pattern(side->buffer.bytes, TOTAL_SIZE, 1);
	tell_partner();
	await_partner();
	for (uint64_t n = 0; n < MESSAGES; n++) {
		DAT_LMR_TRIPLET message = message_at(side, n);

		assert_ok(dat_ep_post_send(side->ep, 1, &message, cookie_of(n), NO_FLAGS));
	}
	expect_completions(side->request_evd, 0, MESSAGES, DAT_DTO_SUCCESS);
	return side;
}

CHILD_ROLE(send_and_exit)
{
	send_to_parent();
	_exit(0);
}

CHILD_ROLE(send_and_close)
{
	assert_ok(close_adapter(send_to_parent()->ia, DAT_CLOSE_ABRUPT_FLAG));
}

static void assert_messages_outlive(const char *role, uint64_t delay_of_receives)
{
	struct side *side = open_side();

	side->buffer = create_buffer(side, TOTAL_SIZE, ALL_RIGHTS);

	struct child *sender = connect_to_child(side, role)->child;

	if (delay_of_receives) {
		tell_child(sender);
		pause_for(delay_of_receives);
		/* A sender that had seen its successes would be gone. */
		assert_true(is_running(sender));
	}
	for (uint64_t n = 0; n < MESSAGES; n++) {
		DAT_LMR_TRIPLET room = message_at(side, n);

		assert_ok(dat_ep_post_recv(side->ep, 1, &room, cookie_of(n), NO_FLAGS));
	}
	if (!delay_of_receives)
		tell_child(sender);
	expect_clean_exit(sender);
	expect_completions(side->recv_evd, 0, MESSAGES, DAT_DTO_SUCCESS);
	assert_true(has_pattern(side->buffer.bytes, TOTAL_SIZE, 1));
}

SIDE_TEST(messages_arrive_though_their_sender_exits_at_its_last_completion)
{
	assert_messages_outlive("send_and_exit", 0);
	if (!provider_of(side)->needs_receive_first)
		assert_messages_outlive("send_and_exit", 2 * (uint64_t)QUIET_TIME);
}

SIDE_TEST(messages_arrive_though_their_sender_closes_its_adapter_at_its_last_completion)
{
	assert_messages_outlive("send_and_close", 0);
	if (!provider_of(side)->needs_receive_first)
		assert_messages_outlive("send_and_close", 2 * (uint64_t)QUIET_TIME);
}
