/* Through a folded key a peer reaches the layout's bytes as one range, and nothing else. */
#include "test/support/folded_key.h"
#include "test/support/task.h"

#include <stdatomic.h>

static const DAT_DTOS operations[] = { DAT_DTO_RDMA_WRITE, DAT_DTO_RDMA_READ };

static void use_random_keys(const struct side *client, const struct side *server, const struct image *there)
{
	const struct image here = create_image(client, IMAGE_SIZE, 1);
	uint64_t seed = 1;

	for (int round = 0; round < 60; round++) {
		const struct view exposed = { there, draw_layout(&seed, there, there->buffer.rmr_context) };
		const struct folded_key key = fold(server, exposed.layout);

		for (size_t i = 0; i < COUNT_OF(operations); i++) {
			const uint32_t offset = draw_below(&seed, key.range.segment_length),
				       size = 1 + draw_below(&seed, key.range.segment_length - offset);

			move_through_key(client, operations[i], &here, exposed, part_of(key.range, offset, size));
		}
		move_through_key(client, operations[round % 2], &here, exposed, key.range);
		assert_ok(datx_key_free(key.handle));
	}
}

FOLDING_TEST(random_parts_of_random_folded_keys_move_as_memcpy_does)
{
	const struct image there = create_image(server, IMAGE_SIZE, 2);

	use_random_keys(client, server, &there);
}

/* The peer maps the allocation at its first use of the region's own key, and must not take the folded key for that. */
FOLDING_TEST(a_key_may_be_folded_from_memory_that_the_peer_has_mapped)
{
	uint8_t *memory = allocate_memory(server, IMAGE_SIZE);
	const struct image there = fill_image(register_memory(server, memory, IMAGE_SIZE, ALL_RIGHTS), IMAGE_SIZE, 2);

	for (int i = 0; i < 3; i++) {
		assert_ok(post_plain(client, DAT_DTO_RDMA_READ, &client->buffer, remote_segment(&there.buffer, 0, 8)));
		expect_success(client->request_evd, 0);
	}
	use_random_keys(client, server, &there);
	assert_ok(dat_lmr_free(there.buffer.lmr));
	assert_ok(datx_memory_free(server->ia, memory));
}

FOLDING_TEST(a_folded_key_may_join_the_most_runs_from_several_regions_and_keeps_a_copy_of_them)
{
	const size_t part = IMAGE_SIZE / 4;
	const struct image here = create_image(client, IMAGE_SIZE, 1), there = create_image(server, IMAGE_SIZE, 2);
	DATX_RUN *runs = scratch(DATX_MAX_RUNS * sizeof(*runs)), *passed = scratch(DATX_MAX_RUNS * sizeof(*runs));
	struct buffer regions[4];

	for (size_t i = 0; i < COUNT_OF(regions); i++)
		regions[i] = register_memory(server, there.buffer.bytes + i * part, part, ALL_RIGHTS);
	for (size_t i = 0; i < DATX_MAX_RUNS; i++)
		passed[i] = runs[i] = (DATX_RUN){ (uintptr_t)regions[i % 4].bytes + i / 4 * 16, 8, 1 + (uint32_t)i % 7,
						  regions[i % 4].rmr_context };

	const struct view exposed = { &there, { runs, DATX_MAX_RUNS, 2, 5 } };
	const struct folded_key key = fold(server, (DATX_LAYOUT){ passed, DATX_MAX_RUNS, 2, 5 });

	memset(passed, 0, DATX_MAX_RUNS * sizeof(*passed));
	move_through_key(client, DAT_DTO_RDMA_READ, &here, exposed, part_of(key.range, 9999, 20000));
	move_through_key(client, DAT_DTO_RDMA_WRITE, &here, exposed, key.range);
}

FOLDING_TEST(a_folded_key_is_one_run_of_a_remote_layout)
{
	const struct image here = create_image(client, IMAGE_SIZE, 1), there = create_image(server, IMAGE_SIZE, 2);
	const struct view local = { &here, local_column(&here.buffer, 500, 600, 4) },
			  exposed = { &there, remote_column(&there.buffer, 4, 9, 500) };
	const struct folded_key key = fold(server, exposed.layout);
	const DATX_LAYOUT remote = column_of((DATX_RUN){ 0, 0, key.range.segment_length, key.range.rmr_context }, 1);

	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		assert_int_equal(move_layout(client, operations[i], local.layout, remote, 2000), 1);
		model_move(operations[i], local, exposed, 2000);
		assert_true(is_as_expected(&here) && is_as_expected(&there));
		for (size_t at = 0; at < IMAGE_SIZE; at++)
			there.buffer.bytes[at] = ++there.expected[at];
	}
}

FOLDING_TEST(a_write_with_immediate_data_may_go_through_a_folded_key)
{
	const struct image here = create_image(client, IMAGE_SIZE, 1), there = create_image(server, IMAGE_SIZE, 2);
	const struct view exposed = { &there, remote_column(&there.buffer, 10, 13, 3000) };
	DAT_RMR_TRIPLET range = fold(server, exposed.layout).range;
	DAT_LMR_TRIPLET local = local_segment(&here.buffer, 0, range.segment_length);

	model_plain(DAT_DTO_RDMA_WRITE, &here, exposed, range);
	post_receives(server, 0, 1);
	assert_ok(dat_ib_post_rdma_write_immed(client->ep, 1, &local, cookie_of(0), &range, 42, NO_FLAGS));

	const DAT_EVENT event = expect_event(server->recv_evd, DAT_IB_DTO_EVENT);

	assert_int_equal(extension_of(&event).val.immed.data, 42);
	assert_true(is_as_expected(&there));
}

/* The access has been posted. The endpoints are connected again afterwards. */
static void expect_refusal(const struct side *client, const struct side *server)
{
	assert_int_equal(next_event(client->request_evd).event_data.dto_completion_event_data.status,
			 DAT_DTO_ERR_REMOTE_ACCESS);
	expect_connection_event(client, BROKEN);
	expect_connection_end(server);
	assert_ok(dat_ep_reset(client->ep));
	assert_ok(dat_ep_reset(server->ep));
	connect_pair(client, server);
}

static void assert_access_fails(const struct side *client, const struct side *server, DAT_DTOS operation,
				const struct image *there, DAT_RMR_TRIPLET range)
{
	const struct image here = create_image(client, range.segment_length, 1);

	assert_ok(post_plain(client, operation, &here.buffer, range));
	expect_refusal(client, server);
	assert_true(is_as_expected(&here) && is_as_expected(there));
}

FOLDING_TEST(an_access_beyond_a_folded_key_fails_and_moves_nothing)
{
	const struct image here = create_image(client, 8, 1), there = create_image(server, IMAGE_SIZE, 2);
	struct view exposed = { &there, remote_column(&there.buffer, 100, 110, 200) };

	exposed.layout.skip = 150;

	const DAT_RMR_TRIPLET range = fold(server, exposed.layout).range;
	const size_t size = range.segment_length;
	const DAT_RMR_TRIPLET beyond[] = {
		part_of(range, 0, size + 1),
		part_of(range, size - 1, 2),
		part_of(range, size, 1),
		part_of(range, SIZE_MAX, 2),
		part_of(range, (size_t)1 << 32, 1),
		part_of(range, (uintptr_t)there.buffer.bytes + 220, 1),
	};

	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		for (size_t j = 0; j < COUNT_OF(beyond); j++)
			assert_access_fails(client, server, operations[i], &there, beyond[j]);
		move_through_key(client, operations[i], &here, exposed, part_of(range, i ? 0 : size - 1, 1));
	}
}

FOLDING_TEST(a_folded_key_has_the_rights_that_all_its_regions_share)
{
	static const DAT_MEM_PRIV_FLAGS only[] = { DAT_MEM_PRIV_WRITE_FLAG, DAT_MEM_PRIV_READ_FLAG };
	const struct image here = create_image(client, SLOT_SIZE, 1), there = create_image(server, SLOT_SIZE, 2);

	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		const struct buffer narrow = register_memory(server, there.buffer.bytes + 100, 100, only[i]);
		const DATX_RUN runs[] = { remote_column(&there.buffer, 10, 0, 1).runs[0],
					  remote_column(&narrow, 10, 0, 1).runs[0] };
		const struct view exposed = { &there, { runs, 2, 1, 0 } };
		const DAT_RMR_TRIPLET range = fold(server, exposed.layout).range;

		move_through_key(client, operations[i], &here, exposed, range);
		assert_access_fails(client, server, operations[1 - i], &there, part_of(range, 0, 10));
	}
}

FOLDING_TEST(a_folded_key_takes_no_atomics)
{
	const struct image there = create_image(server, SLOT_SIZE, 2);
	const DAT_RMR_TRIPLET word = fold(server, remote_column(&there.buffer, 8, 0, 1)).range;
	DAT_LMR_TRIPLET old = local_segment(&client->buffer, 0, 8);
	uint64_t value;

	memcpy(&value, there.expected, sizeof(value));
	assert_ok(dat_ib_post_fetch_and_add(client->ep, 1, &old, cookie_of(0), &word, NO_FLAGS));
	expect_refusal(client, server);
	assert_ok(dat_ib_post_cmp_and_swap(client->ep, value, 0, &old, cookie_of(0), &word, NO_FLAGS));
	expect_refusal(client, server);
	assert_true(is_as_expected(&there) && bytes_are(slot(client, 0), 8, 0));
}

FOLDING_TEST(a_folded_key_serves_only_its_own_zone)
{
	struct side *other = sibling_of(server);

	other->pz = create_pz(server);

	const struct image there = create_image(other, SLOT_SIZE, 2);
	const DAT_RMR_TRIPLET range = fold(other, remote_column(&there.buffer, 8, 16, 4)).range;

	for (size_t i = 0; i < COUNT_OF(operations); i++)
		assert_access_fails(client, server, operations[i], &there, range);
}

FOLDING_TEST(a_folded_key_is_no_local_key)
{
	const struct image here = create_image(client, IMAGE_SIZE, 1);
	const DAT_RMR_TRIPLET range = fold(client, remote_column(&here.buffer, BEYOND_INLINE_SIZE, 0, 1)).range;

	assert_ok(post_plain(client, DAT_DTO_RDMA_READ, &(struct buffer){ .lmr_context = range.rmr_context },
			     remote_segment(&server->buffer, 0, BEYOND_INLINE_SIZE)));
	expect_completion(client->request_evd, 0, status_of_wrong_local_key(client));
	assert_true(is_as_expected(&here));
}

FOLDING_TEST(a_freed_key_fails_though_another_has_been_folded_since)
{
	const struct image here = create_image(client, SLOT_SIZE, 1), there = create_image(server, SLOT_SIZE, 2);
	const struct view exposed = { &there, remote_column(&there.buffer, 8, 16, 4) };

	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		const struct folded_key freed = fold(server, exposed.layout);

		move_through_key(client, operations[i], &here, exposed, freed.range);
		assert_ok(datx_key_free(freed.handle));

		const struct folded_key next = fold(server, exposed.layout);

		memset(there.buffer.bytes, 0, SLOT_SIZE);
		memset(there.expected, 0, SLOT_SIZE);
		assert_access_fails(client, server, operations[i], &there, freed.range);
		move_through_key(client, DAT_DTO_RDMA_WRITE, &here, exposed, next.range);
	}
}

struct traffic {
	const struct side *side;
	DAT_DTOS operation;
	struct buffer local;
	DAT_RMR_TRIPLET range;
	atomic_uint successes;
	DAT_DTO_COMPLETION_STATUS failure;
};

/* The local bytes are never 0, unless a read has fetched such. */
static DAT_RETURN access_until_failure(void *argument)
{
	struct traffic *traffic = argument;
	DAT_EVENT event;
	DAT_COUNT more;

	while (keep_trying()) {
		DAT_RETURN status = post_plain(traffic->side, traffic->operation, &traffic->local, traffic->range);

		if (status == DAT_SUCCESS)
			status = dat_evd_wait(traffic->side->request_evd, TEST_TIMEOUT, 1, &event, &more);
		if (status != DAT_SUCCESS)
			return status;
		traffic->failure = event.event_data.dto_completion_event_data.status;
		if (traffic->failure != DAT_DTO_SUCCESS)
			return DAT_SUCCESS;
		traffic->successes++;
	}
	return TASK_FAILED;
}

/* The owner clears its memory as soon as the key is free. No zero may then leave it, and nothing else may enter. */
static void free_under_traffic(const struct side *client, const struct side *server, DAT_DTOS operation, size_t size)
{
	const struct buffer target = create_buffer(server, 2 * size, ALL_RIGHTS);
	const struct folded_key key = fold(server, remote_column(&target, 32, 64, (uint32_t)(size / 32)));
	struct traffic *traffic = scratch(sizeof(*traffic));

	*traffic = (struct traffic){ client, operation, create_buffer(client, size, ALL_RIGHTS), key.range, 0, 0 };
	memset(traffic->local.bytes, 1, size);
	memset(target.bytes, 2, 2 * size);

	struct task *task = start_task(access_until_failure, traffic);

	assert_eventually(traffic->successes >= 2);
	assert_ok(datx_key_free(key.handle));
	memset(target.bytes, 0, 2 * size);
	assert_ok(finish_task(task));
	assert_int_equal(traffic->failure, DAT_DTO_ERR_REMOTE_ACCESS);
	expect_connection_event(client, BROKEN);
	expect_connection_end(server);
	assert_true(bytes_are(target.bytes, 2 * size, 0));
	assert_null(memchr(traffic->local.bytes, 0, size));
	assert_ok(dat_lmr_free(target.lmr));
}

FOLDING_TEST(once_a_key_is_freed_under_traffic_no_byte_passes_through_it)
{
	static const size_t sizes[] = { 64, 20000, 3 << 20 };

	for (size_t round = 0; round < 2 * COUNT_OF(sizes) * COUNT_OF(operations); round++) {
		const struct side *initiator = sibling_of(client), *target = sibling_of(server);

		connect_pair(initiator, target);
		free_under_traffic(initiator, target, operations[round % 2], sizes[round / 2 % COUNT_OF(sizes)]);
	}
	assert_connection_works(client, server);
}

FOLDING_TEST(a_folded_key_outlasts_a_disconnect_with_transfers_under_way)
{
	const size_t size = 2 << 20;
	const struct image here = create_image(client, size, 1), there = create_image(server, 2 * size, 2);
	const struct view exposed = { &there, remote_column(&there.buffer, 64, 128, size / 64) };
	const struct folded_key key = fold(server, exposed.layout);

	assert_ok(post_plain(client, DAT_DTO_RDMA_WRITE, &here.buffer, key.range));
	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
	expect_moved(client, DAT_DTO_RDMA_WRITE, 0, size);
	model_plain(DAT_DTO_RDMA_WRITE, &here, exposed, key.range);
	assert_true(is_as_expected(&there));

	/* Both images hold the same bytes by now, so a transfer that is cut short changes nothing either. */
	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		const struct side *initiator = sibling_of(client), *target = sibling_of(server);

		connect_pair(initiator, target);
		assert_ok(post_plain(initiator, operations[i], &here.buffer, key.range));
		assert_ok(dat_ep_free(target->ep));
		expect_connection_end(initiator);
		expect_connection_end(target);
		assert_int_equal(next_completion(client->request_evd).operation, operations[i]);
		assert_true(is_as_expected(&here) && is_as_expected(&there));
	}
	assert_ok(datx_key_free(key.handle));
	assert_ok(dat_lmr_free(there.buffer.lmr));
}

FOLDING_TEST(an_adapter_closes_abruptly_with_a_folded_key_in_use)
{
	const size_t size = 4 << 20;
	const struct image here = create_image(client, size, 1);
	const struct buffer target = create_buffer(server, 2 * size, ALL_RIGHTS);
	const struct folded_key key = fold(server, remote_column(&target, 64, 128, size / 64));

	assert_ok(post_plain(client, DAT_DTO_RDMA_WRITE, &here.buffer, key.range));
	assert_ok(post_plain(client, DAT_DTO_RDMA_READ, &here.buffer, key.range));
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
	memset(target.bytes, 0, 2 * size);
	assert_error_type(datx_key_free(key.handle), DAT_INVALID_HANDLE);
	expect_connection_end(client);
	assert_int_equal(next_completion(client->request_evd).operation, DAT_DTO_RDMA_WRITE);
	assert_int_equal(next_completion(client->request_evd).operation, DAT_DTO_RDMA_READ);
	assert_true(bytes_are(target.bytes, 2 * size, 0) && is_as_expected(&here));
}
