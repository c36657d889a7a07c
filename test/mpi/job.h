/* What every rank of a job is told. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	MAX_RANKS = 64
};

struct job {
	char *provider;
	const char *libraries; /* The folder that the DAT libraries must come from, or null. */
	uint32_t ranks;
	uint32_t seed;
	uint32_t patience; /* The seconds without a step of any rank that count as a hang. */
	bool on_demand;
	bool write_ring;
	bool evd_per_peer;
	bool separate_last_byte;
	bool requester_first;
};
