/* Each call for a resource fails in turn under datx_memory_alloc. */
#include "test/stress/failures/trials.h"

/* With the second, the adapter already has an allocation to keep. */
static void allocating(void)
{
	static const size_t sizes[] = { 1, 3 << 20 };
	struct side *side = open_listening_side();
	void *addresses[COUNT_OF(sizes)];
	DAT_LMR_HANDLE lmrs[COUNT_OF(sizes)];

	begin_trial(0);
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		make(addresses[i], datx_memory_alloc(side->ia, sizes[i], &addresses[i]));
		require(bytes_are(addresses[i], sizes[i], 0));
		fill_pattern(addresses[i], sizes[i], i);
		make(lmrs[i], try_register(side->ia, side->pz, addresses[i], sizes[i], &lmrs[i]));
	}
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		require(has_pattern(addresses[i], sizes[i], i));
		assert_ok(dat_lmr_free(lmrs[i]));
		assert_ok(datx_memory_free(side->ia, addresses[i]));
	}
	assert_ok(dat_ep_free(side->ep));
	close_side_gracefully(side);
}

TEST(while_allocating_memory)
{
	fail_each_call_of(allocating);
	require(was_ever_failed("mmap"));
}
