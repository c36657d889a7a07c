/* Processes whose statistics cannot be shown, and wrong arguments. */
#include "test/support/isolation.h"
#include "test/support/remote.h"
#include "test/tools/datinfo_pid/look.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static pid_t start_role(const char *role)
{
	const struct child *child = spawn_role(role);

	await_child(child);
	return child->pid;
}

static void stay(void)
{
	tell_partner();
	channel_await_end(PARENT_CHANNEL);
}

TEST(a_process_that_does_not_exist_is_said_not_to)
{
	assert_refused(INT_MAX, "no-process", "Process 2147483647 does not exist.");
}

CHILD_ROLE(open_nothing)
{
	stay();
}

TEST(a_process_without_dat_is_said_to_have_none_and_is_not_listed)
{
	const pid_t pid = start_role("open_nothing");

	open_side();
	assert_refused(pid, "no-dat", "has no DAT adapter open.");
	assert_string_equal(
		run("\"$DATINFO\" --pid all --json | jq -c '[.processes[].pid] | [any(. == %d), any(. == %d)]'",
		    getpid(), pid)
			.text,
		"[true,false]\n");
}

CHILD_ROLE(open_without_memfd)
{
	set_environment("DAPL_SOFT_PATH", "tcp");
	require(deny_call(SYS_memfd_create, ENOSYS));
	open_side();
	stay();
}

TEST(without_a_memfd_the_adapter_opens_and_has_no_statistics)
{
	assert_refused(start_role("open_without_memfd"), "no-statistics", "could not make a memfd");
}

/* Root may look at any process, until it has given up its capabilities. */
#define UNPRIVILEGED "$([ $(id -u) != 0 ] || echo setpriv --bounding-set=-all --inh-caps=-all) \"$DATINFO\""

CHILD_ROLE(stop_being_dumpable)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	require(syscall(SYS_capset, &header, none) == 0);
	open_side();
	tell_partner();
	await_partner();
	require(prctl(PR_SET_DUMPABLE, 0) == 0);
	stay();
}

TEST(a_process_that_is_not_dumpable_is_said_to_be)
{
	const struct child *child = spawn_role("stop_being_dumpable");

	await_child(child);
	assert_int_equal(run(UNPRIVILEGED " --pid %d", child->pid).status, 0);
	tell_child(child);
	await_child(child);
	assert_says(run(UNPRIVILEGED " --pid %d", child->pid).text, "is not dumpable");
}

TEST(another_users_process_is_said_to_be)
{
	const struct output output =
		run("if setpriv --reuid 65534 true 2>/dev/null; then "
		    "  setpriv --reuid 65534 sleep 60 & pid=$!; trap 'kill $pid' EXIT;"
		    "  until grep -q sleep /proc/$pid/comm; do sleep 0.1; done;"
		    "elif [ \"$(stat -c %%u /proc/1)\" != \"$(id -u)\" ]; then pid=1; else exit 77; fi;" UNPRIVILEGED
		    " --pid $pid");

	if (output.status == 77)
		skip_on_this_machine("no process of another user can be had");
	assert_says(output.text, "belongs to another user");
	assert_int_equal(output.status, 1);
}

CHILD_ROLE(end_the_main_thread)
{
	open_side();
	tell_partner();
	syscall(SYS_exit, 0);
}

TEST(a_process_is_seen_after_its_main_thread_has_ended)
{
	const pid_t pid = start_role("end_the_main_thread");

	assert_eventually(run("grep -q zombie /proc/%d/status", pid).status == 0);
	assert_shows(pid, ".status == \"ok\" and (client.endpoints | length) == 1");
}

TEST(wrong_arguments_are_refused)
{
	static const char *const wrong[] = {
		"--pid",	"--pid ''",	     "--pid 0",		"--pid -1",
		"--pid 12x",	"--pid 99999999999", "--watch",		"--metrics",
		"--pid 1 soft", "--pid 1 --check",   "--pid 1 --pid 2", "--pid 1 --json --metrics",
	};

	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		if (run("\"$DATINFO\" %s", wrong[i]).status != 2)
			fail_at(HERE, "this is not refused: %s", wrong[i]);
	assert_says(look(getpid(), "--watch").text, "needs a terminal");
}
