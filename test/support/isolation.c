#include "test/support/isolation.h"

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

#define DENY(call)                                                                                                     \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)

bool deny_cross_memory(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		DENY(process_vm_readv),
		DENY(process_vm_writev),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { COUNT_OF(rules), rules };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0 &&
	       syscall(SYS_process_vm_readv, getpid(), NULL, 0, NULL, 0, 0) < 0 && errno == EPERM;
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
