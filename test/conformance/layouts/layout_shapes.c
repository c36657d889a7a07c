/* A layout moves the bytes that it names, and no others. */
#include "test/support/layout.h"

static const DAT_DTOS operations[] = { WRITE_LAYOUT, READ_LAYOUT };

static void move_at_random(const struct side *client, const struct side *server, uint64_t seed)
{
	const struct image here = create_image(client, IMAGE_SIZE, 1), there = create_image(server, IMAGE_SIZE, 2);

	for (int left = provider_of(client)->uses_verbs ? 10 : 150; left > 0; left--) {
		const struct move move = draw_move(&seed, &here, &there);

		move_and_check(client, move.operation, move.local, move.remote, move.length);
	}
}

CONNECTED_TEST(random_pairs_of_layouts_move_as_memcpy_does)
{
	assert_true(has_feature(client, DATX_ATTR_LAYOUTS));
	move_at_random(client, server, 1);
}

PAIR_TEST(random_layouts_pass_a_queue_of_depth_1)
{
	connect_with_depth(client, server, 1);
	move_at_random(client, server, 2);
}

PAIR_TEST(random_layouts_pass_a_queue_of_depth_3)
{
	connect_with_depth(client, server, 3);
	move_at_random(client, server, 3);
}

PAIR_TEST(random_layouts_pass_a_queue_that_is_deeper_than_its_evd)
{
	connect_with_depth(client, server, 4 * EVD_LENGTH);
	move_at_random(client, server, 4);
}

PAIR_TEST(random_layouts_pass_an_endpoint_with_one_segment_and_one_read_at_a_time)
{
	DAT_EP_ATTR attributes = attributes_for(client, DEFAULT_DEPTH);

	attributes.max_request_iov = attributes.max_rdma_read_iov = attributes.max_rdma_write_iov = 1;
	attributes.max_rdma_read_out = 1;
	renew_ep(client, &attributes);
	connect_pair(client, server);
	move_at_random(client, server, 5);
}

/* This one does not rely on the model. */
CONNECTED_TEST(the_bytes_are_those_of_each_run_for_each_repeat_less_the_skip)
{
	const DAT_VADDR from = (uintptr_t)slot(client, 0), to = (uintptr_t)slot(server, 0);
	const DAT_UINT32 local_key = client->buffer.lmr_context, remote_key = server->buffer.rmr_context;
	const DATX_RUN local[] = { { from + 10, 3, 2, local_key }, { from, 2, 1, local_key } };
	const DATX_RUN remote = { to, 4, 3, remote_key };

	memcpy(slot(client, 0), "0123456789abcdefgh", 19);
	memcpy(slot(server, 0), "................", 17);
	move_layout(client, WRITE_LAYOUT, (DATX_LAYOUT){ local, 2, 3, 1 }, (DATX_LAYOUT){ &remote, 1, 4, 2 }, 8);
	assert_delivered(client, strcmp((const char *)slot(server, 0), "..b.0de.2gh.4...") == 0);
}

CONNECTED_TEST(a_list_may_have_the_most_runs)
{
	const struct image here = create_image(client, IMAGE_SIZE, 1), there = create_image(server, IMAGE_SIZE, 2);
	/* An emulated adapter is slow, so it moves only the list's end. */
	const size_t length = provider_of(client)->uses_verbs ? 40 : DATX_MAX_RUNS - 1;
	DATX_RUN *local = scratch(DATX_MAX_RUNS * sizeof(*local)), *remote = scratch(DATX_MAX_RUNS * sizeof(*remote));

	for (size_t i = 0; i < DATX_MAX_RUNS; i++) {
		local[i] = (DATX_RUN){ (uintptr_t)here.buffer.bytes + 2 * i, 0, 1, here.buffer.lmr_context };
		remote[DATX_MAX_RUNS - 1 - i] =
			(DATX_RUN){ (uintptr_t)there.buffer.bytes + 3 * i, 0, 1, there.buffer.rmr_context };
	}
	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		move_and_check(client, operations[i],
			       (struct view){ &here, { local, DATX_MAX_RUNS, 1, DATX_MAX_RUNS - length - i } },
			       (struct view){ &there, { remote, DATX_MAX_RUNS, 1, DATX_MAX_RUNS - length } }, length);
	}
}

CONNECTED_TEST(a_stride_of_0_repeats_its_source_and_a_skip_may_exceed_32_bits)
{
	DATX_LAYOUT local = local_column(&client->buffer, 3, 0, UINT32_MAX);

	memcpy(slot(client, 0), "abc", 4);
	local.skip = UINT64_C(3) * UINT32_MAX - 8;
	move_layout(client, WRITE_LAYOUT, local, remote_column(&server->buffer, SLOT_SIZE, 0, 1), 8);
	assert_delivered(client, strcmp((const char *)slot(server, 0), "bcabcabc") == 0);
}

/* A piece under the first key that went on into the second region would fail. */
CONNECTED_TEST(runs_that_touch_keep_their_own_keys)
{
	const size_t half = BEYOND_INLINE_SIZE;
	const struct image here = create_image(client, 2 * half, 1), there = create_image(server, 2 * half, 2);
	DATX_RUN local[2], remote[2];

	for (size_t i = 0; i < 2; i++) {
		const struct buffer near = register_memory(client, here.buffer.bytes + i * half, half, ALL_RIGHTS),
				    far = register_memory(server, there.buffer.bytes + i * half, half, ALL_RIGHTS);

		local[i] = local_column(&near, half, 0, 1).runs[0];
		remote[i] = remote_column(&far, half, 0, 1).runs[0];
	}
	for (size_t i = 0; i < COUNT_OF(operations); i++)
		move_and_check(client, operations[i], (struct view){ &here, { local, 2, 1, 10 + i } },
			       (struct view){ &there, { remote, 2, 1, 3 } }, 2 * half - 20);
}

CONNECTED_TEST(long_runs_of_unequal_lengths_move_whole)
{
	const size_t unit = provider_of(client)->uses_verbs ? 5000 : 300000, size = 20 * unit;
	const struct image here = create_image(client, size, 1), there = create_image(server, size, 2);

	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		const struct view local = { &here, local_column(&here.buffer, 3 * unit + i, 4 * unit, 5) };
		const struct view remote = { &there, remote_column(&there.buffer, 5 * unit, 6 * unit + 1, 3) };

		move_and_check(client, operations[i], local, remote, 15 * unit);
	}
}

/* On soft the initiator maps such memory at its first use, and then moves the bytes itself. */
CONNECTED_TEST(random_layouts_reach_memory_that_peers_may_map)
{
	const struct buffer mapped =
		register_memory(server, allocate_memory(server, IMAGE_SIZE), IMAGE_SIZE, ALL_RIGHTS);
	const struct image here = create_image(client, IMAGE_SIZE, 1), there = fill_image(mapped, IMAGE_SIZE, 2);
	uint64_t seed = 6;

	for (int left = provider_of(client)->uses_verbs ? 2 : 100; left > 0; left--) {
		const struct move move = draw_move(&seed, &here, &there);

		move_and_check(client, move.operation, move.local, move.remote, move.length);
	}
}
