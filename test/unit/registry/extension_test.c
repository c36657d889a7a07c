/* The routes of dat_extension_op: to an object's provider, and the query's open and close. */
#include "test/unit/registry/harness.h"

/* First, as it needs a process that has met no extensions. */
static void extensions_wait_for_an_adapter_that_has_them(UNUSED void **state)
{
	DAT_IA_HANDLE ia = open_adapter("plain");
	DAT_HANDLE seen;
	assert_error(dat_extension_op(ia, MOCK_ECHO_OP, &seen), DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE);
	assert_ok(try_close(ia));
}

static void an_operation_reaches_the_provider_with_its_arguments(UNUSED void **state)
{
	DAT_IA_HANDLE ia = open_adapter("mock");
	const DAT_PROVIDER *object = *(const DAT_PROVIDER **)mock.adapter;
	DAT_HANDLE seen;
	assert_ok(dat_extension_op(ia, MOCK_ECHO_OP, &seen));
	assert_ptr_equal(seen, mock.adapter);
	assert_ok(dat_extension_op(&object, MOCK_ECHO_OP, &seen));
	assert_ptr_equal(seen, &object);
	assert_status(dat_extension_op(ia, DAT_IB_OPEN_QUERY_OP + 1), DAT_MODEL_NOT_SUPPORTED);
	assert_status(dat_extension_op(ia, -1), DAT_MODEL_NOT_SUPPORTED);
	assert_ok(try_close(ia));
}

static void a_query_gives_attributes_and_holds_the_provider(UNUSED void **state)
{
	DAT_HANDLE query;
	DAT_IA_ATTR ia_attr;
	DAT_PROVIDER_ATTR *provider_attr = scratch(sizeof(*provider_attr));
	assert_ok(
		dat_ib_open_query("other", &query, DAT_IA_FIELD_ALL, &ia_attr, DAT_PROVIDER_FIELD_ALL, provider_attr));
	assert_ptr_equal(query, mock.adapter);
	assert_string_equal(ia_attr.adapter_name, "second 2");
	assert_string_equal(provider_attr->provider_name, "other");
	assert_int_equal(mock.finis, 0);
	assert_ok(dat_ib_close_query(query));
	assert_int_equal(mock.finis, 1);
}

static void a_query_checks_its_arguments(UNUSED void **state)
{
	char long_name[DAT_NAME_MAX_LENGTH + 1] = { 0 };
	memset(long_name, 'x', DAT_NAME_MAX_LENGTH);
	DAT_HANDLE query;
	DAT_IA_ATTR ia_attr;
	DAT_PROVIDER_ATTR *provider_attr = scratch(sizeof(*provider_attr));
	assert_error(try_query(NULL, &query), DAT_INVALID_HANDLE, DAT_INVALID_ARG3);
	assert_bad_argument(try_query(long_name, &query), 1);
	assert_bad_argument(try_query("mock", NULL), 2);
	assert_bad_argument(dat_ib_open_query("mock", &query, 0, NULL, 0, NULL), 5);
	assert_bad_argument(dat_ib_open_query("mock", &query, DAT_IA_FIELD_ALL, NULL, 0, provider_attr), 4);
	assert_bad_argument(dat_ib_open_query("mock", &query, 0, &ia_attr, DAT_PROVIDER_FIELD_ALL, NULL), 6);
	assert_error(try_query("unknown", &query), DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	assert_int_equal(mock.inits, 0);
}

static void a_failed_query_changes_nothing(UNUSED void **state)
{
	DAT_HANDLE query;
	prefill(query);
	mock.open_status = DAT_INVALID_ADDRESS;
	assert_status(try_query("mock", &query), DAT_INVALID_ADDRESS);
	assert_untouched(query);
	assert_int_equal(mock.finis, 1);
}

static void only_an_open_query_can_be_closed_as_one(UNUSED void **state)
{
	DAT_IA_HANDLE ia = open_adapter("mock");
	DAT_HANDLE object = mock.adapter;
	DAT_HANDLE query;
	assert_ok(try_query("mock", &query));
	assert_ok(dat_ib_close_query(query));

	assert_bad_handle(dat_ib_close_query(query), IA);
	assert_bad_handle(dat_ib_close_query(ia), IA);
	assert_bad_handle(dat_ib_close_query(object), IA);
	assert_bad_handle(dat_ib_close_query(DAT_HANDLE_NULL), IA);
	assert_int_equal(mock.closes, 1);
	assert_ok(try_close(ia));
}

static void a_query_is_no_adapter_and_survives_a_failed_close(UNUSED void **state)
{
	DAT_HANDLE query;
	DAT_HANDLE other;
	assert_ok(try_query("mock", &query));
	assert_bad_handle(dat_pz_create(query, &other), IA);
	assert_bad_handle(try_close(query), IA);
	assert_bad_handle(dats_get_ia_handle(query, &other), IA);

	mock.close_status = DAT_INTERNAL_ERROR;
	assert_status(dat_ib_close_query(query), DAT_INTERNAL_ERROR);
	mock.close_status = DAT_SUCCESS;
	assert_ok(dat_ib_close_query(query));
}

static void queries_and_opens_share_one_start(UNUSED void **state)
{
	DAT_HANDLE first;
	DAT_HANDLE second;
	assert_ok(try_query("mock", &first));
	DAT_IA_HANDLE ia = open_adapter("mock");
	assert_ok(try_query("mock", &second));
	assert_ok(dat_ib_close_query(first));
	assert_ok(try_close(ia));
	assert_int_equal(mock.finis, 0);
	assert_ok(dat_ib_close_query(second));
	assert_int_equal(mock.inits, 1);
	assert_int_equal(mock.finis, 1);
}

static void a_vendors_open_gets_its_own_arguments_and_holds_the_provider(UNUSED void **state)
{
	DAT_HANDLE handle = DAT_HANDLE_NULL;
	assert_ok(dat_extension_op(DAT_HANDLE_NULL, MOCK_OPEN_OP, "mock", 41, &handle));
	assert_ptr_equal(handle, mock.adapter);
	assert_int_equal(mock.async_evd_length, 41);
	assert_int_equal(mock.finis, 0);
	assert_bad_handle(dat_extension_op(DAT_HANDLE_NULL, MOCK_CLOSE_OP), IA);
	assert_ok(dat_extension_op(handle, MOCK_CLOSE_OP));
	assert_int_equal(mock.finis, 1);
	assert_bad_handle(dat_extension_op(handle, MOCK_CLOSE_OP), IA);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(extensions_wait_for_an_adapter_that_has_them),
		CASE(an_operation_reaches_the_provider_with_its_arguments),
		CASE(a_query_gives_attributes_and_holds_the_provider),
		CASE(a_query_checks_its_arguments),
		CASE(a_failed_query_changes_nothing),
		CASE(only_an_open_query_can_be_closed_as_one),
		CASE(a_query_is_no_adapter_and_survives_a_failed_close),
		CASE(queries_and_opens_share_one_start),
		CASE(a_vendors_open_gets_its_own_arguments_and_holds_the_provider),
	};
	return cmocka_run_group_tests_name("registry extension", tests, use_mocks, NULL);
}
