/* How providers are found, started, opened, closed and stopped. */
#include "test/unit/registry/harness.h"

#include <dlfcn.h>

static bool mock_is_loaded(void)
{
	void *library = dlopen("./libmock.so", RTLD_NOW | RTLD_NOLOAD);
	if (library)
		dlclose(library);
	return library != NULL;
}

static void assert_opens_with(const char *name, DAT_UINT32 major, DAT_UINT32 minor, DAT_BOOLEAN safe,
			      const char *parameters, DAT_IA_HANDLE *ia)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_ATTR attributes;
	assert_ok(dat_ia_openv((DAT_NAME_PTR)name, 8, &async_evd, ia, major, minor, safe));
	assert_ok(dat_ia_query(*ia, NULL, DAT_IA_FIELD_ALL, &attributes, 0, NULL));
	assert_string_equal(attributes.adapter_name, parameters);
}

static void a_provider_runs_from_its_first_open_to_its_last_close(UNUSED void **state)
{
	assert_false(mock_is_loaded());
	DAT_IA_HANDLE first = open_adapter("mock");
	DAT_IA_HANDLE second = open_adapter("mock");
	assert_int_equal(mock.inits, 1);
	assert_string_equal(mock.parameters, "first 1");
	assert_ok(try_close(first));
	assert_int_equal(mock.finis, 0);
	assert_true(mock_is_loaded());
	assert_ok(try_close(second));
	assert_int_equal(mock.finis, 1);
	assert_false(mock_is_loaded());

	assert_ok(try_close(open_adapter("mock")));
	assert_int_equal(mock.inits, 2);
}

static void one_library_serves_each_key_apart(UNUSED void **state)
{
	DAT_IA_HANDLE ia[4];
	assert_opens_with("mock", 2, 0, DAT_FALSE, "first 1", &ia[0]);
	assert_opens_with("mock", 2, 0, DAT_TRUE, "safe", &ia[1]);
	assert_opens_with("mock", 1, 2, DAT_FALSE, "old", &ia[2]);
	assert_opens_with("other", 2, 0, DAT_FALSE, "second 2", &ia[3]);
	for (size_t i = 0; i < COUNT_OF(ia); i++) {
		assert_ok(try_close(ia[i]));
		assert_int_equal(mock.finis, i + 1);
	}
	assert_false(mock_is_loaded());
}

static void only_an_exact_key_matches(UNUSED void **state)
{
	DAT_PROVIDER_INFO misses[] = {
		{ "MOCK", 2, 0, DAT_FALSE },   { "moc", 2, 0, DAT_FALSE },    { "mock", 2, 1, DAT_FALSE },
		{ "mock", 1, 1, DAT_FALSE },   { "mock", 3, 0, DAT_FALSE },   { "other", 2, 0, DAT_TRUE },
		{ "kernel", 2, 0, DAT_FALSE }, { "hidden", 2, 0, DAT_FALSE },
	};
	for (DAT_PROVIDER_INFO *key = misses; key < misses + COUNT_OF(misses); key++) {
		DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
		DAT_IA_HANDLE ia;
		assert_error(dat_ia_openv(key->ia_name, 8, &async_evd, &ia, key->dapl_version_major,
					  key->dapl_version_minor, key->is_thread_safe),
			     DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	}
	assert_int_equal(mock.inits, 0);
}

static void open_and_close_pass_their_arguments(UNUSED void **state)
{
	DAT_EVD_HANDLE async_evd = DAT_EVD_ASYNC_EXISTS;
	DAT_IA_HANDLE ia;
	assert_ok(dat_ia_open((char[]){ "mock" }, 37, &async_evd, &ia));
	assert_int_equal(mock.async_evd_length, 37);
	assert_ptr_equal(mock.given_async_evd, DAT_EVD_ASYNC_EXISTS);
	assert_ptr_equal(async_evd, &mock);
	assert_ok(dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG));
	assert_int_equal(mock.close_flags, DAT_CLOSE_GRACEFUL_FLAG);
}

static void open_checks_its_arguments(UNUSED void **state)
{
	char name[DAT_NAME_MAX_LENGTH + 1] = { 0 };
	DAT_IA_HANDLE ia;
	assert_bad_argument(try_open(NULL, &ia), 1);
	assert_error_type(try_open(memset(name, 'x', DAT_NAME_MAX_LENGTH - 1), &ia), DAT_PROVIDER_NOT_FOUND);
	assert_bad_argument(try_open(memset(name, 'x', DAT_NAME_MAX_LENGTH), &ia), 1);
	assert_bad_handle(try_open("mock", NULL), IA);
	assert_bad_argument(dat_ia_open((char[]){ "mock" }, 8, NULL, &ia), 3);
	assert_int_equal(mock.inits, 0);
}

static void a_failed_open_changes_nothing(UNUSED void **state)
{
	DAT_EVD_HANDLE async_evd;
	DAT_IA_HANDLE ia;
	prefill(async_evd);
	prefill(ia);
	mock.open_status = DAT_INVALID_ADDRESS;
	assert_status(dat_ia_open((char[]){ "mock" }, 8, &async_evd, &ia), DAT_INVALID_ADDRESS);
	assert_untouched(async_evd);
	assert_untouched(ia);
	assert_int_equal(mock.finis, 1);
	assert_false(mock_is_loaded());
}

static void a_failed_close_leaves_the_adapter_open(UNUSED void **state)
{
	DAT_IA_HANDLE ia = open_adapter("mock");
	mock.close_status = ERROR_STATUS(DAT_INVALID_STATE, DAT_INVALID_STATE_IA_IN_USE);
	assert_bad_state(try_close(ia), IA_IN_USE);
	assert_int_equal(mock.finis, 0);
	mock.close_status = DAT_SUCCESS;
	assert_ok(try_close(ia));
}

static void a_chain_ends_at_the_first_library_that_loads(UNUSED void **state)
{
	DAT_IA_HANDLE ia;
	assert_opens_with("chain", 2, 0, DAT_FALSE, "chosen", &ia);
	assert_ok(try_close(ia));

	mock.open_status = DAT_INVALID_ADDRESS;
	assert_status(try_open("chain", &ia), DAT_INVALID_ADDRESS);
	assert_int_equal(mock.inits, 2);
	assert_string_equal(mock.parameters, "chosen");
}

static void a_library_that_does_not_load_differs_from_an_unknown_name(UNUSED void **state)
{
	DAT_IA_HANDLE ia;
	assert_error(try_open("absent", &ia), DAT_PROVIDER_NOT_FOUND, DAT_NO_SUBTYPE);
	assert_error(try_open("foreign", &ia), DAT_PROVIDER_NOT_FOUND, DAT_NO_SUBTYPE);
}

static void a_provider_that_adds_nothing_is_stopped_again(UNUSED void **state)
{
	DAT_IA_HANDLE ia;
	assert_error(try_open("idle", &ia), DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	assert_int_equal(mock.finis, 1);
	assert_false(mock_is_loaded());
}

static void verbs_providers_get_a_port_if_none_is_given(UNUSED void **state)
{
	const char *const expected[][2] = { { "cma", "ib0 0" }, { "scm", "mlx5_0 1" }, { "scm-2", "mlx5_0 2" } };
	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		assert_ok(try_close(open_adapter(expected[i][0])));
		assert_string_equal(mock.parameters, expected[i][1]);
	}
}

static void a_program_can_add_and_remove_a_provider(UNUSED void **state)
{
	DAT_IA_HANDLE lender = open_adapter("mock");
	const DAT_PROVIDER *table = *(const DAT_PROVIDER **)mock.adapter;
	const DAT_PROVIDER_INFO key = { "mock", 7, 7, DAT_TRUE };
	assert_bad_argument(dat_registry_add_provider(NULL, &key), 1);
	assert_bad_argument(dat_registry_add_provider(table, NULL), 2);
	assert_bad_argument(dat_registry_remove_provider(NULL, &key), 1);
	assert_bad_argument(dat_registry_remove_provider(table, NULL), 2);

	assert_ok(dat_registry_add_provider(table, &key));
	assert_error_type(dat_registry_add_provider(table, &key), DAT_PROVIDER_ALREADY_REGISTERED);
	DAT_IA_HANDLE ia;
	assert_opens_with("mock", 7, 7, DAT_TRUE, "first 1", &ia);
	assert_error_type(dat_registry_remove_provider(table, &key), DAT_PROVIDER_IN_USE);
	assert_ok(try_close(ia));
	assert_int_equal(mock.finis, 0);
	assert_ok(dat_registry_remove_provider(table, &key));
	assert_error(dat_registry_remove_provider(table, &key), DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	assert_ok(try_close(lender));
}

static void the_list_is_in_file_order_and_loads_nothing(UNUSED void **state)
{
	DAT_PROVIDER_INFO keys[MOCK_ENTRIES + 1];
	DAT_PROVIDER_INFO *list[MOCK_ENTRIES + 1];
	for (size_t i = 0; i < COUNT_OF(list); i++)
		list[i] = &keys[i];
	prefill(keys);
	DAT_COUNT count = 0;
	assert_ok(dat_registry_list_providers(5, &count, list));
	assert_int_equal(count, 5);
	const DAT_PROVIDER_INFO expected[] = {
		{ "mock", 2, 0, DAT_FALSE }, { "other", 2, 0, DAT_FALSE }, { "mock", 2, 0, DAT_TRUE },
		{ "mock", 1, 2, DAT_FALSE }, { "chain", 2, 0, DAT_FALSE },
	};
	assert_memory_equal(keys, expected, sizeof(expected));
	assert_untouched(keys[5]);

	assert_ok(dat_registry_list_providers(MOCK_ENTRIES + 1, &count, list));
	assert_int_equal(count, MOCK_ENTRIES);
	assert_string_equal(keys[5].ia_name, "absent");
	assert_untouched(keys[MOCK_ENTRIES]);
	assert_int_equal(mock.inits, 0);
}

static void the_list_checks_its_arguments(UNUSED void **state)
{
	DAT_PROVIDER_INFO key;
	DAT_PROVIDER_INFO *list[] = { &key, NULL };
	DAT_COUNT count = 0;
	prefill(key);
	assert_bad_argument(dat_registry_list_providers(0, &count, NULL), 1);
	assert_int_equal(count, MOCK_ENTRIES);
	assert_bad_argument(dat_registry_list_providers(-1, &count, list), 1);
	assert_bad_argument(dat_registry_list_providers(1, NULL, list), 2);
	assert_bad_argument(dat_registry_list_providers(1, &count, NULL), 3);
	assert_bad_argument(dat_registry_list_providers(2, &count, list), 3);
	assert_untouched(key);
}

static void both_providers_are_asked_whether_they_are_related(UNUSED void **state)
{
	struct {
		char first[8], second[8];
		DAT_HA_RELATIONSHIP expected;
	} pairs[] = {
		{ "yes", "yes", DAT_HA_TRUE },	{ "no", "no", DAT_HA_FALSE },	{ "yes", "no", DAT_HA_CONFLICTING },
		{ "mock", "yes", DAT_HA_TRUE }, { "no", "mock", DAT_HA_FALSE }, { "mock", "other", DAT_HA_UNKNOWN },
	};
	DAT_HA_RELATIONSHIP answer;
	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		assert_ok(dat_registry_providers_related(pairs[i].first, pairs[i].second, &answer));
		assert_int_equal(answer, pairs[i].expected);
	}
	char name[] = "mock";
	assert_bad_argument(dat_registry_providers_related(NULL, name, &answer), 1);
	assert_bad_argument(dat_registry_providers_related(name, NULL, &answer), 2);
	assert_bad_argument(dat_registry_providers_related(name, name, NULL), 3);
	assert_error_type(dat_registry_providers_related(name, (char[]){ "unknown" }, &answer), DAT_PROVIDER_NOT_FOUND);
	assert_false(mock_is_loaded());
}

/* Last, as the library stays for good. */
static void a_provider_that_stays_registered_stays_loaded(UNUSED void **state)
{
	assert_ok(try_close(open_adapter("sticky")));
	assert_true(mock_is_loaded());
	assert_ok(try_close(open_adapter("sticky")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_provider_runs_from_its_first_open_to_its_last_close),
		CASE(one_library_serves_each_key_apart),
		CASE(only_an_exact_key_matches),
		CASE(open_and_close_pass_their_arguments),
		CASE(open_checks_its_arguments),
		CASE(a_failed_open_changes_nothing),
		CASE(a_failed_close_leaves_the_adapter_open),
		CASE(a_chain_ends_at_the_first_library_that_loads),
		CASE(a_library_that_does_not_load_differs_from_an_unknown_name),
		CASE(a_provider_that_adds_nothing_is_stopped_again),
		CASE(verbs_providers_get_a_port_if_none_is_given),
		CASE(a_program_can_add_and_remove_a_provider),
		CASE(the_list_is_in_file_order_and_loads_nothing),
		CASE(the_list_checks_its_arguments),
		CASE(both_providers_are_asked_whether_they_are_related),
		CASE(a_provider_that_stays_registered_stays_loaded),
	};
	return cmocka_run_group_tests_name("registry life", tests, use_mocks, NULL);
}
