#include "test/support/isolation.h"

#include "test/support/cleanup.h"
#include "test/support/skip.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

static bool add_filter(struct sock_filter *rules, unsigned short count, bool to_all_threads)
{
	const struct sock_fprog filter = { count, rules };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
		return false;
	/* A hardened service is killed for the first of these calls. */
	return (to_all_threads ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter)
			       : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) == 0;
}

bool deny_call(uint32_t call, uint32_t error)
{
	struct sock_filter rules[] = {
		LOAD(nr),
		SKIP_UNLESS(call, 1),
		RETURN(error ? SECCOMP_RET_ERRNO | error : SECCOMP_RET_KILL_PROCESS),
		RETURN(SECCOMP_RET_ALLOW),
	};

	return add_filter(rules, COUNT_OF(rules), true);
}

bool deny_family(uint32_t family)
{
	struct sock_filter rules[] = {
		LOAD(nr),
		SKIP_UNLESS(SYS_socket, 3),
		LOAD(args[0]), /* its low half, on a little-endian machine */
		SKIP_UNLESS(family, 1),
		RETURN(SECCOMP_RET_ERRNO | EAFNOSUPPORT),
		RETURN(SECCOMP_RET_ALLOW),
	};

	return add_filter(rules, COUNT_OF(rules), false);
}

bool deny_cross_memory(void)
{
	return deny_call(SYS_process_vm_readv, EPERM) && deny_call(SYS_process_vm_writev, EPERM) &&
	       syscall(SYS_process_vm_readv, getpid(), NULL, 0, NULL, 0, 0) < 0 && errno == EPERM;
}

struct former_limit {
	unsigned int resource;
	struct rlimit limit;
};

static bool restore_limit(void *argument)
{
	const struct former_limit *former = argument;

	return setrlimit(former->resource, &former->limit) == 0;
}

void lower_limit(unsigned int resource, rlim_t value)
{
	struct former_limit *former = scratch(sizeof(*former));

	former->resource = resource;
	require(getrlimit(resource, &former->limit) == 0);
	defer(STOP_ACTIVITY, restore_limit, former);
	require(setrlimit(resource, &(struct rlimit){ value, former->limit.rlim_max }) == 0);
}

/* Bare system calls, here and below: neither libc nor a sanitizer knows that the process was cloned. */
static long open_to_write(const char *path)
{
	return syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC);
}

static pid_t clone_into(int kinds)
{
	return (pid_t)syscall(SYS_clone, SIGCHLD | kinds, NULL, NULL, NULL, NULL);
}

void need_namespaces(int kinds)
{
	const pid_t pid = clone_into(kinds);

	if (pid == 0)
		syscall(SYS_exit_group, EXIT_SUCCESS);
	if (pid < 0)
		skip_on_this_machine("namespaces are not allowed");
	require(waitpid(pid, NULL, 0) == pid);
}

pid_t spawn_apart(char *const arguments[], int input)
{
	char map[64];
	const int map_size = snprintf(map, sizeof(map), "%u %u 1", geteuid() + 4321, geteuid());
	const pid_t pid = clone_into(CLONE_NEWUSER | CLONE_NEWPID);

	if (pid != 0)
		return pid;
	if (syscall(SYS_write, open_to_write("/proc/self/uid_map"), map, map_size) == map_size &&
	    syscall(SYS_dup3, input, STDIN_FILENO, 0) >= 0 &&
	    syscall(SYS_dup3, open_to_write("/dev/null"), STDOUT_FILENO, 0) >= 0)
		syscall(SYS_execve, arguments[0], arguments, environ);
	return (pid_t)syscall(SYS_exit_group, EXIT_FAILURE);
}
