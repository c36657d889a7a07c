/* A request with BARRIER_FENCE takes its bytes only when the reads before it have finished, however short it is. */
#include "test/support/suite.h"

#define FENCE DAT_COMPLETION_BARRIER_FENCE_FLAG

enum {
	FETCHED = 1,
	FORWARDED,
};

static const size_t sizes[] = { 1, 8, 24, 60, SLOT_SIZE };

/* Returns the client's memory that a read will fill once the server posts receive 0. */
static DAT_LMR_TRIPLET hold_up_a_read(const struct side *client, const struct side *server, size_t size)
{
	const DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, (size_t)FETCHED * SLOT_SIZE, size);
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, (size_t)FETCHED * SLOT_SIZE, size);

	memset(slot(client, FETCHED), 0, SLOT_SIZE);
	memset(slot(server, FORWARDED), 0, SLOT_SIZE);
	fill_pattern(slot(server, FETCHED), size, size);
	stall_requests(client);
	assert_ok(dat_ep_post_rdma_read(client->ep, 1, &local, cookie_of(FETCHED), &remote, NO_FLAGS));
	return local;
}

CONNECTED_TEST(a_fenced_write_carries_what_the_read_before_it_fetched)
{
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		const DAT_RMR_TRIPLET remote = remote_slot(server, FORWARDED);
		DAT_LMR_TRIPLET local = hold_up_a_read(client, server, sizes[i]);

		assert_ok(dat_ep_post_rdma_write(client->ep, 1, &local, cookie_of(FORWARDED), &remote, FENCE));
		post_receives(server, 0, 1);
		expect_completions(client->request_evd, 0, FORWARDED + 1, DAT_DTO_SUCCESS);
		assert_true(has_pattern(slot(server, FORWARDED), sizes[i], sizes[i]));
	}
}

CONNECTED_TEST(a_fenced_send_carries_what_the_read_before_it_fetched)
{
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		DAT_LMR_TRIPLET local = hold_up_a_read(client, server, sizes[i]);

		assert_ok(dat_ep_post_send(client->ep, 1, &local, cookie_of(FORWARDED), FENCE));
		post_receives(server, 0, 1);
		post_receives(server, FORWARDED, FORWARDED + 1);
		expect_completions(client->request_evd, 0, FORWARDED + 1, DAT_DTO_SUCCESS);
		expect_success(server->recv_evd, 0);
		expect_success(server->recv_evd, FORWARDED);
		assert_true(has_pattern(slot(server, FORWARDED), sizes[i], sizes[i]));
	}
}

CONNECTED_TEST(a_fenced_write_with_immediate_data_carries_what_the_read_before_it_fetched)
{
	DAT_RMR_TRIPLET remote = remote_slot(server, FORWARDED);
	DAT_LMR_TRIPLET local = hold_up_a_read(client, server, 8);

	assert_ok(dat_ib_post_rdma_write_immed(client->ep, 1, &local, cookie_of(FORWARDED), &remote, 42,
					       FENCE | SUPPRESS));
	post_receives(server, 0, 2);
	expect_success(server->recv_evd, 0);
	expect_event(server->recv_evd, DAT_IB_DTO_EVENT);
	assert_true(has_pattern(slot(server, FORWARDED), 8, 8));
}
