/* What every rank of a job is told. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	MAX_RANKS = 64,
	/* Enough for a buffer to be used again, unmapped, and replaced. */
	ROUNDS = 3,
};

/* Which ranks this launcher starts. */
enum half {
	ALL_RANKS,
	EVEN_RANKS,
	ODD_RANKS,
};

struct job {
	enum half half;
	const char *meeting_address; /* The host of the even ranks, unless all are here. */
	char *provider;
	const char *libraries; /* The folder that the DAT libraries must come from, or null. */
	uint32_t ranks;
	uint32_t seed;
	uint32_t timeout; /* The seconds without a step of any rank that count as a hang. */
	bool on_demand;
	bool write_ring;
	bool mapped;
	bool tags;
	bool evd_per_peer;
	bool separate_last_byte;
	bool requester_first;
};

static inline bool runs_here(const struct job *job, uint32_t rank)
{
	return job->half == ALL_RANKS || job->half == (rank % 2 ? ODD_RANKS : EVEN_RANKS);
}
