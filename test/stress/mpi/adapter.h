/* A rank's adapter, and what all its connections share. */
#pragma once

#include "test/stress/mpi/pmi.h"

#include <stddef.h>

struct adapter {
	DAT_IA_HANDLE ia;
	DAT_PZ_HANDLE pz;
	DAT_EVD_HANDLE completions[MAX_RANKS]; /* One for all peers, or one for each. */
	uint32_t completion_evds;
	DAT_EVD_HANDLE connection_events;
	DAT_EVD_HANDLE connection_requests;
	DAT_PSP_HANDLE psp;
	bool has_mapped_memory;
};

struct region {
	DAT_LMR_HANDLE lmr;
	DAT_LMR_CONTEXT local_key;
	DAT_RMR_CONTEXT remote_key;
};

/* Also listens, and says where. */
void adapter_open(struct adapter *adapter, const struct job *job, DAT_COUNT completions_per_peer,
		  struct listener *listener);
void adapter_close(struct adapter *adapter);
/* Zeroed pages. The adapter's own cannot be given back while they are registered. */
void *map_memory(const struct adapter *adapter, size_t size);
void unmap_memory(const struct adapter *adapter, void *start, size_t size);
struct region register_memory(const struct adapter *adapter, void *start, size_t size);
/* False if the EVD is empty. */
bool dequeue(DAT_EVD_HANDLE evd, DAT_EVENT *event);
