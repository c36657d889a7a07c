/* The timed loops. Both ends call the same one with the same run. */
#pragma once

#include "tools/datperf/link.h"

enum {
	MAX_SAMPLES = 1 << 18
};

/* At the client, fills a ring of MAX_SAMPLES with the ticks of each round trip. The first is not whole. */
void latency_loop(struct link *link, const struct run *run, uint64_t *samples);
/* At the client, returns when all the data has arrived. */
void bandwidth_loop(struct link *link, const struct run *run);
