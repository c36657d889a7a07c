/*
 * Two processes connect, transfer and part at random, and each judges every event against a model. A round is a few
 * episodes between two new processes, and ends as one of them exits or closes its adapter under traffic.
 *
 *   MODEL_SEED           chooses the plans. The timing is the machine's, so a failure may need several runs to recur
 *   MODEL_EPISODES       their number
 *   MODEL_STOP_SECONDS   makes one stop this long, at most 50. The others last milliseconds
 */
#include "test/stress/model/player.h"
#include "test/stress/model/setting.h"
#include "test/support/child.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>

CHILD_ROLE(play_round)
{
	/* A stopped player's watchdog cannot end it. */
	require(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);

	struct player *player = open_player(getenv(SECOND_PARTNER_VARIABLE) != NULL);

	while (player->episode < player->ledger->episodes)
		play_episode(player);
	if (!player->account->has_left)
		close_player(player);
}

/* It leaves the process unreaped, since the other player may still signal its number. */
static bool has_exited(const struct child *child)
{
	siginfo_t info = { 0 };

	require(waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0);
	if (info.si_pid != 0 && info.si_code != CLD_EXITED)
		fail_at(HERE, "a player was killed: %s", strsignal(info.si_status));
	return info.si_pid != 0;
}

/* The players' forked children are this process's by now. */
static bool has_reaped_all(void)
{
	pid_t pid;

	for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
		assert_int_equal(status, 0);
	return pid < 0 && errno == ECHILD;
}

static void run_round(struct ledger *ledger)
{
	int ends[2];

	require(pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFD, 0) == 0);
	ledger->round_pipe = ends[0];

	struct child *first = spawn_role("play_round"), *second = spawn_partner(first, "play_round");

	while (!has_exited(first) && !has_exited(second))
		pause_for(MILLISECOND);

	struct child *earlier = has_exited(first) ? first : second, *later = earlier == first ? second : first;

	/* Only then: the signal would also undo the stop of LeakSanitizer at an exit. */
	if (atomic_exchange(&ledger->has_stopped_player, false))
		require(kill(later->pid, SIGCONT) == 0);
	while (!has_exited(later))
		pause_for(MILLISECOND);
	close(ends[0]);
	close(ends[1]);
	expect_clean_exit(earlier);
	expect_clean_exit(later);
	assert_eventually(has_reaped_all());
}

static bool provider_is_soft(void)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia = open_adapter(provider_name, &async_evd);
	const bool is_soft = !provider_of(&(struct side){ .attributes = query_attributes(ia) })->uses_verbs;

	assert_ok(close_adapter(ia, DAT_CLOSE_ABRUPT_FLAG));
	return is_soft;
}

TEST(every_operation_completes_once_and_every_connection_ends_once)
{
	const bool is_soft = provider_is_soft();
	const uint64_t seed = setting("MODEL_SEED", 1), episodes_per_round = is_soft ? MAX_EPISODES : 4;
	uint64_t state = seed, left = setting("MODEL_EPISODES", is_soft ? 90 : 12);
	uint64_t long_stop = setting("MODEL_STOP_SECONDS", 0) * SECOND;
	uint64_t connections = 0, completions = 0, stops = 0, forks = 0, rounds = 0;
	uint32_t broken_rules = 0;
	struct ledger *ledger = create_ledger();

	printf("MODEL_SEED=%" PRIu64 "\n", seed);
	require(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
	/* A long stop needs its moment, so the rounds go on until it has been made. */
	for (; left > 0 || long_stop > 0; rounds++) {
		*ledger = (struct ledger){
			.seed = draw_seed(&state),
			.episodes = (uint32_t)(left > 0 ? MIN(left, episodes_per_round) : episodes_per_round),
			.departure = EXITS + (uint32_t)((seed + rounds) % (DEPARTURES - EXITS)),
			.long_stop = long_stop,
			.broken_rules = broken_rules,
		};
		run_round(ledger);
		left -= MIN(left, ledger->episodes);
		long_stop = ledger->long_stop;
		broken_rules = ledger->broken_rules;
		for (const struct account *account = ledger->accounts; account < ledger->accounts + 2; account++) {
			connections += account->connections;
			completions += account->completions;
			stops += account->stops;
			forks += account->forks;
		}
	}
	printf("%" PRIu64 " connection ends, %" PRIu64 " completions, %" PRIu64 " stops, %" PRIu64 " forks, %" PRIu64
	       " departures\n",
	       connections, completions, stops, forks, rounds);
	assert_true(completions > 0);
	if (broken_rules)
		fail_at(HERE, "rules were broken, each named above: %d", __builtin_popcount(broken_rules));
}
