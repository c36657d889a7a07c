/* The process manager's interface: addresses, barriers and reports. It works in shared memory, outside DAT. */
#pragma once

#include "test/stress/mpi/job.h"

#include <netinet/in.h>

#include <dat2/udat.h>

struct listener {
	struct sockaddr_in6 address;
	DAT_CONN_QUAL qualifier;
};

/* What one launcher's ranks have published. */
struct pmi_half {
	uint64_t steps;
	uint32_t barrier_entries;
	struct listener listeners[MAX_RANKS];
};

/* For the launcher. */
void pmi_create(const struct job *job);
struct pmi_half pmi_own_half(void);
void pmi_take_other_half(const struct pmi_half *other);
uint64_t pmi_steps(void);
const char *pmi_awaited(uint32_t rank);

/* For a rank. */
void pmi_join(uint32_t rank);
/* A rank fills in its own, and reads the others' after a barrier. */
struct listener *pmi_listener(uint32_t rank);
void pmi_enter_barrier(void);
bool pmi_barrier_is_complete(void);
void pmi_barrier(const char *name);
/* Counts a step, and records what a report of a hang should say that this rank waits for. */
void waiting_for(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void check_status(DAT_RETURN status, const char *call);

#define must(call) check_status(call, #call)
