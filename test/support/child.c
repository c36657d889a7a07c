#include "test/support/child.h"

#include "test/support/cleanup.h"
#include "test/support/clock.h"
#include "test/support/isolation.h"
#include "test/support/side.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Longer than TEST_TIMEOUT: it covers a program's start and the child's own waits. */
enum {
	CHILD_TIMEOUT_MS = 3 * TEST_TIMEOUT / MILLISECOND
};

bool roles_run_apart;

static bool end_process(struct child *child)
{
	const pid_t pid = child->pid;

	child->pid = 0;
	return pid == 0 || (kill(pid, SIGKILL) == 0 && waitpid(pid, NULL, 0) == pid);
}

static bool release_child(void *argument)
{
	struct child *child = argument;

	if (child->channel >= 0)
		close(child->channel);
	return end_process(child);
}

static struct child *adopt(pid_t pid, int channel)
{
	struct child *child = scratch(sizeof(*child));

	*child = (struct child){ pid, channel };
	defer(STOP_ACTIVITY, release_child, child);
	return child;
}

static pid_t spawn_beside(char *const arguments[], int input)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, PARENT_CHANNEL);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

	const int error = posix_spawn(&pid, arguments[0], &actions, NULL, arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	errno = error;
	return error ? -1 : pid;
}

/* It takes over both ends of the channel. */
static struct child *spawn(char *const arguments[], bool apart, int our_end, int its_end)
{
	const pid_t pid = (apart ? spawn_apart : spawn_beside)(arguments, its_end);
	const int error = errno;
	struct child *child = adopt(pid < 0 ? 0 : pid, our_end);

	close(its_end);
	if (pid < 0)
		fail_at(HERE, "cannot run %s: %s", arguments[0], strerror(error));
	return child;
}

static struct child *spawn_with_channel(char *const arguments[], bool apart)
{
	int ends[2];

	require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0);
	return spawn(arguments, apart, ends[0], ends[1]);
}

struct child *spawn_program(char *const arguments[])
{
	return spawn_with_channel(arguments, false);
}

static char **role_arguments(const char *role)
{
	static char self[] = "/proc/self/exe", option[128], *arguments[] = { self, option, NULL, NULL };

	snprintf(option, sizeof(option), "--role=%s", role);
	arguments[2] = provider_name;
	return arguments;
}

static bool rejoin_roles(void *unused)
{
	(void)unused;
	roles_run_apart = false;
	return true;
}

void run_roles_apart(void)
{
	need_namespaces(CLONE_NEWUSER | CLONE_NEWPID);
	defer(STOP_ACTIVITY, rejoin_roles, NULL);
	roles_run_apart = true;
	/* LeakSanitizer looks its threads up in /proc, which is another PID namespace's. */
	set_environment("LSAN_OPTIONS", "detect_leaks=0");
}

struct child *spawn_role(const char *role)
{
	return spawn_with_channel(role_arguments(role), roles_run_apart);
}

struct child *spawn_partner(struct child *first, const char *role)
{
	const int channel = first->channel;

	first->channel = -1;
	set_environment(SECOND_PARTNER_VARIABLE, "1");

	struct child *second = spawn(role_arguments(role), roles_run_apart, -1, channel);

	unsetenv(SECOND_PARTNER_VARIABLE);
	return second;
}

void run_partners(const char *first_role, const char *second_role)
{
	struct child *first = spawn_role(first_role);

	expect_clean_exit(spawn_partner(first, second_role));
	expect_clean_exit(first);
}

struct child *fork_child(bool (*body)(void *argument), void *argument)
{
	const pid_t pid = fork();

	require(pid >= 0);
	if (pid == 0) {
		/* CMocka's handlers would carry on with the suite in this process. */
		signal(SIGSEGV, SIG_DFL);
		signal(SIGBUS, SIG_DFL);
		_exit(body(argument) ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	return adopt(pid, -1);
}

struct child *clone_sleeping_child(void)
{
	const pid_t pid = (pid_t)syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL);

	/* Bare system calls: neither libc nor a sanitizer knows that the process was cloned. */
	if (pid == 0) {
		syscall(SYS_ppoll, NULL, 0, &(struct timespec){ .tv_sec = CHILD_TIMEOUT_MS / 1000 }, NULL, 0);
		syscall(SYS_exit_group, EXIT_FAILURE);
	}
	require(pid > 0);
	return adopt(pid, -1);
}

bool is_running(const struct child *child)
{
	siginfo_t exited = { 0 };

	require(waitid(P_PID, (id_t)child->pid, &exited, WEXITED | WNOHANG | WNOWAIT) == 0);
	return exited.si_pid == 0;
}

static int await_exit(struct child *child)
{
	const uint64_t deadline = now() + (uint64_t)CHILD_TIMEOUT_MS * MILLISECOND;
	int status = 0;

	while (waitpid(child->pid, &status, WNOHANG) != child->pid) {
		require(now() < deadline);
		pause_for(5 * (uint64_t)MILLISECOND);
	}
	child->pid = 0;
	return status;
}

bool exits_cleanly(struct child *child)
{
	return await_exit(child) == 0;
}

void expect_clean_exit(struct child *child)
{
	const int status = await_exit(child);

	if (status != 0)
		fail_at(HERE, "the child ended with wait status %#x", (unsigned int)status);
}

void kill_child(struct child *child)
{
	require(end_process(child));
}

void stop_child(const struct child *child)
{
	require(kill(child->pid, SIGSTOP) == 0 && waitpid(child->pid, NULL, WUNTRACED) == child->pid);
}

void resume_child(const struct child *child)
{
	require(kill(child->pid, SIGCONT) == 0);
}

static bool await_input(int channel)
{
	return poll(&(struct pollfd){ .fd = channel, .events = POLLIN }, 1, CHILD_TIMEOUT_MS) == 1;
}

void channel_send(int channel, const void *data, size_t size)
{
	require(send(channel, data, size, MSG_NOSIGNAL) == (ssize_t)size);
}

void channel_receive(int channel, void *data, size_t size)
{
	require(await_input(channel));
	require(recv(channel, data, size, 0) == (ssize_t)size);
}

void tell_child(const struct child *child)
{
	channel_send(child->channel, "", 1);
}

void await_child(const struct child *child)
{
	char byte;

	channel_receive(child->channel, &byte, 1);
}

void channel_await_end(int channel)
{
	char byte;

	while (await_input(channel) && recv(channel, &byte, 1, 0) > 0)
		continue;
}
