#include "dapl/settings.h"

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(numbers_are_read_as_c_reads_them_and_empty_is_unset, clean_up),
		cmocka_unit_test_teardown(a_value_out_of_range_is_clamped_with_one_warning, clean_up),
		cmocka_unit_test_teardown(text_gives_the_default_and_a_warning, clean_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
