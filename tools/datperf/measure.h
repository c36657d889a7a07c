/* Turns runs of the loops into figures. */
#pragma once

#include "tools/datperf/link.h"
#include "tools/datperf/options.h"

/* In nanoseconds. */
struct latency {
	uint64_t iterations;
	double median;
	double p99;
	double mean;
};

struct bandwidth {
	uint64_t iterations;
	double messages_per_second;
};

/* A figure that was not asked for has no iterations. */
struct row {
	enum operation operation;
	uint32_t size;
	struct latency latency;
	struct bandwidth bandwidth;
};

struct row measure_row(struct link *link, int control, const struct options *options, enum operation operation,
		       uint32_t size);
/* The server's part, until the client has no more runs. */
void serve_runs(struct link *link, int control);
