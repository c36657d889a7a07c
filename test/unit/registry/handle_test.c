/* The integers that stand for adapters. */
#include "test/unit/registry/harness.h"

enum {
	HANDLE_LIMIT = 65536
};

static void handles_translate_both_ways_until_closed(UNUSED void **state)
{
	DAT_IA_HANDLE ia = open_adapter("mock");
	DAT_IA_HANDLE adapter = mock.adapter;
	DAT_IA_HANDLE other = open_adapter("mock");
	DAT_IA_HANDLE found;
	assert_ok(dats_get_ia_handle(ia, &found));
	assert_ptr_equal(found, adapter);
	assert_ok(dats_get_ia_handle(adapter, &found));
	assert_ptr_equal(found, ia);
	assert_ok(dats_get_ia_handle(mock.adapter, &found));
	assert_ptr_equal(found, other);
	assert_bad_argument(dats_get_ia_handle(ia, NULL), 2);
	assert_bad_handle(try_close(adapter), IA);

	assert_ok(try_close(ia));
	prefill(found);
	assert_bad_handle(dats_get_ia_handle(ia, &found), IA);
	assert_bad_handle(dats_get_ia_handle(adapter, &found), IA);
	assert_bad_handle(dats_get_ia_handle(DAT_HANDLE_NULL, &found), IA);
	assert_untouched(found);
	assert_ok(try_close(other));
}

static void a_handle_is_reused_only_after_1024_others(UNUSED void **state)
{
	enum {
		OPENS = 4000
	};
	DAT_IA_HANDLE keeps_it_loaded = open_adapter("mock");
	int *last_use = scratch(HANDLE_LIMIT * sizeof(*last_use));
	int reuses = 0;
	for (int turn = 1; turn <= OPENS; turn++) {
		DAT_IA_HANDLE ia = open_adapter("mock");
		require((uintptr_t)ia < HANDLE_LIMIT);
		int *previous = &last_use[(uintptr_t)ia];
		require(*previous == 0 || turn - *previous > 1024);
		reuses += *previous != 0;
		*previous = turn;
		assert_ok(try_close(ia));
	}
	assert_true(reuses > 0);
	assert_ok(try_close(keeps_it_loaded));
}

static void running_out_of_handles_is_an_error_that_passes(UNUSED void **state)
{
	for (int i = 1; i < HANDLE_LIMIT; i++)
		open_adapter("mock");
	DAT_IA_HANDLE ia;
	assert_error(try_open("mock", &ia), DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE);
	assert_ok(try_close((DAT_IA_HANDLE)7));
	assert_ptr_equal(open_adapter("mock"), (DAT_IA_HANDLE)7);
	for (uintptr_t handle = 1; handle < HANDLE_LIMIT; handle++)
		assert_ok(try_close((DAT_IA_HANDLE)handle));
	assert_int_equal(mock.finis, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(handles_translate_both_ways_until_closed),
		CASE(a_handle_is_reused_only_after_1024_others),
		CASE(running_out_of_handles_is_an_error_that_passes),
	};
	return cmocka_run_group_tests_name("registry handle", tests, use_mocks, NULL);
}
