#include "tools/datperf/measure.h"

#include "tools/datperf/clock.h"
#include "tools/datperf/loops.h"
#include "tools/datperf/transfer.h"

#include <stdlib.h>

enum {
	TRIAL_GROWTH = 4,
	/* Trials grow until one takes this fraction of the time. */
	TRIAL_SHARE = 16,
};

struct elapsed {
	double nanoseconds;
	double ticks;
};

static uint64_t samples[MAX_SAMPLES];

static void prepare_buffers(struct link *link, const struct run *run)
{
	/* A mark left by an earlier run would pass for the first write. */
	if (run->operation == OPERATION_WRITE)
		link->inbox[run->size - 1] = 0;
	if (run->operation == OPERATION_ADD && !link->is_client)
		memset(link->outbox, 0, ATOMIC_SIZE);
	if (run->operation == OPERATION_READ && link->settings.check && !link->is_client)
		for (uint64_t i = 0; i <= link->slot_mask; i++)
			pattern_fill(link->outbox + slot(link, i), run->size, i);
}

static struct elapsed perform(struct link *link, int control, const struct run *run)
{
	if (link->is_client)
		control_send_run(control, run);
	prepare_buffers(link, run);
	control_meet(control);

	const uint64_t first_nanosecond = nanoseconds();
	const uint64_t first_tick = ticks();

	if (run->measure == MEASURE_LATENCY)
		(is_tagged(run->operation) ? tag_latency_loop : latency_loop)(link, run, samples);
	else
		(is_tagged(run->operation) ? tag_bandwidth_loop : bandwidth_loop)(link, run);

	const uint64_t last_tick = ticks();

	return (struct elapsed){ (double)(nanoseconds() - first_nanosecond), (double)(last_tick - first_tick) };
}

/* The trials that find the count also warm the caches up. */
static uint64_t choose_count(struct link *link, int control, const struct options *options, struct run trial)
{
	if (options->iterations) {
		trial.count = options->iterations / TRIAL_SHARE + 1;
		perform(link, control, &trial);
		return options->iterations;
	}

	const double allowed = options->seconds * 1e9;
	/* One slow trial may only have waited for a processor, so it takes two to stop. */
	int long_trials = 0;

	for (trial.count = 1;; trial.count *= TRIAL_GROWTH) {
		const double taken = perform(link, control, &trial).nanoseconds;

		long_trials = taken * TRIAL_SHARE * TRIAL_GROWTH >= allowed ? long_trials + 1 : 0;
		if (long_trials == 2)
			return (uint64_t)((double)trial.count * allowed / taken) + 1;
	}
}

static int compare_samples(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left;
	const uint64_t b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static struct latency measure_latency(struct link *link, int control, const struct options *options, struct run run)
{
	const uint64_t iterations = choose_count(link, control, options, run);

	/* A sample runs from one post to the next, so there is one round more than there are samples. */
	run.count = iterations + 1;

	const struct elapsed elapsed = perform(link, control, &run);
	const double legs = run.operation == OPERATION_READ || run.operation == OPERATION_ADD ? 1 : 2;
	const double scale = elapsed.nanoseconds / elapsed.ticks / legs;
	const bool wrapped = run.count > MAX_SAMPLES;
	uint64_t *whole = wrapped ? samples : samples + 1;
	const size_t count = wrapped ? MAX_SAMPLES : iterations;

	qsort(whole, count, sizeof(*whole), compare_samples);

	const uint64_t median = whole[count / 2];
	const uint64_t p99 = whole[count * 99 / 100];

	return (struct latency){ iterations, (double)median * scale, (double)p99 * scale,
				 elapsed.nanoseconds / (double)run.count / legs };
}

static struct bandwidth measure_bandwidth(struct link *link, int control, const struct options *options, struct run run)
{
	run.count = choose_count(link, control, options, run);
	return (struct bandwidth){ run.count, (double)run.count * 1e9 / perform(link, control, &run).nanoseconds };
}

struct row measure_row(struct link *link, int control, const struct options *options, enum operation operation,
		       uint32_t size)
{
	struct row row = { .operation = operation, .size = size };

	if (options->measures[MEASURE_LATENCY])
		row.latency =
			measure_latency(link, control, options, (struct run){ operation, MEASURE_LATENCY, size, 0 });
	if (options->measures[MEASURE_BANDWIDTH])
		row.bandwidth = measure_bandwidth(link, control, options,
						  (struct run){ operation, MEASURE_BANDWIDTH, size, 0 });
	return row;
}

void serve_runs(struct link *link, int control)
{
	for (;;) {
		const struct run run = control_receive_run(control, &link->settings);

		if (run.count == 0)
			return;
		perform(link, control, &run);
	}
}
