/* The InfiniBand extensions: writes with immediate data, and atomics. */
#include "test/support/suite.h"

static struct completion next_immediate_write(const struct side *side, uint64_t cookie)
{
	return next_extension(side, side->request_evd, cookie, DAT_IB_DTO_RDMA_WRITE_IMMED, DAT_IB_RDMA_WRITE_IMMED);
}

static void expect_immediate(const struct side *side, uint64_t cookie, uint32_t value, size_t size)
{
	const struct completion completion =
		next_extension(side, side->recv_evd, cookie, DAT_IB_DTO_RECV_IMMED, DAT_IB_RDMA_WRITE_IMMED_DATA);

	assert_moved(completion, size);
	assert_int_equal(completion.extension.val.immed.data, value);
}

CONNECTED_TEST(a_write_with_immediate_data_uses_up_a_receive_but_not_its_buffer)
{
	DAT_LMR_TRIPLET gather[] = { local_slot(client, 0), local_slot(client, 1) };
	DAT_RMR_TRIPLET remote = remote_slot(server, 0);

	need_immediate_data(client);
	fill_pattern(slot(client, 0), SLOT_SIZE, 0);
	fill_pattern(slot(client, 1), SLOT_SIZE, 1);
	post_receives(server, 5, 6);
	assert_ok(dat_ib_post_rdma_write_immed(client->ep, 2, gather, cookie_of(7), &remote, 0x81020304, NO_FLAGS));
	expect_immediate(server, 5, 0x81020304, 2 * (size_t)SLOT_SIZE);
	assert_true(slots_arrived(server, 0, 2));
	assert_true(bytes_are(slot(server, 5), SLOT_SIZE, 0));
	assert_moved(next_immediate_write(client, 7), 2 * (size_t)SLOT_SIZE);
	assert_connection_works(client, server);
}

CONNECTED_TEST(immediate_data_travels_alone_and_suppressed)
{
	need_immediate_data(client);
	assert_ok(dat_ep_post_recv(server->ep, 0, NULL, cookie_of(1), NO_FLAGS));
	assert_ok(dat_ib_post_rdma_write_immed(client->ep, 0, NULL, cookie_of(2), NULL, 42, SUPPRESS));
	expect_immediate(server, 1, 42, 0);
	assert_connection_works(client, server);
}

CONNECTED_TEST(a_flushed_extension_is_still_an_extension)
{
	need_immediate_data(client);
	stall_requests(client);
	assert_ok(dat_ib_post_rdma_write_immed(client->ep, 0, NULL, cookie_of(1), NULL, 42, NO_FLAGS));
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_flushed(client->request_evd, 0, 1);
	assert_int_equal(next_immediate_write(client, 1).transfer.status, DAT_DTO_ERR_FLUSHED);
}

CONNECTED_TEST(extension_posts_refuse_bad_arguments)
{
	DAT_LMR_TRIPLET local[DEFAULT_SEGMENTS + 1] = { local_segment(&client->buffer, 0, 8) };
	DAT_RMR_TRIPLET remote = remote_slot(server, 0);
	const DAT_DTO_COOKIE cookie = cookie_of(0);
	const DAT_RETURN_TYPE refusal =
		must_have(client, FEATURE_IMMEDIATE_DATA) ? DAT_INVALID_PARAMETER : DAT_MODEL_NOT_SUPPORTED;
	DAT_EP_HANDLE ep = client->ep;

	assert_error_type(dat_ib_post_rdma_write_immed(ep, COUNT_OF(local), local, cookie, &remote, 1, NO_FLAGS),
			  refusal);
	assert_error_type(dat_ib_post_rdma_write_immed(ep, 1, NULL, cookie, &remote, 1, NO_FLAGS), refusal);
	assert_error_type(dat_ib_post_rdma_write_immed(ep, 1, local, cookie, NULL, 1, NO_FLAGS), refusal);
	assert_error_type(dat_extension_op(ep, 0x777), DAT_NOT_IMPLEMENTED);
	assert_connection_works(client, server);
}

/* The word at the start of a side's buffer: the target at the server, the old value at the client. */
static uint64_t *word_of(const struct side *side)
{
	return (uint64_t *)(void *)side->buffer.bytes;
}

static DAT_RETURN post_add(const struct side *client, const struct side *server, uint64_t addend,
			   DAT_COMPLETION_FLAGS flags)
{
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, 0, sizeof(uint64_t));
	DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, 0, sizeof(uint64_t));

	return dat_ib_post_fetch_and_add(client->ep, addend, &local, cookie_of(addend), &remote, flags);
}

static struct completion next_add(const struct side *client, uint64_t addend)
{
	return next_extension(client, client->request_evd, addend, DAT_IB_DTO_FETCH_ADD, DAT_IB_FETCH_AND_ADD);
}

static uint64_t compare_and_swap(const struct side *client, const struct side *server, uint64_t expected, uint64_t new)
{
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, 0, sizeof(uint64_t));
	DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, 0, sizeof(uint64_t));

	assert_ok(dat_ib_post_cmp_and_swap(client->ep, expected, new, &local, cookie_of(3), &remote, NO_FLAGS));
	assert_moved(next_extension(client, client->request_evd, 3, DAT_IB_DTO_CMP_SWAP, DAT_IB_CMP_AND_SWAP),
		     sizeof(uint64_t));
	return *word_of(client);
}

static void need_atomics(const struct side *side)
{
	need_feature(side, FEATURE_ATOMICS,
		     has_feature(side, DAT_IB_ATTR_FETCH_AND_ADD) && has_feature(side, DAT_IB_ATTR_CMP_AND_SWAP));
}

CONNECTED_TEST(fetch_and_add_returns_the_old_value_and_needs_only_the_atomic_right)
{
	const uint64_t old = UINT64_C(0x01020304ffffffff), addend = UINT64_C(0x100000001);

	need_atomics(client);
	server->buffer = create_buffer(server, SLOT_SIZE, (DAT_MEM_PRIV_FLAGS)DAT_IB_MEM_PRIV_REMOTE_ATOMIC);
	*word_of(server) = old;
	assert_ok(post_add(client, server, addend, NO_FLAGS));
	assert_moved(next_add(client, addend), sizeof(uint64_t));
	assert_int_equal(*word_of(client), old);
	assert_int_equal(*word_of(server), old + addend);
}

CONNECTED_TEST(compare_and_swap_swaps_only_on_a_match_of_all_64_bits)
{
	const uint64_t old = UINT64_C(0x1111111122222222), new = UINT64_C(0xfedcba9876543210);

	need_atomics(client);
	*word_of(server) = old;
	assert_int_equal(compare_and_swap(client, server, old ^ UINT64_C(1) << 63, new), old);
	assert_int_equal(*word_of(server), old);
	assert_int_equal(compare_and_swap(client, server, old, new), old);
	assert_int_equal(*word_of(server), new);
}

CONNECTED_TEST(adds_from_two_connections_all_count)
{
	struct side *second = open_side();

	need_atomics(client);
	connect_pair(second, sibling_of(server));
	for (int i = 1; i <= DEFAULT_DEPTH; i++) {
		assert_ok(post_add(client, server, 1, i < DEFAULT_DEPTH ? SUPPRESS : NO_FLAGS));
		assert_ok(post_add(second, server, 100, i < DEFAULT_DEPTH ? SUPPRESS : NO_FLAGS));
	}
	assert_moved(next_add(client, 1), sizeof(uint64_t));
	assert_moved(next_add(second, 100), sizeof(uint64_t));
	assert_int_equal(*word_of(server), 101 * DEFAULT_DEPTH);
}

CONNECTED_TEST(an_atomic_fails_without_its_right)
{
	need_atomics(client);
	server->buffer = create_buffer(server, SLOT_SIZE, DAT_MEM_PRIV_ALL_FLAG);
	assert_ok(post_add(client, server, 1, NO_FLAGS));
	assert_int_equal(next_add(client, 1).transfer.status, DAT_DTO_ERR_REMOTE_ACCESS);
	expect_connection_event(client, BROKEN);
	assert_int_equal(*word_of(server), 0);
}
