#include "bench/partner.h"

#include "bench/measure.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void pin(const char *cpu)
{
	char *end;
	const size_t number = strtoul(cpu, &end, 10);
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(number, &set);
	require(*end == '\0' && sched_setaffinity(0, sizeof(set), &set) == 0, "pinning to that CPU");
}

/* A parent that spins on memory would not notice otherwise. */
static void follow_failed_child(int signal_number, siginfo_t *child, void *context)
{
	(void)signal_number;
	(void)context;
	if (child->si_status != 0)
		_exit(EXIT_FAILURE);
}

struct partner fork_partner(char *const cpus[2])
{
	const struct sigaction action = { .sa_sigaction = follow_failed_child,
					  .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP };
	int sockets[2];

	require(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0, "socketpair");
	sigaction(SIGCHLD, &action, NULL);

	const pid_t child = fork();
	const bool is_parent = child != 0;

	require(child >= 0, "fork");
	if (!is_parent)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(sockets[!is_parent]);
	pin(cpus[!is_parent]);
	return (struct partner){ is_parent, is_parent ? child : getppid(), sockets[is_parent] };
}

void trade(const struct partner *partner, void *bytes, size_t size)
{
	require(send(partner->channel, bytes, size, MSG_NOSIGNAL) == (ssize_t)size &&
			recv(partner->channel, bytes, size, MSG_WAITALL) == (ssize_t)size,
		"talking to the other process");
}

void meet(const struct partner *partner)
{
	trade(partner, &(char){ 0 }, 1);
}

void end_partner(const struct partner *partner)
{
	int status;

	meet(partner);
	if (!partner->is_parent)
		exit(EXIT_SUCCESS);
	require(waitpid(partner->pid, &status, 0) == partner->pid && status == 0, "the other process");
}

double wall_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *left, const void *right)
{
	const double a = *(const double *)left;
	const double b = *(const double *)right;

	return (a > b) - (a < b);
}

double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare);
	return values[count / 2];
}
