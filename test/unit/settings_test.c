#include "dapl/provider/settings.h"

#include "test/support/check.h"
#include "test/support/cleanup.h"
#include "test/support/process.h"

static int clean_up(void **state)
{
	(void)state;
	return run_deferred() ? 0 : -1;
}

/* Returns what the read printed. */
static const char *check_read(enum setting setting, const char *name, const char *text, uint32_t expected)
{
	set_environment(name, text);

	struct capture *capture = begin_capture();
	const uint32_t value = setting_read(setting);
	const char *printed = end_capture(capture);

	assert_int_equal(value, expected);
	return printed;
}

static void numbers_are_read_as_c_reads_them_and_empty_is_unset(void **state)
{
	(void)state;
	assert_string_equal(check_read(SETTING_MAX_INLINE, "DAPL_MAX_INLINE", "0x80", 128), "");
	assert_string_equal(check_read(SETTING_MAX_INLINE, "DAPL_MAX_INLINE", "010", 8), "");
	assert_string_equal(check_read(SETTING_MAX_INLINE, "DAPL_MAX_INLINE", "0", 0), "");
	assert_string_equal(check_read(SETTING_MAX_INLINE, "DAPL_MAX_INLINE", "", 64), "");
}

static void a_value_out_of_range_is_clamped_with_one_warning(void **state)
{
	(void)state;
	assert_non_null(strstr(check_read(SETTING_CM_TOS, "DAPL_CM_TOS", "300", 255), "DAPL_CM_TOS=300"));
	assert_string_equal(check_read(SETTING_CM_TOS, "DAPL_CM_TOS", "-1", 0), "");
}

static void text_gives_the_default_and_a_warning(void **state)
{
	(void)state;
	assert_non_null(
		strstr(check_read(SETTING_CM_ARP_RETRY_COUNT, "DAPL_CM_ARP_RETRY_COUNT", "many", 15), "using 15"));
}

static void times_and_counts_take_units(void **state)
{
	static const struct {
		const char *text;
		enum setting setting;
		uint32_t value;
	} cases[] = {
		{ "30s", SETTING_KEEPALIVE_MS, 30000 }, { " 30 S\r", SETTING_KEEPALIVE_MS, 30000 },
		{ "250ms", SETTING_KEEPALIVE_MS, 250 }, { "2min", SETTING_UCM_WAIT_TIME, 120000 },
		{ "3000us", SETTING_KEEPALIVE_MS, 3 },	{ "1us", SETTING_KEEPALIVE_MS, 1 },
		{ "0s", SETTING_KEEPALIVE_MS, 0 },	{ "4k", SETTING_WR_MAX, 4096 },
		{ "0x10K", SETTING_WR_MAX, 16384 },	{ "2m", SETTING_WR_MAX, 2 << 20 },
		{ "1g", SETTING_WR_MAX, 1 << 30 },	{ "17 ", SETTING_WR_MAX, 17 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(
			check_read(cases[i].setting, setting_name(cases[i].setting), cases[i].text, cases[i].value),
			"");
	check_read(SETTING_WR_MAX, "DAPL_WR_MAX", "99999999999999999999g", INT32_MAX);
	check_read(SETTING_WR_MAX, "DAPL_WR_MAX", "-99999999999999999999g", 1);
}

static void a_number_is_never_cut_at_what_is_not_understood(void **state)
{
	static const char *const times[] = { "1e4", "10,000", "1.5s", "4k", "5m", "30sec", "30s 5", "s", "08" };

	(void)state;
	assert_non_null(
		strstr(check_read(SETTING_UCM_QP_SIZE, "DAPL_UCM_QP_SIZE", "30s", 500), "DAPL_UCM_QP_SIZE=30s"));
	assert_non_null(strstr(check_read(SETTING_ACK_TIMER, "DAPL_ACK_TIMER", "8ms", 20), "DAPL_ACK_TIMER=8ms"));
	for (size_t i = 0; i < COUNT_OF(times); i++)
		check_read(SETTING_SCM_TIMEOUT_MS, "DAPL_SCM_TIMEOUT_MS", times[i], 30000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(times_and_counts_take_units, clean_up),
		cmocka_unit_test_teardown(a_number_is_never_cut_at_what_is_not_understood, clean_up),
		cmocka_unit_test_teardown(numbers_are_read_as_c_reads_them_and_empty_is_unset, clean_up),
		cmocka_unit_test_teardown(a_value_out_of_range_is_clamped_with_one_warning, clean_up),
		cmocka_unit_test_teardown(text_gives_the_default_and_a_warning, clean_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
