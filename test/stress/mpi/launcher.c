#include "test/stress/mpi/launcher.h"

#include "test/stress/mpi/partner.h"
#include "test/stress/mpi/pmi.h"
#include "test/stress/mpi/rank.h"
#include "test/stress/mpi/tags.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	/* The halves of a job hear of each other's barriers this often. */
	EXCHANGES_PER_SECOND = 100
};

/* 0 for a rank that has ended, or is in the other half. */
static pid_t pids[MAX_RANKS];

static bool start_ranks(const struct job *job, const sigset_t *signal_mask)
{
	const pid_t launcher = getpid();

	for (uint32_t rank = 0; rank < job->ranks; rank++) {
		if (!runs_here(job, rank))
			continue;

		const pid_t pid = fork();

		if (pid < 0) {
			perror("fork");
			return false;
		}
		if (pid == 0) {
			if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != launcher)
				_exit(EXIT_FAILURE);
			sigprocmask(SIG_SETMASK, signal_mask, NULL);
			pmi_join(rank);
			(job->tags ? run_tagged_rank : run_rank)(job, rank);
			exit(EXIT_SUCCESS);
		}
		pids[rank] = pid;
	}
	return true;
}

/* False if a rank has failed. */
static bool reap_ranks(const struct job *job, bool *have_all_ended)
{
	*have_all_ended = true;
	for (uint32_t rank = 0; rank < job->ranks; rank++) {
		int status;

		if (!pids[rank] || waitpid(pids[rank], &status, WNOHANG) != pids[rank]) {
			*have_all_ended &= !pids[rank];
			continue;
		}
		pids[rank] = 0;
		if (status != 0) {
			fprintf(stderr, "rank %u ended with %s %d, waiting for %s\n", rank,
				WIFSIGNALED(status) ? "signal" : "status",
				WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status), pmi_awaited(rank));
			return false;
		}
	}
	return true;
}

/* The time limit is kept here, so that it also covers a rank that is stuck inside a call. */
static bool watch_ranks(const struct job *job, const sigset_t *child_signal)
{
	const struct timespec tick = { .tv_nsec = 1000000000 / EXCHANGES_PER_SECOND };
	bool have_all_ended;
	uint32_t idle_ticks = 0;
	uint64_t steps = 0;

	while (reap_ranks(job, &have_all_ended)) {
		if (job->half == ALL_RANKS ? have_all_ended : partner_exchange(have_all_ended))
			return true;
		if (sigtimedwait(child_signal, NULL, &tick) >= 0 || errno != EAGAIN)
			continue;

		const uint64_t steps_now = pmi_steps();

		idle_ticks = steps_now == steps ? idle_ticks + 1 : 0;
		steps = steps_now;
		if (idle_ticks == job->timeout * EXCHANGES_PER_SECOND) {
			fprintf(stderr, "the job hangs: no rank has advanced for %u s\n", job->timeout);
			break;
		}
	}
	return false;
}

static void kill_ranks(const struct job *job)
{
	/* All are stopped first, or one would report the death of another. */
	for (uint32_t rank = 0; rank < job->ranks; rank++)
		if (pids[rank])
			kill(pids[rank], SIGSTOP);
	for (uint32_t rank = 0; rank < job->ranks; rank++) {
		if (!pids[rank])
			continue;
		kill(pids[rank], SIGKILL);
		waitpid(pids[rank], NULL, 0);
		fprintf(stderr, "rank %u waits for %s\n", rank, pmi_awaited(rank));
	}
}

bool launch(const struct job *job)
{
	sigset_t child_signal;
	sigset_t old_mask;

	pmi_create(job);
	if (job->half != ALL_RANKS)
		partner_meet(job);
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_signal, &old_mask);
	if (start_ranks(job, &old_mask) && watch_ranks(job, &child_signal))
		return true;
	kill_ranks(job);
	return false;
}
