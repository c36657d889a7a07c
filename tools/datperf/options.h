#pragma once

#include "tools/datperf/plan.h"

#include <stddef.h>

enum {
	MAX_SIZES = 64,
	ANY_CPU = -1
};

struct options {
	char *provider;
	const char *listen_address;
	const char *server_host;
	uint16_t port;
	int cpus[2]; /* This process's, then that of the server that it forks. */

	struct settings settings;
	bool operations[OPERATION_COUNT];
	bool measures[MEASURE_COUNT];
	uint32_t sizes[MAX_SIZES];
	size_t size_count;
	double seconds;
	uint64_t iterations; /* 0 for as many as fit in the time. */
	bool json;
};

extern const char *const operation_names[OPERATION_COUNT];

/* Exits after --help, and with status 2 after a mistake. */
void options_parse(struct options *options, int argc, char **argv);
