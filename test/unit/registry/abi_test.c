/* What the library exports, and the names that it gives to return codes. */
#include "test/unit/registry/harness.h"

#include <glob.h>
#include <stdlib.h>

/* One NAME@@VERSION to a line. */
static char *exports_of(const char *library)
{
	return output_of(
		(const char *[]){ "nm", "-D", "--defined-only", "--with-symbol-versions", "-j", library, NULL });
}

static void all_that_dapl_exports_is_exported(UNUSED void **state)
{
	glob_t found;
	if (glob("/usr/lib/*/libdat2.so.2.0.0", 0, NULL, &found) != 0)
		skip_on_this_machine("libdapl2 is not installed");
	char *theirs = exports_of(found.gl_pathv[0]);
	globfree(&found);
	assert_contains(theirs, "dats_get_ia_handle@@DAT_2.0\n");

	const char *ours = exports_of(registry_path);
	for (const char *symbol; (symbol = strsep(&theirs, "\n"));)
		assert_contains(ours, symbol);
}

static void only_the_interface_is_exported(UNUSED void **state)
{
	char *symbols = exports_of(registry_path);
	assert_contains(symbols, "dat_registry_providers_related@@DAT_2.0\n");
	for (const char *symbol; *(symbol = strsep(&symbols, "\n"));) {
		if (strncmp(symbol, "DAT_2.0", strlen("DAT_2.0")) == 0)
			continue;
		assert_contains(symbol, "@@DAT_2.0");
		require(strncmp(symbol, "dat_", strlen("dat_")) == 0 || strstr(symbol, "dats_get_ia_handle@"));
	}
}

static void assert_named(DAT_RETURN value, const char *type, const char *subtype)
{
	const char *major = NULL;
	const char *minor = NULL;
	assert_ok(dat_strerror(value, &major, &minor));
	assert_string_equal(major, type);
	assert_string_equal(minor, subtype);
}

/* Reads the enumeration from the header, so that one added there cannot be forgotten. Returns its last value. */
static DAT_RETURN check_enumeration(const char *opening, void (*check)(DAT_RETURN value, const char *name))
{
	char *text = strstr(text_of("dat/include/dat2/dat_error.h"), opening);
	require(text);
	DAT_RETURN next = 0;
	for (const char *line; *(line = strsep(&text, "\n")) != '}';) {
		char name[64];
		char value[16];
		int parts = sscanf(line, " %63[A-Z0-9_] = %15s", name, value);
		if (parts < 1 || strncmp(name, "DAT_", strlen("DAT_")) != 0)
			continue;
		if (parts == 2)
			next = (DAT_RETURN)strtoul(value, NULL, 0);
		check(next++, name);
	}
	return next - 1;
}

static void check_type(DAT_RETURN value, const char *name)
{
	assert_named(value, name, "");
	assert_named(DAT_CLASS_ERROR | value, name, "");
	assert_named(DAT_CLASS_WARNING | value, name, "");
}

static void check_subtype(DAT_RETURN value, const char *name)
{
	assert_named(ERROR_STATUS(DAT_ABORT, value), "DAT_ABORT", value == DAT_NO_SUBTYPE ? "" : name);
}

static void every_type_and_subtype_has_its_own_name(UNUSED void **state)
{
	assert_int_equal(check_enumeration("enum dat_return_type {", check_type), DAT_NOT_IMPLEMENTED);
	assert_int_equal(check_enumeration("enum dat_return_subtype {", check_subtype), DAT_THREAD_SAFETY_NOT_FOUND);
}

static void unknown_codes_fail_but_still_give_text(UNUSED void **state)
{
	const char *major = NULL;
	const char *minor = NULL;
	assert_bad_argument(dat_strerror(0x07770000 | DAT_INVALID_ARG1, &major, &minor), 1);
	assert_string_equal(major, "unknown error");
	assert_string_equal(minor, "DAT_INVALID_ARG1");
	assert_bad_argument(dat_strerror(DAT_ABORT | 0x7777, &major, &minor), 1);
	assert_string_equal(major, "DAT_ABORT");
	assert_string_equal(minor, "unknown minor error");
	assert_ok(dat_strerror(DAT_ABORT | 0x7777, &major, NULL));
	assert_bad_argument(dat_strerror(DAT_ABORT, NULL, &minor), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(all_that_dapl_exports_is_exported),
		CASE(only_the_interface_is_exported),
		CASE(every_type_and_subtype_has_its_own_name),
		CASE(unknown_codes_fail_but_still_give_text),
	};
	return cmocka_run_group_tests_name("registry abi", tests, check_origin, NULL);
}
