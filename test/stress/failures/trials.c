#include "test/stress/failures/trials.h"

#include "test/support/process.h"

#include <stdio.h>

enum {
	MAX_TRIALS = 1000
};

/* One failure excuses one error. */
static bool is_excused;

bool needs_repeating(struct place place, const char *call, DAT_RETURN status)
{
	if (status == DAT_SUCCESS)
		return false;
	if (!call_has_failed() || is_excused)
		check_status(place, call, status, DAT_SUCCESS, UINT32_MAX);
	check_status(place, call, status, DAT_CLASS_ERROR, DAT_CLASS_ERROR);
	is_excused = true;
	return true;
}

static size_t count_shared_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char rights[5];
	size_t count = 0;

	require(maps != NULL);
	while (fscanf(maps, "%*s %4s%*[^\n]", rights) == 1)
		count += rights[3] == 's';
	fclose(maps);
	return count;
}

void begin_trial(int spared)
{
	is_excused = false;
	fail_untried_call(spared);
}

static bool end_trial(void *unused)
{
	(void)unused;
	stop_failing();
	return true;
}

void fail_each_call_of(void (*scenario)(void))
{
	size_t descriptors = 0, threads = 0, mappings = 0;
	int trials = 0;

	forget_trials();
	do {
		require(++trials < MAX_TRIALS);
		defer(STOP_ACTIVITY, end_trial, NULL);
		scenario();
		require(run_deferred());
		/* Libraries may keep what they open at their first use. */
		if (trials == 1) {
			descriptors = count_descriptors();
			threads = count_threads();
			mappings = count_shared_mappings();
		}
		assert_int_equal(count_descriptors(), descriptors);
		assert_int_equal(count_shared_mappings(), mappings);
		assert_eventually(count_threads() <= threads);
	} while (call_has_failed());
	require(trials > 1);
}
