#include "test/support/suite.h"

#include "test/support/child.h"
#include "test/support/isolation.h"
#include "test/support/origin.h"

#include <fnmatch.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	MAX_TESTS = 1024,
	WATCHDOG_SECONDS = 120,
	EXIT_USAGE = 2,
};

struct options {
	const char *pattern;
	const char *role;
	bool without_adapter;
	bool without_cross_memory;
	bool list;
};

struct group_name {
	char text[64];
};

char *second_provider_name;

static struct test tests[MAX_TESTS];
static size_t test_count;
static char watchdog_message[256];
static size_t watchdog_message_size;

#ifdef __SANITIZE_ADDRESS__
/* GCC 12's sanitizers guess the size of a loaded library's thread-local block from its address, and crash if wrong. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "intercept_tls_get_addr=0";
}
#endif

void register_test(const struct test *test)
{
	require(test_count < MAX_TESTS);
	tests[test_count++] = *test;
}

static void on_watchdog(int signal_number)
{
	(void)signal_number;
	if (write(STDERR_FILENO, watchdog_message, watchdog_message_size) < 0)
		_exit(EXIT_FAILURE);
	abort();
}

/* It ends the process: a call that hangs may hold a lock that every later test needs. */
static void arm_watchdog(const struct test *test)
{
	snprintf(watchdog_message, sizeof(watchdog_message), "[  FAILED  ] %s hangs\n", test->name);
	watchdog_message_size = strlen(watchdog_message);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_watchdog }, NULL);
	alarm(WATCHDOG_SECONDS);
}

static void start_test(void **state)
{
	const struct test *test = *state;

	arm_watchdog(test);
	test->run();
}

static int finish_test(void **state)
{
	const bool clean = run_deferred();

	(void)state;
	alarm(0);
	return clean ? 0 : -1;
}

static struct CMUnitTest cmocka_test(struct test *test)
{
	return (struct CMUnitTest){ test->name, start_test, NULL, finish_test, test };
}

static struct group_name group_of(const struct test *test)
{
	struct group_name group;
	const char *file = basename(test->place.file);

	snprintf(group.text, sizeof(group.text), "%.*s", (int)strcspn(file, "."), file);
	return group;
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = &((const struct test *)left)->place;
	const struct place *b = &((const struct test *)right)->place;
	const int by_file = strcmp(a->file, b->file);

	return by_file ? by_file : a->line - b->line;
}

static bool is_selected(const struct test *test, const struct options *options)
{
	const struct group_name group = group_of(test);

	if (test->is_child_role || (options->without_adapter && strcmp(group.text, "adapter") == 0))
		return false;

	const bool negated = options->pattern[0] == '!';
	const char *pattern = options->pattern + negated;

	return negated !=
	       (fnmatch(pattern, test->name, FNM_EXTMATCH) == 0 || fnmatch(pattern, group.text, FNM_EXTMATCH) == 0);
}

static void select_tests(const struct options *options)
{
	size_t kept = 0;

	for (size_t i = 0; i < test_count; i++)
		if (is_selected(&tests[i], options))
			tests[kept++] = tests[i];
	test_count = kept;
	qsort(tests, test_count, sizeof(tests[0]), compare_places);
}

static bool libraries_are_ours(void)
{
	struct test test = { .name = "the_libraries_are_those_of_this_build", .run = assert_libraries_are_ours };
	const struct CMUnitTest origin[] = { cmocka_test(&test) };

	return cmocka_run_group_tests(origin, NULL, NULL) == 0;
}

static int run_groups(void)
{
	static struct CMUnitTest group[MAX_TESTS];
	size_t size = 0;
	int failures = 0;

	for (size_t i = 0; i < test_count; i++) {
		group[size++] = cmocka_test(&tests[i]);
		if (i + 1 < test_count && strcmp(tests[i].place.file, tests[i + 1].place.file) == 0)
			continue;
		printf("\n%s:\n", group_of(&tests[i]).text);
		failures += _cmocka_run_group_tests(group_of(&tests[i]).text, group, size, NULL, NULL);
		size = 0;
	}
	printf("\n%s: %zu tests, %d failed\n", provider_name, test_count, failures);
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Under CMocka too, since outside a test its assertions fail without a word. */
static int run_role(const char *name)
{
	for (size_t i = 0; i < test_count; i++) {
		if (tests[i].is_child_role && strcmp(tests[i].name, name) == 0) {
			const struct CMUnitTest role[] = { cmocka_test(&tests[i]) };

			return cmocka_run_group_tests(role, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
		}
	}
	fprintf(stderr, "no child role is called %s\n", name);
	return EXIT_USAGE;
}

static bool parse_options(int argc, char **argv, struct options *options)
{
	static const struct option known[] = {
		{ "no-adapter", no_argument, NULL, 'n' },
		{ "second", required_argument, NULL, 's' },
		{ "no-cross-memory", no_argument, NULL, 'm' },
		{ "apart", no_argument, NULL, 'a' },
		{ "list", no_argument, NULL, 'l' },
		{ "role", required_argument, NULL, 'r' },
		{ 0 },
	};

	for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
		if (option == 'n')
			options->without_adapter = true;
		else if (option == 's')
			second_provider_name = optarg;
		else if (option == 'm')
			options->without_cross_memory = true;
		else if (option == 'a')
			roles_run_apart = true;
		else if (option == 'l')
			options->list = true;
		else if (option == 'r')
			options->role = optarg;
		else
			return false;
	}
	if (argc - optind < 1 || argc - optind > 2)
		return false;
	provider_name = argv[optind];
	options->pattern = argc - optind == 2 ? argv[optind + 1] : "*";
	return true;
}

int run_suite(int argc, char **argv)
{
	struct options options = { 0 };

	setvbuf(stdout, NULL, _IOLBF, 0);
	if (!parse_options(argc, argv, &options)) {
		fprintf(stderr,
			"usage: %s [OPTION]... PROVIDER [TEST-PATTERN]\n"
			"  TEST-PATTERN       a shell pattern for tests or groups: 'cno*', '@(send|rdma)'\n"
			"                     or, after !, for those to leave out\n"
			"  --no-adapter       leave out the group \"adapter\", which only an RDMA device can pass\n"
			"  --second PROVIDER  an adapter with another address, for the tests that need two\n"
			"  --no-cross-memory  deny the system calls that reach another process's memory\n"
			"  --apart            give each spawned end a user and a PID namespace of its own\n"
			"  --list             print the tests instead of running them\n",
			argv[0]);
		return EXIT_USAGE;
	}
	if (options.without_cross_memory && !deny_cross_memory()) {
		perror("seccomp");
		return EXIT_FAILURE;
	}
	if (options.role)
		return run_role(options.role);
	select_tests(&options);
	if (test_count == 0) {
		fprintf(stderr, "no test matches %s\n", options.pattern);
		return EXIT_USAGE;
	}
	if (!options.list)
		return libraries_are_ours() ? run_groups() : EXIT_FAILURE;
	for (size_t i = 0; i < test_count; i++)
		printf("%s %s\n", group_of(&tests[i]).text, tests[i].name);
	return EXIT_SUCCESS;
}
