/* A request with BARRIER_FENCE takes its bytes only when the reads before it have finished, however short it is. */
#include "test/support/suite.h"

#define FENCE DAT_COMPLETION_BARRIER_FENCE_FLAG

enum {
	FETCHED = 1,
	FORWARDED,
	LONG_READ_SIZE = 256 << 10,
};

static const size_t sizes[] = { 1, 8, 24, 60, SLOT_SIZE };

/* Transfer 0 is a send that waits for its receive or, where none can wait, a read that takes a while. */
static void hold_up_requests(const struct side *client, const struct side *server)
{
	if (!provider_of(client)->needs_receive_first) {
		stall_requests(client);
		return;
	}

	const struct buffer source = create_buffer(server, LONG_READ_SIZE, ALL_RIGHTS);
	const struct buffer sink = create_buffer(client, LONG_READ_SIZE, ALL_RIGHTS);
	const DAT_RMR_TRIPLET remote = remote_segment(&source, 0, LONG_READ_SIZE);
	DAT_LMR_TRIPLET local = local_segment(&sink, 0, LONG_READ_SIZE);

	assert_ok(dat_ep_post_rdma_read(client->ep, 1, &local, cookie_of(0), &remote, NO_FLAGS));
}

static void release_requests(const struct side *server)
{
	if (!provider_of(server)->needs_receive_first)
		post_receives(server, 0, 1);
}

/* Returns the client's memory that a read will fill once the requests are released. */
static DAT_LMR_TRIPLET hold_up_a_read(const struct side *client, const struct side *server, size_t size)
{
	const DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, (size_t)FETCHED * SLOT_SIZE, size);
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, (size_t)FETCHED * SLOT_SIZE, size);

	memset(slot(client, FETCHED), 0, SLOT_SIZE);
	memset(slot(server, FORWARDED), 0, SLOT_SIZE);
	fill_pattern(slot(server, FETCHED), size, size);
	hold_up_requests(client, server);
	assert_ok(dat_ep_post_rdma_read(client->ep, 1, &local, cookie_of(FETCHED), &remote, NO_FLAGS));
	return local;
}

CONNECTED_TEST(a_fenced_write_carries_what_the_read_before_it_fetched)
{
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		const DAT_RMR_TRIPLET remote = remote_slot(server, FORWARDED);
		DAT_LMR_TRIPLET local = hold_up_a_read(client, server, sizes[i]);

		assert_ok(dat_ep_post_rdma_write(client->ep, 1, &local, cookie_of(FORWARDED), &remote, FENCE));
		release_requests(server);
		expect_completions(client->request_evd, 0, FORWARDED + 1, DAT_DTO_SUCCESS);
		assert_delivered(client, has_pattern(slot(server, FORWARDED), sizes[i], sizes[i]));
	}
}

CONNECTED_TEST(a_fenced_send_carries_what_the_read_before_it_fetched)
{
	const bool sends_wait = !provider_of(client)->needs_receive_first;

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		if (!sends_wait)
			post_receives(server, FORWARDED, FORWARDED + 1);

		DAT_LMR_TRIPLET local = hold_up_a_read(client, server, sizes[i]);

		assert_ok(dat_ep_post_send(client->ep, 1, &local, cookie_of(FORWARDED), FENCE));
		release_requests(server);
		if (sends_wait)
			post_receives(server, FORWARDED, FORWARDED + 1);
		expect_completions(client->request_evd, 0, FORWARDED + 1, DAT_DTO_SUCCESS);
		if (sends_wait)
			expect_success(server->recv_evd, 0);
		expect_success(server->recv_evd, FORWARDED);
		assert_true(has_pattern(slot(server, FORWARDED), sizes[i], sizes[i]));
	}
}

CONNECTED_TEST(a_fenced_write_with_immediate_data_carries_what_the_read_before_it_fetched)
{
	need_immediate_data(client);

	DAT_RMR_TRIPLET remote = remote_slot(server, FORWARDED);
	DAT_LMR_TRIPLET local = hold_up_a_read(client, server, 8);

	assert_ok(dat_ib_post_rdma_write_immed(client->ep, 1, &local, cookie_of(FORWARDED), &remote, 42,
					       FENCE | SUPPRESS));
	post_receives(server, 0, 2);
	expect_success(server->recv_evd, 0);
	expect_event(server->recv_evd, DAT_IB_DTO_EVENT);
	assert_true(has_pattern(slot(server, FORWARDED), 8, 8));
}
