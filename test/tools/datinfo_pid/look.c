#include "test/tools/datinfo_pid/look.h"

#include "test/support/origin.h"

#include <stdlib.h>
#include <sys/wait.h>

enum {
	COMMAND_SIZE = 2048,
	OUTPUT_SIZE = 256 * 1024,
};

struct output run(const char *format, ...)
{
	char command[COMMAND_SIZE] = "exec 2>&1; ";
	struct output output = { .text = scratch(OUTPUT_SIZE) };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(command + strlen(command), sizeof(command) - strlen(command), format, arguments);
	va_end(arguments);
	if (!getenv("DATINFO"))
		setenv("DATINFO", build_path("bin/datinfo"), true);

	FILE *shell = popen(command, "re"); /* NOLINT(cert-env33-c): the tests use it as a script would */

	require(shell);

	const size_t size = fread(output.text, 1, OUTPUT_SIZE, shell);
	const int status = pclose(shell);

	require(size < OUTPUT_SIZE && WIFEXITED(status));
	output.status = WEXITSTATUS(status);
	return output;
}

struct output look(pid_t pid, const char *options)
{
	return run("\"$DATINFO\" --pid %d %s", pid, options);
}

void check_says(struct place place, const char *text, const char *words)
{
	if (strstr(text, words))
		return;
	puts(text);
	fail_at(place, "that does not say: %s", words);
}

void check_shows(struct place place, pid_t pid, uint64_t timeout, const char *format, ...)
{
	const uint64_t give_up_at = now() + timeout;
	char condition[COMMAND_SIZE / 2];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(condition, sizeof(condition), format, arguments);
	va_end(arguments);
	for (;;) {
		const bool is_last = now() >= give_up_at;
		const struct output output = run(
			"\"$DATINFO\" --json --pid %d | jq -c 'def client: .adapters[0]; def server: .adapters[1];"
			"def causes: [.adapters[].stalls[].cause] | sort; .processes[0] | if %s then true else . end'",
			pid, condition);

		if (strcmp(output.text, "true\n") == 0)
			return;
		if (is_last) {
			puts(output.text);
			fail_at(place, "not true of that: %s", condition);
		}
		pause_for(SECOND / 2);
	}
}

void assert_refused(pid_t pid, const char *status, const char *words)
{
	const struct output output = look(pid, "");

	assert_says(output.text, words);
	assert_int_equal(output.status, 1);
	assert_shows(pid, ".status == \"%s\" and .adapters == []", status);
}

void assert_promtool_accepts(pid_t pid)
{
	if (run("command -v promtool").status != 0)
		skip_on_this_machine("promtool is not installed");

	const struct output output = look(pid, "--metrics | promtool check metrics");

	assert_string_equal(output.text, "");
	assert_int_equal(output.status, 0);
}

bool is_on_shared_memory(const struct side *connected)
{
	const DAT_EP_ATTR attributes = query_ep(connected).ep_attr;

	for (DAT_COUNT i = 0; i < attributes.ep_provider_specific_count; i++)
		if (strcmp(attributes.ep_provider_specific[i].value, "shm") == 0)
			return true;
	return false;
}
