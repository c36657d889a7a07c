/* Each call for a resource fails in turn under layouts and folded keys. */
#include "test/stress/failures/trials.h"
#include "test/support/folded_key.h"

enum {
	REGIONS = 3,
	/* So many that a table of them has to grow. */
	KEYS = 70,
};

/* The frees at the end are refused if a failed call has left a key behind, or a hold on a region. */
static void folding(void)
{
	const struct side *client = open_side(), *server = open_listening_side();
	const struct image here = create_image(client, SLOT_SIZE, 1), there = create_image(server, SLOT_SIZE, 2);
	struct buffer regions[REGIONS];
	struct folded_key keys[KEYS];
	DATX_RUN runs[REGIONS];
	const struct view exposed = { &there, { runs, REGIONS, 4, 1 } };

	for (size_t i = 0; i < REGIONS; i++) {
		regions[i] = register_memory(server, there.buffer.bytes + i * 64, 64, ALL_RIGHTS);
		runs[i] = remote_column(&regions[i], 5, 16, 1).runs[0];
	}
	connect_pair(client, server);

	begin_trial(0);
	for (size_t i = 0; i < KEYS; i++)
		make(keys[i], datx_key_fold(server->pz, &exposed.layout, &keys[i].handle, &keys[i].range));
	stop_failing();

	for (size_t i = 0; i < KEYS; i++) {
		move_through_key(client, i % 2 ? DAT_DTO_RDMA_READ : DAT_DTO_RDMA_WRITE, &here, exposed, keys[i].range);
		assert_ok(datx_key_free(keys[i].handle));
	}
	for (size_t i = 0; i < REGIONS; i++)
		assert_ok(dat_lmr_free(regions[i].lmr));
	assert_ok(dat_lmr_free(there.buffer.lmr));
	assert_ok(dat_ep_free(server->ep));
	close_side_gracefully(server);
}

SIDE_TEST(while_folding_keys)
{
	need_folded_keys(side);
	fail_each_call_of(folding);
}

/* False if the transfer has failed. Then it has cost its connection, and has still given just one event. */
static bool completes(const struct side *client, const struct side *server)
{
	if (next_completion(client->request_evd).status == DAT_DTO_SUCCESS)
		return true;
	require(call_has_failed());
	expect_connection_end(client);
	expect_connection_end(server);
	assert_empty(client->request_evd);
	return false;
}

/* On soft the transport gets its buffers at their first use. */
static void moving(void)
{
	static const DAT_DTOS operations[] = { WRITE_LAYOUT, READ_LAYOUT };
	const struct side *client = open_side(), *server = open_listening_side();
	const struct image here = create_image(client, IMAGE_SIZE, 1), there = create_image(server, IMAGE_SIZE, 2);
	const struct view local = { &here, local_column(&here.buffer, 12000, 13000, 4) },
			  remote = { &there, remote_column(&there.buffer, 8000, 9000, 6) },
			  exposed = { &there, remote_column(&there.buffer, 100, 101, 600) };
	const struct folded_key key = fold(server, exposed.layout);

	connect_pair(client, server);
	begin_trial(0);
	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		assert_ok(post_plain(client, operations[i], &here.buffer, key.range));
		if (!completes(client, server))
			break;
		model_plain(operations[i], &here, exposed, key.range);

		const size_t taken = start_layout(client, operations[1 - i], local.layout, remote.layout, 0, NO_FLAGS);

		if (!completes(client, server))
			break;
		model_move(operations[1 - i], local, remote, taken);
		require(is_as_expected(&here) && is_as_expected(&there));
	}
	assert_ok(datx_key_free(key.handle));
	assert_ok(dat_lmr_free(there.buffer.lmr));
}

SIDE_TEST(while_moving_layouts_and_using_folded_keys)
{
	need_folded_keys(side);
	fail_each_call_of(moving);
}

CONNECTED_TEST(on_a_device_layouts_move_without_a_call_for_a_resource)
{
	const struct image here = create_image(client, IMAGE_SIZE, 1), there = create_image(server, IMAGE_SIZE, 2);
	uint64_t seed = 1;

	if (!provider_of(client)->uses_verbs)
		skip_on_this_provider("its transport gets buffers at their first use");
	/* An EVD gets a descriptor when a thread first sleeps on it. */
	assert_error_type(dat_evd_wait(client->request_evd, QUIET_TIME, 1, &(DAT_EVENT){ 0 }, &(DAT_COUNT){ 0 }),
			  DAT_TIMEOUT_EXPIRED);
	forget_trials();
	begin_trial(0);
	for (int i = 0; i < 8; i++) {
		const struct move move = draw_move(&seed, &here, &there);

		move_and_check(client, move.operation, move.local, move.remote, move.length);
	}
	stop_failing();
	assert_false(call_has_failed());
}
