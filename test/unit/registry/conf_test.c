/* The reader of dat.conf, on files as people really save them. */
#include "dat/conf/file.h"
#include "test/support/process.h"
#include "test/unit/registry/harness.h"

#include <errno.h>
#include <iconv.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIDDLE " u2.0 nonthreadsafe default lib.so dapl.2.0 "
#define LINE(name) name MIDDLE "\"ib0 0\" \"\""
#define ENTRY(name) name "|u2.0|nonthreadsafe|default|lib.so|ib0 0\n"

/* What the reader found, a line for each entry or problem. Whatever does not fit is only counted. */
static struct findings {
	char text[8192];
	size_t entries, problems;
} found;

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...)
{
	size_t length = strlen(found.text);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(found.text + length, sizeof(found.text) - length, format, arguments);
	va_end(arguments);
}

static void note_entry(const struct conf_entry *entry)
{
	found.entries++;
	note("%s|%c%u.%u|%sthreadsafe|%sdefault|%s|%s\n", entry->key.ia_name, entry->is_kernel ? 'k' : 'u',
	     entry->key.dapl_version_major, entry->key.dapl_version_minor, entry->key.is_thread_safe ? "" : "non",
	     entry->is_default ? "" : "non", entry->library, entry->parameters);
}

static void on_entry(UNUSED struct conf_visitor *visitor, const struct conf_entry *entry)
{
	note_entry(entry);
}

static void on_problem(UNUSED struct conf_visitor *visitor, size_t line_number, const char *message)
{
	found.problems++;
	note("%zu: %s\n", line_number, message);
}

static struct conf_visitor recorder = { on_entry, on_problem };

/* From a copy with no byte to spare, so that AddressSanitizer sees any overrun. */
static const char *parse_bytes(const char *bytes, size_t size)
{
	found = (struct findings){ 0 };
	assert_int_equal(conf_parse(memcpy(scratch(size ? size : 1), bytes, size), size, &recorder), 0);
	return found.text;
}

static const char *parse(const char *text)
{
	return parse_bytes(text, strlen(text));
}

static char *repeat(const char *text, size_t count)
{
	char *result = scratch(strlen(text) * count + 1);
	for (char *end = result; count > 0; count--)
		end = stpcpy(end, text);
	return result;
}

static char *join(const char *first, const char *second, const char *third)
{
	char *result = scratch(strlen(first) + strlen(second) + strlen(third) + 1);
	stpcpy(stpcpy(stpcpy(result, first), second), third);
	return result;
}

static char *encode(const char *utf8, const char *encoding, size_t *size)
{
	size_t left = strlen(utf8);
	size_t room = 4 * left;
	char *bytes = scratch(room);
	char *in = (char *)utf8;
	char *out = bytes;
	iconv_t converter = iconv_open(encoding, "UTF-8");
	require(converter != (iconv_t)-1 && iconv(converter, &in, &left, &out, &room) == 0);
	iconv_close(converter);
	*size = (size_t)(out - bytes);
	return bytes;
}

static void every_field_is_read(UNUSED void **state)
{
	assert_string_equal(parse("Name k1.12 threadsafe nondefault /opt/x.so v.1.2 \"a b\" \"c d\"\n"),
			    "Name|k1.12|threadsafe|nondefault|/opt/x.so|a b\n");
	assert_string_equal(parse(""), "");
	assert_string_equal(parse("\n \t\n# only a comment"), "");
}

static void untidy_lines_read_like_clean_ones(UNUSED void **state)
{
	const char *const forms[] = {
		LINE("a"),
		"\ufeff" LINE("a"),
		" \t" LINE("a") " \t",
		LINE("a") " # a \"comment that ends in \\",
		LINE("a") "#comment",
		LINE("\"a\""),
		"a\tu2.0\t\tnonthreadsafe\tdefault\tlib.so\tdapl.2.0\t\"ib0\t0\"\t\"\"",
		"a U2.0 NonThreadSafe DEFAULT lib.so DAPL.2.0 \"ib0 0\" \"\"",
		"a\u00a0u2.0\u00a0nonthreadsafe\u202fdefault lib.so dapl.2.0\u00a0\"ib0\u00a00\"\u00a0\"\"",
		"a" MIDDLE "\u201cib0 0\u201d \u201c\u201d",
		"a" MIDDLE "\u201cib0 0\u2033 \u201d\u201d",
		"a" MIDDLE "\u201eib0 0\u201c",
		"a" MIDDLE "\"ib0 0\u201d \"\"",
		"a" MIDDLE "\x93ib0\2400\x94\xa0\x93\x94",
		"a" MIDDLE "\"ib0 0\"",
		"a" MIDDLE "\"ib0 0\"\"\"",
		"a" MIDDLE "\" ib0 0 \" \" \"",
	};
	const char *const line_ends[] = { "\n", "\r\n", "\r", "\n\n", "\r\r\n" };
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		for (size_t j = 0; j < COUNT_OF(line_ends); j++)
			assert_string_equal(parse(join(forms[i], line_ends[j], forms[i])), ENTRY("a") ENTRY("a"));
}

static void wide_encodings_are_read_with_or_without_a_mark(UNUSED void **state)
{
	const char *const encodings[] = { "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE" };
	const char *const marks[] = { "\ufeff", "" };
	for (size_t i = 0; i < COUNT_OF(encodings); i++) {
		for (size_t j = 0; j < COUNT_OF(marks); j++) {
			size_t size;
			const char *bytes =
				encode(join(marks[j], LINE("a") "\r\n", LINE("\u00e9")), encodings[i], &size);
			assert_string_equal(parse_bytes(bytes, size), ENTRY("a") ENTRY("\u00e9"));
		}
	}
}

static void damaged_utf16_spoils_only_its_line(UNUSED void **state)
{
	size_t size;
	char *bytes = encode("\ufeff" LINE("a") "\n" LINE("b") "\n", "UTF-16LE", &size);
	bytes[3] = (char)0xd8; /* Half a surrogate pair. */
	assert_string_equal(parse_bytes(bytes, size - 1), "1: line skipped: field 1 holds a null byte\n" ENTRY("b"));
}

static void what_dapl_reads_is_read_alike(UNUSED void **state)
{
	const char *const lines[][2] = {
		{ "a u1.1 threadsafe default /usr/lib/x.so mv.1.1 \" \" \" \"",
		  "a|u1.1|threadsafe|default|/usr/lib/x.so|\n" },
		{ "a u2.0 threadsafe default C:\\x.dll v.2.0 p#1 q", "a|u2.0|threadsafe|default|C:\\x.dll|p#1\n" },
		{ "a" MIDDLE "\"x \\\"#\\\\\" \"\"", "|x \"#\\\n" },
		{ "a" MIDDLE "\"x \u201cy\u201d z\" \"\"", "|x \u201cy\u201d z\n" },
		{ LINE("caf\xe9"), ENTRY("caf\xe9") },
		{ LINE("a\xe0\x80\x89z"), ENTRY("a\xe0\x80\x89z") }, /* An overlong tab is no blank. */
		{ LINE(";a"), "1: warning: only # starts a comment" },
		{ LINE("ofa\u2013v2"), "1: the name \"ofa\u2013v2\" has a typographic dash" },
		{ LINE("ofa\x96v2"), "has a typographic dash" },
		{ LINE("voil\u00e0"), ENTRY("voil\u00e0") },
		{ "a u2.0 nonthreadsafe defaults lib.so dapl.2.0 \"ib0 0\" \"\"",
		  "1: warning: \"defaults\" is read as default\n" ENTRY("a") },
		{ "a" MIDDLE "mlx5_0 2",
		  "1: warning: field 8 is not used; if it is the port, write \"mlx5_0 2\" in quotes\na|" },
	};
	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		assert_contains(parse(lines[i][0]), lines[i][1]);
		assert_int_equal(found.entries, 1);
	}
}

static void a_bad_line_is_reported_and_hides_no_other(UNUSED void **state)
{
	const char *const lines[][2] = {
		{ "x u2.0 nonthreadsafe", "only 3 of the 8 fields" },
		{ "x" MIDDLE, "only 6 of the 8 fields" },
		{ "x" MIDDLE "ib0 0 \"\"", "it has 9 fields" },
		{ "x" MIDDLE "\"ib0", "the quote that opens field 7 is not closed" },
		{ "x" MIDDLE "\"ib0 0\" \"\\", "the quote that opens field 8 is not closed" },
		{ LINE("x") LINE("y"), "it holds a second entry" },
		{ "x" MIDDLE "ib0 " LINE("y"), "it holds a second entry" },
		{ "x u2.0 nonthreadsafe default lib.so", "a whole entry must be on one line" },
		{ "x" MIDDLE "\\", "a backslash does not continue it" },
		{ "; a note", "only # starts a comment" },
		{ "; a note that has as many words", "only # starts a comment" },
		{ "; " LINE("x"), "only # starts a comment" },
		{ "// a \"note", "only # starts a comment" },
		{ LINE("x") " ; a note", "only # starts a comment" },
		{ "x 2.0 threadsafe default l v.1.0 p q", "field 2 is \"2.0\"" },
		{ "x u2 threadsafe default l v.1.0 p q", "field 2 is \"u2\"" },
		{ "x u2.0x threadsafe default l v.1.0 p q", "field 2 is \"u2.0x\"" },
		{ "x \"\" threadsafe default l v.1.0 p q", "field 2 is \"\"" },
		{ "x u2.0 safe default l v.1.0 p q", "field 3 is \"safe\", not threadsafe or nonthreadsafe" },
		{ "x u2.0 threadsafe non l v.1.0 p q", "field 4 is \"non\", not default or nondefault" },
		{ "x u2.0 threadsafe default lib.so.2 \"ib0 0\" \"\"", "field 6 is \"ib0 0\"" },
		{ join(repeat("n", DAT_NAME_MAX_LENGTH), LINE(""), ""), "the name is longer than 255 bytes" },
		{ repeat("x", CONF_MAX_LINE_LENGTH), "only 1 of the 8 fields" },
		{ repeat("x", CONF_MAX_LINE_LENGTH + 1), "it is longer than 65536 bytes" },
	};
	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		parse(join(LINE("a") "\r\n\r\n", lines[i][0], "\r\n" LINE("b")));
		assert_contains(found.text, ENTRY("a") "3: line skipped: ");
		assert_contains(found.text, lines[i][1]);
		assert_contains(found.text, "\n" ENTRY("b"));
		assert_int_equal(found.entries, 2);
		assert_int_equal(found.problems, 1);
	}
}

static void a_quote_ends_with_its_line(UNUSED void **state)
{
	parse("a" MIDDLE "\"ib0\n0\" \"\"\n" LINE("b"));
	assert_contains(found.text, "1: line skipped: the quote that opens field 7 is not closed; a whole entry must "
				    "be on one line\n2: line skipped: ");
	assert_contains(found.text, "\n" ENTRY("b"));
}

static void a_file_past_the_limit_is_refused(UNUSED void **state)
{
	assert_int_equal(conf_parse(scratch(CONF_MAX_FILE_SIZE + 1), CONF_MAX_FILE_SIZE + 1, &recorder), EFBIG);
}

static void a_file_of_100000_entries_is_read_whole(UNUSED void **state)
{
	parse(repeat(LINE("a") "\r", 100000));
	assert_int_equal(found.entries, 100000);
}

/* Returns what was printed. */
static const char *read_first_of(const char *first, const char *second)
{
	found = (struct findings){ 0 };
	struct capture *capture = begin_capture();
	conf_file_read((const char *[]){ first, second, NULL }, note_entry);
	return end_capture(capture);
}

static const char *file_with(const char *text)
{
	return file_holding(text, strlen(text));
}

static void the_override_or_else_the_first_file_is_read(UNUSED void **state)
{
	const char *a = file_with(LINE("a"));
	const char *b = file_with(LINE("b"));
	read_first_of(a, b);
	assert_string_equal(found.text, ENTRY("a"));
	assert_string_equal(read_first_of("/nowhere/dat.conf", b), "");
	assert_string_equal(found.text, ENTRY("b"));
	assert_string_equal(read_first_of("/", b), "libdat2: cannot read /: Is a directory\n");
	assert_int_equal(found.entries, 0);
	assert_int_equal(
		conf_file_read((const char *[]){ "/nowhere/dat.conf", "/dev/null/dat.conf", NULL }, note_entry),
		CONF_ABSENT);

	set_environment("DAT_OVERRIDE", b);
	read_first_of(a, NULL);
	assert_string_equal(found.text, ENTRY("b"));
	set_environment("DAT_OVERRIDE", "");
	read_first_of(a, NULL);
	assert_string_equal(found.text, ENTRY("a"));
}

static void a_problem_is_printed_with_file_and_line(UNUSED void **state)
{
	const char *path = file_with(LINE("a") "\nwrong\n");
	assert_string_equal(
		read_first_of(path, NULL),
		join("libdat2: ", path,
		     ":2: line skipped: it has only 1 of the 8 fields; a whole entry must be on one line\n"));
}

/* No other case here uses the registry, so this is its first read. */
static void a_read_that_lacked_descriptors_is_tried_again(UNUSED void **state)
{
	DAT_PROVIDER_INFO entry;
	DAT_PROVIDER_INFO *list[] = { &entry };
	DAT_COUNT count;
	struct rlimit usual;
	set_environment("DAT_OVERRIDE", file_with(LINE("a")));
	require(getrlimit(RLIMIT_NOFILE, &usual) == 0);

	struct capture *capture = begin_capture();
	require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max }) == 0);
	DAT_RETURN status = dat_registry_list_providers(1, &count, list);
	require(setrlimit(RLIMIT_NOFILE, &usual) == 0);
	assert_contains(end_capture(capture), "Too many open files");
	assert_int_equal(DAT_GET_TYPE(status), DAT_INSUFFICIENT_RESOURCES);

	assert_ok(dat_registry_list_providers(1, &count, list));
	assert_int_equal(count, 1);
	assert_string_equal(entry.ia_name, "a");
}

static void assert_read_whole(const char *path)
{
	char *text = text_of(path);
	size_t entries = 0;
	for (const char *line; (line = strsep(&text, "\n"));)
		entries += !strchr("#", line[strspn(line, " \t")]);
	assert_string_equal(read_first_of(path, NULL), "");
	assert_int_equal(found.entries, entries);
	assert_contains(found.text, "ofa-v2-ib0|u2.0|nonthreadsafe|default|libdaplofa.so.2|ib0 0\n");
}

static void our_file_is_read_whole(UNUSED void **state)
{
	assert_read_whole("dat.conf");
}

static void debians_file_is_read_whole(UNUSED void **state)
{
	if (access("/usr/share/doc/libdapl2", F_OK) != 0)
		skip_on_this_machine("libdapl2 is not installed");
	assert_read_whole("/etc/dat.conf");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(every_field_is_read),
		CASE(untidy_lines_read_like_clean_ones),
		CASE(wide_encodings_are_read_with_or_without_a_mark),
		CASE(damaged_utf16_spoils_only_its_line),
		CASE(what_dapl_reads_is_read_alike),
		CASE(a_bad_line_is_reported_and_hides_no_other),
		CASE(a_quote_ends_with_its_line),
		CASE(a_file_past_the_limit_is_refused),
		CASE(a_file_of_100000_entries_is_read_whole),
		CASE(the_override_or_else_the_first_file_is_read),
		CASE(a_problem_is_printed_with_file_and_line),
		CASE(a_read_that_lacked_descriptors_is_tried_again),
		CASE(our_file_is_read_whole),
		CASE(debians_file_is_read_whole),
	};
	return cmocka_run_group_tests_name("registry conf", tests, check_origin, NULL);
}
