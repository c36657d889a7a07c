/* Memory from datx_memory_alloc, as every provider has it. */
#include "test/support/suite.h"

#include <unistd.h>

enum {
	SIZE = SLOT_SIZE * SLOT_COUNT,
	ROUNDS = 20,
};

SIDE_TEST(an_allocation_is_zeroed_aligned_and_whole_pages)
{
	const size_t page = (size_t)getpagesize();

	assert_true(has_feature(side, DATX_ATTR_MEMORY));
	for (int round = 0; round < 2; round++) {
		uint8_t *bytes = allocate_memory(side, page + 1);

		assert_int_equal((uintptr_t)bytes % page, 0);
		assert_true(bytes_are(bytes, 2 * page, 0));
		memset(bytes, 1, 2 * page);
		assert_ok(datx_memory_free(side->ia, bytes));
	}
}

SIDE_TEST(a_bad_allocation_or_free_is_refused_and_changes_nothing)
{
	uint8_t *bytes = allocate_memory(side, SIZE);
	void *address;

	prefill(address);
	assert_bad_argument(datx_memory_alloc(side->ia, 0, &address), 2);
	assert_bad_argument(datx_memory_alloc(side->ia, SIZE, NULL), 3);
	assert_bad_handle(datx_memory_alloc(side->pz, SIZE, &address), IA);
	assert_error_type(datx_memory_alloc(side->ia, UINT64_MAX, &address), DAT_INSUFFICIENT_RESOURCES);
	assert_error_type(datx_memory_alloc(side->ia, UINT64_C(1) << 60, &address), DAT_INSUFFICIENT_RESOURCES);
	assert_untouched(address);

	assert_bad_argument(datx_memory_free(side->ia, NULL), 2);
	assert_bad_argument(datx_memory_free(side->ia, bytes + 1), 2);
	assert_bad_argument(datx_memory_free(side->ia, side->buffer.bytes), 2);
	assert_bad_argument(datx_memory_free(open_side()->ia, bytes), 2);
	assert_ok(datx_memory_free(side->ia, bytes));
	assert_bad_argument(datx_memory_free(side->ia, bytes), 2);
}

SIDE_TEST(an_allocation_is_kept_while_a_region_lies_in_it)
{
	uint8_t *bytes = allocate_memory(side, SIZE);
	const struct buffer last_byte = register_memory(side, bytes + SIZE - 1, 1, ALL_RIGHTS);

	assert_bad_state(datx_memory_free(side->ia, bytes), LMR_IN_USE);
	assert_ok(dat_lmr_free(last_byte.lmr));
	assert_ok(datx_memory_free(side->ia, bytes));
}

/* In rounds, so that the later ones go through a mapping where there is one. The adapters are closed with it in use. */
PAIR_TEST(every_transfer_works_between_allocations)
{
	client->buffer = register_memory(client, allocate_memory(client, SIZE), SIZE, ALL_RIGHTS);
	server->buffer = register_memory(server, allocate_memory(server, SIZE), SIZE, ALL_RIGHTS);
	connect_pair(client, server);
	for (uint64_t n = 1; n < ROUNDS; n++) {
		post_receives(server, 0, 1);
		post_writes(client, server, n, n + 1, NO_FLAGS);
		post_sends(client, 0, 1);
		expect_success(server->recv_evd, 0);
		assert_true(slots_arrived(server, 0, 1) && slots_arrived(server, n, n + 1));
		expect_success(client->request_evd, n);
		expect_success(client->request_evd, 0);

		fill_pattern(slot(server, n), SLOT_SIZE, ROUNDS + n);
		assert_ok(post_read(client, server, n, NO_FLAGS));
		expect_success(client->request_evd, n);
		assert_true(has_pattern(slot(client, n), SLOT_SIZE, ROUNDS + n));
		pause_for(MILLISECOND);
	}
}
