/* Sends and receives. */
#include "test/support/suite.h"

static DAT_RETURN send_part(const struct side *side, const struct buffer *buffer, size_t size, uint64_t cookie)
{
	DAT_LMR_TRIPLET local = local_segment(buffer, 0, size);

	return dat_ep_post_send(side->ep, 1, &local, cookie_of(cookie), NO_FLAGS);
}

CONNECTED_TEST(a_send_and_its_receive_report_every_field)
{
	const uint64_t send_cookie = UINT64_C(0x8877665544332211), receive_cookie = UINT64_MAX;

	assert_ok(post_receive(server, receive_cookie));
	assert_ok(send_part(client, &client->buffer, 100, send_cookie));

	const DAT_DTO_COMPLETION_EVENT_DATA sent = expect_success(client->request_evd, send_cookie);
	const DAT_DTO_COMPLETION_EVENT_DATA received = expect_success(server->recv_evd, receive_cookie);

	assert_ptr_equal(sent.ep_handle, client->ep);
	assert_int_equal(sent.operation, DAT_DTO_SEND);
	assert_int_equal(sent.transfered_length, 100);
	assert_ptr_equal(received.ep_handle, server->ep);
	assert_int_equal(received.operation, DAT_DTO_RECEIVE);
	assert_int_equal(received.transfered_length, 100);
}

CONNECTED_TEST(messages_of_every_size_arrive_whole_and_touch_nothing_else)
{
	const size_t sizes[] = { 0, 1, 8, 63, 64, 65, 200, 201, 1023, 1024, 1025, 4097, 65537, (1 << 20) + 3 };
	const size_t room = sizes[COUNT_OF(sizes) - 1] + 1;
	const struct buffer source = create_buffer(client, room, ALL_RIGHTS);
	const struct buffer target = create_buffer(server, room, ALL_RIGHTS);

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		DAT_LMR_TRIPLET local = local_segment(&target, 0, room);

		fill_pattern(source.bytes, sizes[i] + 1, i);
		assert_ok(dat_ep_post_recv(server->ep, 1, &local, cookie_of(i), NO_FLAGS));
		assert_ok(send_part(client, &source, sizes[i], i));
		assert_int_equal(expect_success(client->request_evd, i).transfered_length, sizes[i]);
		assert_int_equal(expect_success(server->recv_evd, i).transfered_length, sizes[i]);
		assert_true(has_pattern(target.bytes, sizes[i], i));
		assert_int_equal(target.bytes[sizes[i]], 0);
	}
}

CONNECTED_TEST(a_send_and_a_receive_may_have_no_segments_and_a_null_list)
{
	assert_ok(dat_ep_post_recv(server->ep, 0, NULL, cookie_of(1), NO_FLAGS));
	assert_ok(dat_ep_post_send(client->ep, 0, NULL, cookie_of(2), NO_FLAGS));
	assert_int_equal(expect_success(server->recv_evd, 1).transfered_length, 0);
	assert_int_equal(expect_success(client->request_evd, 2).transfered_length, 0);
}

/* Once small enough to be sent inline, and once not. */
CONNECTED_TEST(segments_are_gathered_and_scattered_in_list_order)
{
	need_segments(client, 3);
	for (size_t unit = 2; unit <= 200; unit *= 100) {
		const struct buffer extra = create_buffer(client, 4096, ALL_RIGHTS);
		DAT_LMR_TRIPLET gather[] = {
			local_segment(&client->buffer, 3000, 3 * unit),
			local_segment(&extra, 1, 5 * unit),
			local_segment(&client->buffer, 7, 2 * unit),
		};
		DAT_LMR_TRIPLET scatter[] = {
			local_segment(&server->buffer, 5000, unit),
			local_segment(&server->buffer, 11, 6 * unit),
			local_segment(&server->buffer, 9000, 9 * unit),
		};
		uint8_t *message = scratch(10 * unit);

		fill_pattern(message, 10 * unit, unit);
		memcpy(client->buffer.bytes + 3000, message, 3 * unit);
		memcpy(extra.bytes + 1, message + 3 * unit, 5 * unit);
		memcpy(client->buffer.bytes + 7, message + 8 * unit, 2 * unit);
		/* Each list is the program's again as soon as its call returns. */
		assert_ok(dat_ep_post_recv(server->ep, 3, scatter, cookie_of(1), NO_FLAGS));
		prefill(scatter);
		assert_ok(dat_ep_post_send(client->ep, 3, gather, cookie_of(2), NO_FLAGS));
		prefill(gather);
		assert_int_equal(expect_success(client->request_evd, 2).transfered_length, 10 * unit);
		assert_int_equal(expect_success(server->recv_evd, 1).transfered_length, 10 * unit);
		assert_memory_equal(server->buffer.bytes + 5000, message, unit);
		assert_memory_equal(server->buffer.bytes + 11, message + unit, 6 * unit);
		assert_memory_equal(server->buffer.bytes + 9000, message + 7 * unit, 3 * unit);
		assert_true(bytes_are(server->buffer.bytes + 9000 + 3 * unit, 6 * unit, 0));
	}
}

CONNECTED_TEST(messages_keep_their_order_as_the_queues_wrap)
{
	const uint64_t burst = DEFAULT_DEPTH - 3;

	for (uint64_t first = 0; first < 20 * burst; first += burst) {
		post_receives(server, first, first + burst);
		post_sends(client, first, first + burst);
		expect_completions(client->request_evd, first, first + burst, DAT_DTO_SUCCESS);
		expect_completions(server->recv_evd, first, first + burst, DAT_DTO_SUCCESS);
		assert_true(slots_arrived(server, first, first + burst));
	}
}

CONNECTED_TEST(a_send_that_may_not_wait_for_its_receive_ends_the_connection)
{
	if (!provider_of(client)->needs_receive_first)
		skip_on_this_provider("a send waits for its receive");
	post_receives(client, 1, 3);
	post_sends(client, 0, 1);
	expect_connection_end(server);
	expect_connection_end(client);
	expect_success(client->request_evd, 0);
	assert_flushed(client->recv_evd, 1, 3);
	assert_empty(server->recv_evd);
}

CONNECTED_TEST(a_send_waits_for_a_receive_that_is_posted_late)
{
	need_sends_that_wait(client);
	post_sends(client, 0, 2);
	expect_silence(server->recv_evd);
	post_receives(server, 0, 2);
	expect_completions(server->recv_evd, 0, 2, DAT_DTO_SUCCESS);
	expect_completions(client->request_evd, 0, 2, DAT_DTO_SUCCESS);
	assert_true(slots_arrived(server, 0, 2));
}

CONNECTED_TEST(a_send_lands_while_the_receiver_calls_nothing)
{
	post_receives(server, 0, 1);
	post_sends(client, 0, 1);
	assert_eventually(slots_arrived(server, 0, 1));
}

CONNECTED_TEST(only_suppress_hides_a_completion_and_only_a_requests)
{
	const DAT_COMPLETION_FLAGS flags[] = { SUPPRESS, DAT_COMPLETION_SOLICITED_WAIT_FLAG,
					       DAT_COMPLETION_UNSIGNALLED_FLAG, DAT_COMPLETION_BARRIER_FENCE_FLAG,
					       DAT_COMPLETION_EVD_THRESHOLD_FLAG };

	for (size_t n = 0; n < COUNT_OF(flags); n++) {
		DAT_LMR_TRIPLET local = local_slot(server, n);

		assert_ok(dat_ep_post_recv(server->ep, 1, &local, cookie_of(n), flags[n]));
		assert_ok(post_send(client, n, flags[n]));
		expect_success(server->recv_evd, n);
	}
	expect_completions(client->request_evd, 1, COUNT_OF(flags), DAT_DTO_SUCCESS);
	expect_silence(client->request_evd);
}

PAIR_TEST(size_attributes_are_not_enforced_and_zero_limits_mean_the_default)
{
	DAT_EP_ATTR attributes = attributes_for(client, 8);

	attributes.max_message_size = 0;
	attributes.max_rdma_size = 0;
	attributes.request_completion_flags = DAT_COMPLETION_UNSIGNALLED_FLAG;
	renew_ep(client, &attributes);
	attributes.max_message_size = attributes.max_rdma_size = 8;
	renew_ep(server, &attributes);
	connect_pair(client, server);
	assert_connection_works(client, server);
	post_writes(client, server, 0, 1, SUPPRESS);
	assert_ok(post_read(client, server, 1, NO_FLAGS));
	expect_success(client->request_evd, 1);
	post_writes(server, client, 2, 3, NO_FLAGS);
	expect_success(server->request_evd, 2);
	assert_eventually(slots_arrived(server, 0, 1) && slots_arrived(client, 2, 3));
}
