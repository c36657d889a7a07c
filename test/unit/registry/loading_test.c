/* What a fresh process sees and prints. The probe loads the registry with RTLD_LOCAL. */
#include "test/unit/registry/harness.h"

#include <stdlib.h>

#define PROBE(...) output_of((const char *[]){ "./probe", registry_path, __VA_ARGS__, NULL })
#define LIST_ONLY NULL

/* What follows the probe's count of entries. */
static const char *after_count(const char *output)
{
	char count[32];
	int length = snprintf(count, sizeof(count), "%d entries\n", MOCK_ENTRIES);
	assert_memory_equal(output, count, (size_t)length);
	return output + length;
}

static size_t count_lines(const char *text)
{
	size_t count = 0;
	for (; *text; text++)
		count += *text == '\n';
	return count;
}

static void a_provider_finds_a_registry_that_was_loaded_locally(UNUSED void **state)
{
	assert_string_equal(after_count(PROBE("mock")), "mock opens\n");
}

static void a_provider_beside_the_registry_wins_over_the_systems(UNUSED void **state)
{
#ifdef __SANITIZE_ADDRESS__
	skip_if_sanitized("its dlopen ignores the caller's run path");
#endif
	set_environment("LD_LIBRARY_PATH", "");
	const char *output = output_of((const char *[]){ "./probe", "./libdat2.so.2", "beside", NULL });
	assert_string_equal(after_count(output), "beside opens\n");
}

static void unknown_names_and_absent_libraries_are_quiet(UNUSED void **state)
{
	assert_string_equal(after_count(PROBE("unknown", "absent")), "unknown fails\nabsent fails\n");
}

static void a_library_that_does_not_work_says_why_once(UNUSED void **state)
{
	set_environment("LC_ALL", "C");
	const char *const causes[][2] = {
		{ "needy", "libdat2: needy: cannot load ./libneedy.so: libmock.so: cannot open" },
		{ "text", "libdat2: text: cannot load ./mock.conf: ./mock.conf: invalid ELF header" },
		{ "foreign", "libdat2: foreign: cannot load libc.so.6: it is not a DAT provider" },
		{ "idle", "libdat2: idle: ./libmock.so offers no adapter for the parameters \"idle\"" },
	};
	for (size_t i = 0; i < COUNT_OF(causes); i++) {
		const char *output = after_count(PROBE(causes[i][0], causes[i][0]));
		assert_contains(output, causes[i][1]);
		assert_int_equal(count_lines(output), 3);
	}
}

static void the_debug_variables_choose_what_is_printed(UNUSED void **state)
{
	set_environment("DAT_DBG_TYPE", "0x4");
	assert_contains(PROBE("absent"), "libdat2: absent: cannot load libdapl-absent.so: ");
	set_environment("DAT_DBG_TYPE", "8");
	assert_string_equal(after_count(PROBE("mock")), "libdat2: mock: added\nlibdat2: mock: removed\nmock opens\n");
	set_environment("DAT_DBG_TYPE", "0");
	assert_string_equal(after_count(PROBE("foreign")), "foreign fails\n");
	set_environment("DAT_DBG_TYPE", "0xff");
	set_environment("DAT_DBG_DEST", "0");
	assert_string_equal(after_count(PROBE("foreign")), "foreign fails\n");
}

static void messages_go_to_standard_error(UNUSED void **state)
{
	const char *script = "./probe \"$0\" foreign 2>/dev/null";
	const char *output = output_of((const char *[]){ "sh", "-c", script, registry_path, NULL });
	assert_string_equal(after_count(output), "foreign fails\n");
}

static void an_unreadable_override_says_so(UNUSED void **state)
{
	const char *const causes[][2] = {
		{ "nowhere", "libdat2: cannot read DAT_OVERRIDE=nowhere: No such file or directory\n0 entries\n" },
		{ ".", "libdat2: cannot read DAT_OVERRIDE=.: Is a directory\n0 entries\n" },
		{ "/dev/zero", "libdat2: cannot read DAT_OVERRIDE=/dev/zero: it is larger than 16 MiB\n0 entries\n" },
		{ "/dev/null", "0 entries\n" },
	};
	for (size_t i = 0; i < COUNT_OF(causes); i++) {
		set_environment("DAT_OVERRIDE", causes[i][0]);
		assert_string_equal(PROBE(LIST_ONLY), causes[i][1]);
	}
}

static void a_large_file_loads_whole(UNUSED void **state)
{
	enum {
		ENTRIES = 10000,
		LINE_ROOM = 100
	};
	char *text = scratch((size_t)ENTRIES * LINE_ROOM);
	size_t size = 0;
	for (int i = 0; i < ENTRIES; i++)
		size += (size_t)sprintf(text + size, "n%05d u2.0 nonthreadsafe default ./libmock.so m.1.0 \"\" \"\"\n",
					i);
	set_environment("DAT_OVERRIDE", file_holding(text, size));
	assert_string_equal(PROBE("n00000", "n09999"), "10000 entries\nn00000 opens\nn09999 opens\n");
}

static void a_fallback_opens_by_name_and_is_listed_only_alone(UNUSED void **state)
{
	static const char alone[] = "spare u2.0 nonthreadsafe default ./libmock.so m.1.0 \"\" \" Fallback \"\n";
	assert_string_equal(after_count(PROBE("spare")), "spare opens\n");
	set_environment("DAT_OVERRIDE", file_holding(alone, strlen(alone)));
	assert_string_equal(PROBE("spare"), "1 entries\nspare opens\n");
}

static void discovery_offers_soft_beside_a_file(UNUSED void **state)
{
#ifdef __SANITIZE_ADDRESS__
	set_environment("LD_LIBRARY_PATH", "../../lib");
#endif
	set_environment("DAT_OVERRIDE", "/dev/null");
	set_environment("DAT_DISCOVER", "0");
	assert_string_equal(PROBE("soft"), "0 entries\nsoft fails\n");
	set_environment("DAT_DISCOVER", "1");
	assert_contains(PROBE("soft"), "\nsoft opens\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_provider_finds_a_registry_that_was_loaded_locally),
		CASE(a_provider_beside_the_registry_wins_over_the_systems),
		CASE(unknown_names_and_absent_libraries_are_quiet),
		CASE(a_library_that_does_not_work_says_why_once),
		CASE(the_debug_variables_choose_what_is_printed),
		CASE(messages_go_to_standard_error),
		CASE(an_unreadable_override_says_so),
		CASE(a_large_file_loads_whole),
		CASE(a_fallback_opens_by_name_and_is_listed_only_alone),
		CASE(discovery_offers_soft_beside_a_file),
	};
	return cmocka_run_group_tests_name("registry loading", tests, use_mocks, NULL);
}
