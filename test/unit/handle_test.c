#include "dapl/object/handle.h"

#include "test/support/check.h"

static const DAT_PROVIDER calls;

static struct handle *new_handle(void)
{
	struct handle *handle = handle_new(&calls, OBJECT_PZ, NULL, NULL);

	require(handle != NULL);
	return handle;
}

static void free_handle(struct handle *handle)
{
	assert_true(handle_revoke(handle, OBJECT_PZ));
	handle_recycle(handle);
}

static void a_freed_handle_is_refused_until_1024_others_have_been_freed(void **state)
{
	struct handle *first = new_handle();
	const uint32_t generation = first->generation;
	struct handle *handle;
	DAT_HANDLE_TYPE type;
	DAT_CONTEXT context = { .as_64 = 7 };
	size_t others = 0;

	(void)state;
	assert_ok(handle_set_context(first, context));
	free_handle(first);
	assert_false(handle_revoke(first, OBJECT_PZ));
	while ((handle = new_handle()) != first) {
		assert_ptr_equal(DAT_HANDLE_TO_PROVIDER(first), &calls);
		assert_error(handle_get_type(first, &type), DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);
		free_handle(handle);
		require(++others <= 1024);
	}
	assert_int_equal(others, 1024);
	assert_int_not_equal(first->generation, generation);
	assert_ok(handle_get_context(first, &context));
	assert_int_equal(context.as_64, 0);
}

static void handles_are_told_from_other_values_however_many_there_are(void **state)
{
	for (int i = 0; i < 30000; i++) {
		struct handle *handle = new_handle();

		assert_true(handle_is_ours(handle));
		assert_false(handle_is_ours(&handle->context));
	}
	assert_false(handle_is_ours(NULL));
	assert_false(handle_is_ours((DAT_HANDLE)64));
	assert_false(handle_is_ours(&state));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_freed_handle_is_refused_until_1024_others_have_been_freed),
		cmocka_unit_test(handles_are_told_from_other_values_however_many_there_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
