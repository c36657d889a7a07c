/* Runs a command under a seccomp filter, as a container or a service manager would. */
#include <err.h>
#include <errno.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static _Noreturn void usage(void)
{
	errx(2, "usage: filter refuse|allow-only 'CALL...' COMMAND...\n"
		"  refuse      those calls fail with EPERM. The call AF_UNIX stands for a socket of that family\n"
		"  allow-only  every other call kills the process");
}

static void add_rule(scmp_filter_ctx filter, uint32_t action, const char *name)
{
	const int call = seccomp_syscall_resolve_name(name);
	int result = 0;

	if (strcmp(name, "AF_UNIX") == 0)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EAFNOSUPPORT), SCMP_SYS(socket), 1,
					  SCMP_A0(SCMP_CMP_EQ, AF_UNIX, 0));
	else if (call != __NR_SCMP_ERROR) /* the lists name other architectures' calls too */
		result = seccomp_rule_add(filter, action, call, 0);
	if (result != 0)
		errx(1, "%s: %s", name, strerror(-result));
}

int main(int argc, char **argv)
{
	if (argc < 4 || (strcmp(argv[1], "refuse") != 0 && strcmp(argv[1], "allow-only") != 0))
		usage();

	const bool refuses = argv[1][0] == 'r';
	scmp_filter_ctx filter = seccomp_init(refuses ? SCMP_ACT_ALLOW : SCMP_ACT_KILL_PROCESS);

	for (const char *name = strtok(argv[2], " \n"); name; name = strtok(NULL, " \n"))
		add_rule(filter, refuses ? SCMP_ACT_ERRNO(EPERM) : SCMP_ACT_ALLOW, name);
	if (seccomp_load(filter) != 0)
		errx(1, "the kernel refuses the filter");
	seccomp_release(filter);
	execvp(argv[3], argv + 3);
	err(1, "%s", argv[3]);
}
