/* What cannot be folded, and what a folded key holds on to. */
#include "test/support/folded_key.h"
#include "test/support/window.h"

#define assert_not_folded(...) assert_not_folded_at(HERE, __VA_ARGS__)
static void assert_not_folded_at(struct place place, const struct side *side, DATX_LAYOUT layout, DAT_RETURN_TYPE type)
{
	struct folded_key key;

	prefill(key);
	check_status(place, "datx_key_fold", datx_key_fold(side->pz, &layout, &key.handle, &key.range),
		     ERROR_STATUS(type, 0), ~(DAT_RETURN)DAT_SUBTYPE_MASK);
	if (!is_prefilled(key))
		fail_at(place, "an output was written");
}

/* These fail if a refusal has left a key behind, or a hold on the region or the zone. */
static void assert_nothing_is_held(struct side *side)
{
	start_listening(side);
	assert_ok(dat_ep_free(side->ep));
	close_side_gracefully(side);
}

SIDE_TEST(only_a_provider_with_the_attribute_folds_keys)
{
	const DATX_LAYOUT layout = remote_column(&side->buffer, 8, 16, 4);

	assert_int_equal(has_feature(side, DATX_ATTR_FOLDED_KEYS), must_have(side, FEATURE_FOLDED_KEYS));
	if (must_have(side, FEATURE_FOLDED_KEYS)) {
		assert_ok(datx_key_free(fold(side, layout).handle));
	} else {
		assert_null(named_attribute(side->attributes, DATX_ATTR_FOLDED_KEYS));
		assert_not_folded(side, layout, DAT_MODEL_NOT_SUPPORTED);
	}
	assert_error_type(datx_key_free(side->pz), DAT_INVALID_HANDLE);
	assert_nothing_is_held(side);
}

SIDE_TEST(a_fold_needs_its_arguments)
{
	const DATX_LAYOUT layout = remote_column(&side->buffer, 8, 16, 4);
	struct folded_key key;

	need_folded_keys(side);
	prefill(key);
	assert_bad_handle(datx_key_fold(side->ep, &layout, &key.handle, &key.range), PZ);
	assert_bad_argument(datx_key_fold(side->pz, NULL, &key.handle, &key.range), 2);
	assert_bad_argument(datx_key_fold(side->pz, &layout, NULL, &key.range), 3);
	assert_bad_argument(datx_key_fold(side->pz, &layout, &key.handle, NULL), 4);
	assert_untouched(key);
	assert_nothing_is_held(side);
}

SIDE_TEST(a_malformed_layout_is_not_folded)
{
	const DATX_RUN run = remote_column(&side->buffer, 8, 16, 1).runs[0];
	DATX_RUN *many = scratch((DATX_MAX_RUNS + 1) * sizeof(*many));

	need_folded_keys(side);
	for (size_t i = 0; i <= DATX_MAX_RUNS; i++)
		many[i] = run;

	const DATX_LAYOUT malformed[] = {
		{ NULL, 1, 1, 0 },
		{ &run, 0, 1, 0 },
		{ many, DATX_MAX_RUNS + 1, 1, 0 },
		{ &run, 1, 0, 0 },
		remote_column(&side->buffer, 0, 8, 1),
		remote_column(&side->buffer, 8, (size_t)1 << 63, 3),
		remote_column(&side->buffer, 8, SIZE_MAX - 7, 2),
	};

	for (size_t i = 0; i < COUNT_OF(malformed); i++)
		assert_not_folded(side, malformed[i], DAT_INVALID_PARAMETER);
	assert_nothing_is_held(side);
}

FOLDING_TEST(a_folded_key_holds_from_one_byte_to_2_gib)
{
	const struct image here = create_image(client, 8, 1), there = create_image(server, 8, 2);
	const DATX_RUN *run = remote_column(&there.buffer, 8, 0, 1).runs;
	const uint32_t repeat = (UINT32_C(1) << 28) + 1;

	assert_not_folded(server, (DATX_LAYOUT){ run, 1, 2, 16 }, DAT_LENGTH_ERROR);
	assert_not_folded(server, (DATX_LAYOUT){ run, 1, 2, 17 }, DAT_LENGTH_ERROR);
	assert_not_folded(server, (DATX_LAYOUT){ run, 1, repeat, 7 }, DAT_LENGTH_ERROR);
	assert_not_folded(server, (DATX_LAYOUT){ run, 1, 2 * repeat, 0 }, DAT_LENGTH_ERROR);

	const struct folded_key least = fold(server, (DATX_LAYOUT){ run, 1, 2, 15 }),
				most = fold(server, (DATX_LAYOUT){ run, 1, repeat, 8 });

	move_through_key(client, DAT_DTO_RDMA_WRITE, &here, (struct view){ &there, { run, 1, 1, 7 } }, least.range);
	assert_ok(post_plain(client, DAT_DTO_RDMA_READ, &here.buffer,
			     part_of(most.range, most.range.segment_length - 8, 8)));
	expect_success(client->request_evd, 0);
	assert_memory_equal(here.buffer.bytes, there.expected, 8);
	assert_ok(datx_key_free(least.handle));
	assert_ok(datx_key_free(most.handle));
	assert_ok(dat_lmr_free(there.buffer.lmr));
}

/* A good run comes first each time, whose region must not stay held. */
FOLDING_TEST(each_run_must_lie_in_a_region_of_the_zone)
{
	struct side *foreign = sibling_of(server);

	foreign->pz = create_pz(server);

	const struct buffer good = create_buffer(server, SLOT_SIZE, ALL_RIGHTS),
			    region = register_memory(server, slot(server, 1), SLOT_SIZE, ALL_RIGHTS),
			    freed = register_memory(server, slot(server, 1), SLOT_SIZE, ALL_RIGHTS),
			    other_zone = register_memory(foreign, slot(server, 1), SLOT_SIZE, ALL_RIGHTS);
	const struct side *window = bind_to_slot(server, create_window(server, DAT_RMR_SCOPE_PZ), 1, REMOTE_RIGHTS);
	const struct folded_key folded = fold(server, remote_column(&server->buffer, SLOT_SIZE, 0, 1));
	const DAT_VADDR start = (uintptr_t)region.bytes;
	const DATX_RUN bad[] = {
		{ start - 1, 8, 8, region.rmr_context },
		{ start, 0, SLOT_SIZE + 1, region.rmr_context },
		{ start, SLOT_SIZE - 7, 8, region.rmr_context },
		{ start, 8, 8, freed.rmr_context },
		{ start, 8, 8, other_zone.rmr_context },
		{ start, 8, 8, window->buffer.rmr_context },
		{ start, 8, 8, 0 },
		{ start, 8, 8, UINT32_MAX },
		{ 0, 8, 8, folded.range.rmr_context },
	};
	DATX_RUN runs[2] = { remote_column(&good, 8, 8, 1).runs[0] };

	assert_ok(dat_lmr_free(freed.lmr));
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		runs[1] = bad[i];
		assert_not_folded(server, (DATX_LAYOUT){ runs, 2, 2, 0 }, DAT_PROTECTION_VIOLATION);
	}
	runs[1] = (DATX_RUN){ start, SLOT_SIZE - 8, 8, region.rmr_context };
	assert_ok(datx_key_free(fold(server, (DATX_LAYOUT){ runs, 2, 2, 0 }).handle));
	assert_ok(dat_lmr_free(good.lmr));
	assert_ok(dat_lmr_free(region.lmr));
	assert_ok(dat_lmr_free(other_zone.lmr));
}

FOLDING_TEST(a_folded_key_holds_its_regions_until_it_is_freed)
{
	const struct image here = create_image(client, SLOT_SIZE, 1), there = create_image(server, SLOT_SIZE, 2);
	const struct buffer second = register_memory(server, there.buffer.bytes + 100, 100, ALL_RIGHTS);
	const DATX_RUN runs[] = { remote_column(&there.buffer, 8, 0, 1).runs[0],
				  remote_column(&second, 8, 0, 1).runs[0],
				  { (uintptr_t)there.buffer.bytes + 50, 0, 8, there.buffer.rmr_context } };
	const struct view exposed = { &there, { runs, 3, 1, 0 } };
	const struct folded_key both = fold(server, exposed.layout),
				first = fold(server, (DATX_LAYOUT){ runs, 1, 1, 0 });
	DAT_HANDLE_TYPE type;

	assert_ok(dat_get_handle_type(both.handle, &type));
	assert_int_equal(type, DATX_HANDLE_TYPE_KEY);
	assert_error_type(dat_lmr_free(there.buffer.lmr), DAT_INVALID_STATE);
	assert_error_type(dat_lmr_free(second.lmr), DAT_INVALID_STATE);
	assert_error_type(dat_lmr_free(both.handle), DAT_INVALID_HANDLE);
	assert_error_type(dat_rmr_free(both.handle), DAT_INVALID_HANDLE);
	assert_error_type(datx_key_free(second.lmr), DAT_INVALID_HANDLE);
	move_through_key(client, DAT_DTO_RDMA_WRITE, &here, exposed, both.range);

	assert_ok(datx_key_free(both.handle));
	assert_error_type(datx_key_free(both.handle), DAT_INVALID_HANDLE);
	assert_ok(dat_lmr_free(second.lmr));
	assert_error_type(dat_lmr_free(there.buffer.lmr), DAT_INVALID_STATE);
	assert_ok(datx_key_free(first.handle));
	assert_ok(dat_lmr_free(there.buffer.lmr));
}
