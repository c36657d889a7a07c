/* Every call reaches its own slot of the provider's table with its own arguments, and refuses bad handles. */
#include "test/unit/registry/calls.h"
#include "test/unit/registry/harness.h"

/* Applies F(position, type) to each argument after the handle. */
#define EACH(F, ...) __VA_OPT__(FROM_2(F, __VA_ARGS__))
#define FROM_2(F, type, ...) F(2, type) __VA_OPT__(FROM_3(F, __VA_ARGS__))
#define FROM_3(F, type, ...) F(3, type) __VA_OPT__(FROM_4(F, __VA_ARGS__))
#define FROM_4(F, type, ...) F(4, type) __VA_OPT__(FROM_5(F, __VA_ARGS__))
#define FROM_5(F, type, ...) F(5, type) __VA_OPT__(FROM_6(F, __VA_ARGS__))
#define FROM_6(F, type, ...) F(6, type) __VA_OPT__(FROM_7(F, __VA_ARGS__))
#define FROM_7(F, type, ...) F(7, type) __VA_OPT__(FROM_8(F, __VA_ARGS__))
#define FROM_8(F, type, ...) F(8, type) __VA_OPT__(FROM_9(F, __VA_ARGS__))
#define FROM_9(F, type, ...) F(9, type) __VA_OPT__(FROM_10(F, __VA_ARGS__))
#define FROM_10(F, type, ...) F(10, type) __VA_OPT__(FROM_11(F, __VA_ARGS__))
#define FROM_11(F, type, ...) F(11, type) __VA_OPT__(F(12, __VA_ARGS__))

/* Each byte of an argument holds its position. */
#define PARAMETER(position, type) , type argument_##position
#define ARGUMENT(position, type) , *(__typeof__(type) *)memset(scratch(sizeof(type)), position, sizeof(type))
#define CHECK(position, type) require(bytes_are(&argument_##position, sizeof(type), position));

#define DEFINE_SPY_AND_CALLER(name, subtype, ...)                                                                      \
	static DAT_RETURN spy_##name(DAT_HANDLE handle EACH(PARAMETER, __VA_ARGS__))                                   \
	{                                                                                                              \
		if (is_opening)                                                                                        \
			return DAT_MODEL_NOT_SUPPORTED;                                                                \
		EACH(CHECK, __VA_ARGS__)                                                                               \
		return reach(#name, handle);                                                                           \
	}                                                                                                              \
	static DAT_RETURN call_##name(DAT_HANDLE handle)                                                               \
	{                                                                                                              \
		return dat_##name(handle EACH(ARGUMENT, __VA_ARGS__));                                                 \
	}
#define SLOT(name, ...) .name##_func = spy_##name,
#define ROW(name, subtype, ...) { #name, call_##name, subtype },

/* No registry would make this one up. */
static const DAT_RETURN spy_status = 0x12345678;

static bool is_opening;
static const char *reached_slot;
static DAT_HANDLE reached_handle;

static DAT_RETURN reach(const char *slot, DAT_HANDLE handle)
{
	reached_slot = slot;
	reached_handle = handle;
	return spy_status;
}

DISPATCHED_CALLS(DEFINE_SPY_AND_CALLER)

static const struct call {
	const char *name;
	DAT_RETURN (*make)(DAT_HANDLE handle);
	DAT_RETURN_SUBTYPE refusal;
} calls[] = { DISPATCHED_CALLS(ROW) };

static DAT_PROVIDER table = { .device_name = "spy", DISPATCHED_CALLS(SLOT) };
/* An object is any word that points to the table. */
static const DAT_PROVIDER *adapter = &table;
static const DAT_PROVIDER *object = &table;

static DAT_RETURN spy_open(UNUSED DAT_NAME_PTR name, UNUSED DAT_COUNT length, DAT_EVD_HANDLE *async_evd,
			   DAT_IA_HANDLE *ia)
{
	*async_evd = &object;
	*ia = &adapter;
	return DAT_SUCCESS;
}

static DAT_RETURN spy_close(DAT_IA_HANDLE ia, UNUSED DAT_CLOSE_FLAGS flags)
{
	return ia == &adapter ? DAT_SUCCESS : DAT_INVALID_HANDLE;
}

static int add_spy(void **state)
{
	static const DAT_PROVIDER_INFO key = { "spy", 2, 0, DAT_FALSE };
	table.ia_open_func = spy_open;
	table.ia_close_func = spy_close;
	return use_mocks(state) || dat_registry_add_provider(&table, &key) != DAT_SUCCESS;
}

static DAT_IA_HANDLE open_spy(void)
{
	is_opening = true;
	DAT_IA_HANDLE ia = open_adapter("spy");
	is_opening = false;
	return ia;
}

static void assert_reaches(const struct call *call, DAT_HANDLE given, DAT_HANDLE expected)
{
	reached_slot = "nothing";
	check_status(HERE, call->name, call->make(given), spy_status, UINT32_MAX);
	assert_string_equal(reached_slot, call->name);
	assert_ptr_equal(reached_handle, expected);
}

static void assert_refuses(const struct call *call, DAT_HANDLE handle)
{
	check_status(HERE, call->name, call->make(handle), ERROR_STATUS(DAT_INVALID_HANDLE, call->refusal), UINT32_MAX);
}

static bool takes_adapters(const struct call *call)
{
	return call->refusal == DAT_INVALID_HANDLE_IA || call->refusal == DAT_INVALID_HANDLE1;
}

static bool takes_objects(const struct call *call)
{
	return call->refusal != DAT_INVALID_HANDLE_IA;
}

static void the_list_covers_the_table(UNUSED void **state)
{
	const size_t slots = (sizeof(table) - offsetof(DAT_PROVIDER, ia_open_func)) / sizeof(table.ia_open_func);
	const size_t open_close_related_and_extension = 4;
	assert_int_equal(COUNT_OF(calls) + open_close_related_and_extension, slots);
}

static void objects_reach_their_slots_but_are_no_adapters(UNUSED void **state)
{
	DAT_IA_HANDLE ia = open_spy();
	for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++) {
		if (takes_objects(call))
			assert_reaches(call, &object, &object);
		else
			assert_refuses(call, &adapter);
	}
	assert_ok(try_close(ia));
}

static void adapters_are_translated_but_are_no_objects(UNUSED void **state)
{
	DAT_IA_HANDLE ia = open_spy();
	for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++) {
		if (takes_adapters(call))
			assert_reaches(call, ia, &adapter);
		else
			assert_refuses(call, ia);
	}
	assert_ok(try_close(ia));
}

static void null_closed_and_invented_handles_are_refused(UNUSED void **state)
{
	DAT_IA_HANDLE closed = open_spy();
	assert_ok(try_close(closed));
	const DAT_HANDLE bad[] = { DAT_HANDLE_NULL, closed, (DAT_HANDLE)4096, (DAT_HANDLE)65535 };
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
			assert_refuses(call, bad[i]);
		assert_bad_handle(try_close(bad[i]), IA);
		assert_error(dat_extension_op(bad[i], MOCK_ECHO_OP), DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);
	}
}

static void a_provider_may_have_no_extension_slot(UNUSED void **state)
{
	DAT_HANDLE query;
	assert_ok(try_close(open_adapter("mock"))); /* Turns extensions on. */
	assert_error(dat_extension_op(&object, MOCK_ECHO_OP), DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE);
	assert_error(try_query("spy", &query), DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_list_covers_the_table),
		CASE(objects_reach_their_slots_but_are_no_adapters),
		CASE(adapters_are_translated_but_are_no_objects),
		CASE(null_closed_and_invented_handles_are_refused),
		CASE(a_provider_may_have_no_extension_slot),
	};
	return cmocka_run_group_tests_name("registry dispatch", tests, add_spy, NULL);
}
