/*
 * Times `datinfo --pid` on this process, while it has many connected endpoints that have each done some work.
 *
 *   look DATINFO PROVIDER ENDPOINTS
 */
#include "bench/loopback.h"
#include "dapl/util/clock.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	ROUNDS = 9
};

static void make_pairs(const struct loopback *loopback, int pairs)
{
	struct end one, other;

	make_evds(loopback, &one, 64);
	make_evds(loopback, &other, 64);
	for (int i = 0; i < pairs; i++) {
		make_endpoint(loopback, &one, NULL);
		make_endpoint(loopback, &other, NULL);
		connect_ends(loopback, &one, &other);
		MUST(dat_ep_post_recv(other.ep, 0, NULL, (DAT_DTO_COOKIE){ 0 }, DAT_COMPLETION_DEFAULT_FLAG));
		MUST(dat_ep_post_send(one.ep, 0, NULL, (DAT_DTO_COOKIE){ 0 }, DAT_COMPLETION_DEFAULT_FLAG));
		expect(other.completions, DAT_DTO_COMPLETION_EVENT);
		expect(one.completions, DAT_DTO_COMPLETION_EVENT);
	}
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int ascending(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static void time_looks(const char *datinfo, const char *option)
{
	posix_spawn_file_actions_t actions;
	double elapsed[ROUNDS], used[ROUNDS];
	char pid[16];
	const char *arguments[] = { datinfo, "--pid", pid, option, NULL };

	snprintf(pid, sizeof(pid), "%d", getpid());
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	for (int round = 0; round < ROUNDS; round++) {
		const uint64_t start = clock_now();
		struct rusage usage;
		pid_t child;
		int status;

		require(posix_spawn(&child, datinfo, &actions, NULL, (char *const *)arguments, environ) == 0, datinfo);
		require(wait4(child, &status, 0, &usage) == child && status == 0, "a look");
		elapsed[round] = (double)(clock_now() - start) / (double)SECOND;
		used[round] = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
	}
	posix_spawn_file_actions_destroy(&actions);
	qsort(elapsed, ROUNDS, sizeof(double), ascending);
	qsort(used, ROUNDS, sizeof(double), ascending);
	printf("%-10s %.3f s elapsed, %.3f s of processor time (medians of %d)\n", option ? option : "text",
	       elapsed[ROUNDS / 2], used[ROUNDS / 2], ROUNDS);
}

int main(int argc, char **argv)
{
	struct loopback loopback;

	require(argc == 4, "usage: look DATINFO PROVIDER ENDPOINTS");
	open_loopback(&loopback, argv[2]);
	make_pairs(&loopback, parse_rounds(argv[3]) / 2);
	time_looks(argv[1], NULL);
	time_looks(argv[1], "--json");
	time_looks(argv[1], "--metrics");
	return EXIT_SUCCESS;
}
