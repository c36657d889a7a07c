/* The timed loops. Both ends call the same one with the same run. */
#pragma once

#include "tools/datperf/clock.h"
#include "tools/datperf/link.h"

enum {
	MAX_SAMPLES = 1 << 18
};

struct stopwatch {
	uint64_t *samples;
	uint64_t last;
};

static inline void lap(struct stopwatch *watch, uint64_t round)
{
	const uint64_t now = ticks();

	watch->samples[round % MAX_SAMPLES] = now - watch->last;
	watch->last = now;
}

/* At the client, fills a ring of MAX_SAMPLES with the ticks of each round trip. The first is not whole. */
void latency_loop(struct link *link, const struct run *run, uint64_t *samples);
/* At the client, returns when all the data has arrived. */
void bandwidth_loop(struct link *link, const struct run *run);
/* The same two for tagged messages. */
void tag_latency_loop(struct link *link, const struct run *run, uint64_t *samples);
void tag_bandwidth_loop(struct link *link, const struct run *run);
