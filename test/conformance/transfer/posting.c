/* The queues of an endpoint: their depth, their segment limits, and posts that are refused. */
#include "test/support/suite.h"

#define assert_full(call) assert_error(call, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY)

/* Not a power of two, which a provider's rings may be. */
enum {
	DEPTH = 5
};

static void connect_with(struct side *client, struct side *server, DAT_EP_ATTR attributes)
{
	renew_ep(client, &attributes);
	renew_ep(server, &attributes);
	connect_pair(client, server);
}

PAIR_TEST(a_receive_slot_is_free_only_once_its_completion_is_dequeued)
{
	connect_with(client, server, attributes_for(client, DEPTH));
	post_receives(server, 0, DEPTH);
	assert_full(post_receive(server, 99));
	post_sends(client, 0, DEPTH);
	expect_completions(client->request_evd, 0, DEPTH, DAT_DTO_SUCCESS);
	assert_eventually(slots_arrived(server, 0, DEPTH));
	for (uint64_t n = 0; n < DEPTH; n++) {
		assert_full(post_receive(server, 99));
		expect_success(server->recv_evd, n);
		assert_ok(post_receive(server, DEPTH + n));
	}
}

PAIR_TEST(a_request_slot_is_free_only_once_its_completion_is_dequeued)
{
	connect_with(client, server, attributes_for(client, DEPTH));
	post_writes(client, server, 0, DEPTH, NO_FLAGS);
	assert_eventually(slots_arrived(server, 0, DEPTH));
	for (uint64_t n = 0; n < DEPTH; n++) {
		assert_full(post_send(client, 99, NO_FLAGS));
		assert_full(post_read(client, server, 99, NO_FLAGS));
		expect_success(client->request_evd, n);
		assert_ok(post_write(client, server, DEPTH + n, NO_FLAGS));
	}
	expect_completions(client->request_evd, DEPTH, 2 * (uint64_t)DEPTH, DAT_DTO_SUCCESS);
	expect_silence(client->request_evd);
}

PAIR_TEST(a_later_completion_frees_the_suppressed_slots_before_it)
{
	connect_with(client, server, attributes_for(client, DEPTH));
	for (uint64_t end = DEPTH; end <= 4 * (uint64_t)DEPTH; end += DEPTH) {
		post_writes(client, server, end - DEPTH, end - 1, SUPPRESS);
		post_writes(client, server, end - 1, end, NO_FLAGS);
		assert_eventually(slots_arrived(server, end - DEPTH, end));
		assert_full(post_write(client, server, 99, SUPPRESS));
		expect_success(client->request_evd, end - 1);
	}
}

PAIR_TEST(a_very_deep_queue_runs_over_a_short_evd_when_most_requests_are_suppressed)
{
	const DAT_COUNT limit = client->attributes->ia.max_dto_per_ep;
	const DAT_COUNT most = quirks_of(client)->limits_queue_size ? 8000 : 50000;
	const uint64_t batch = (uint64_t)(limit < most ? limit : most) / 50, depth = 50 * batch;
	const DAT_EP_ATTR attributes = attributes_for(client, (DAT_COUNT)depth);

	client->recv_evd = client->request_evd = create_evd(client, 1024, DAT_EVD_DTO_FLAG);
	renew_ep(client, &attributes);
	connect_pair(client, server);
	for (uint64_t n = 1; n <= depth + batch; n++) {
		if (n == depth + 1) {
			assert_full(post_write(client, server, n, SUPPRESS));
			expect_success(client->request_evd, batch);
		}
		assert_ok(post_write(client, server, n, n % batch ? SUPPRESS : NO_FLAGS));
	}
	for (uint64_t n = 2 * batch; n <= depth + batch; n += batch)
		expect_success(client->request_evd, n);
	assert_empty(client->request_evd);
	assert_empty(client->async_evd);
}

/* Posts a receive, or each kind of request, with this list. All must be refused for the same argument. */
static void assert_posts_refused(const struct side *side, const struct side *peer, DAT_COUNT count,
				 DAT_LMR_TRIPLET *list, DAT_RETURN_SUBTYPE argument)
{
	const DAT_RETURN refusal = ERROR_STATUS(DAT_INVALID_PARAMETER, argument);
	const DAT_RMR_TRIPLET remote = remote_slot(peer, 0);

	assert_status(dat_ep_post_recv(side->ep, count, list, cookie_of(99), NO_FLAGS), refusal);
	assert_status(dat_ep_post_send(side->ep, count, list, cookie_of(99), NO_FLAGS), refusal);
	assert_status(dat_ep_post_rdma_write(side->ep, count, list, cookie_of(99), &remote, NO_FLAGS), refusal);
	assert_status(dat_ep_post_rdma_read(side->ep, count, list, cookie_of(99), &remote, NO_FLAGS), refusal);
}

static DAT_LMR_TRIPLET *list_of(const struct side *side, DAT_COUNT count)
{
	DAT_LMR_TRIPLET *list = scratch((size_t)count * sizeof(*list));

	for (DAT_COUNT i = 0; i < count; i++)
		list[i] = local_segment(&side->buffer, (size_t)i * 8, 8);
	return list;
}

PAIR_TEST(a_refused_post_takes_no_slot_and_frees_none)
{
	DAT_LMR_TRIPLET *list = list_of(client, default_segments(client) + 1);

	connect_with(client, server, attributes_for(client, DEPTH));
	for (uint64_t n = 0; n < DEPTH; n++) {
		assert_posts_refused(client, server, default_segments(client) + 1, list, DAT_INVALID_ARG2);
		assert_posts_refused(client, server, -1, list, DAT_INVALID_ARG2);
		assert_posts_refused(client, server, 1, NULL, DAT_INVALID_ARG3);
		assert_bad_argument(dat_ep_post_rdma_write(client->ep, 1, list, cookie_of(99), NULL, NO_FLAGS), 5);
		assert_bad_argument(dat_ep_post_rdma_read(client->ep, 1, list, cookie_of(99), NULL, NO_FLAGS), 5);
		assert_ok(post_receive(client, n));
		assert_ok(post_write(client, server, n, NO_FLAGS));
	}
	assert_full(post_receive(client, 99));
	assert_full(post_send(client, 99, NO_FLAGS));
	expect_completions(client->request_evd, 0, DEPTH, DAT_DTO_SUCCESS);
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_flushed(client->recv_evd, 0, DEPTH);
	assert_empty(client->recv_evd);
	assert_empty(client->request_evd);
}

PAIR_TEST(the_largest_request_segment_limit_holds_for_all_requests)
{
	need_segments(client, 3);

	DAT_EP_ATTR attributes = attributes_for(client, DEPTH);
	DAT_LMR_TRIPLET *list = list_of(client, 4);

	attributes.max_request_iov = 1;
	attributes.max_rdma_write_iov = attributes.max_recv_iov = 3;
	connect_with(client, server, attributes);
	assert_posts_refused(client, server, 4, list, DAT_INVALID_ARG2);
	post_receives(server, 0, 1);
	assert_ok(dat_ep_post_send(client->ep, 3, list, cookie_of(0), NO_FLAGS));
	assert_int_equal(expect_success(server->recv_evd, 0).transfered_length, 3 * 8);
}

PAIR_TEST(a_message_may_have_as_many_segments_as_the_adapter_allows)
{
	const DAT_COUNT count = client->attributes->ia.max_iov_segments_per_dto;
	const size_t size = (size_t)count * 8;
	DAT_EP_ATTR attributes = attributes_for(client, DEPTH);

	attributes.max_recv_iov = attributes.max_request_iov = count;
	connect_with(client, server, attributes);
	fill_pattern(client->buffer.bytes, size, 1);
	assert_ok(dat_ep_post_recv(server->ep, count, list_of(server, count), cookie_of(0), NO_FLAGS));
	assert_ok(dat_ep_post_send(client->ep, count, list_of(client, count), cookie_of(0), NO_FLAGS));
	assert_int_equal(expect_success(server->recv_evd, 0).transfered_length, size);
	assert_true(has_pattern(server->buffer.bytes, size, 1));
}
