#include "test/stress/mpi/pmi.h"

#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	TEXT_SIZE = 200
};

static struct {
	_Atomic uint64_t steps;
	_Atomic uint32_t barrier_entries, other_barrier_entries;
	struct listener listeners[MAX_RANKS];
	char awaited[MAX_RANKS][TEXT_SIZE];
} * shared;

static const struct job *own_job;
static uint64_t other_steps;
static uint32_t own_rank;
static uint32_t barriers_entered;

void pmi_create(const struct job *job)
{
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED) {
		perror("mmap");
		exit(EXIT_FAILURE);
	}
	own_job = job;
}

/* The count is read first and stored last, so it never covers a listener that is not there yet. */
struct pmi_half pmi_own_half(void)
{
	struct pmi_half own = { .steps = shared->steps, .barrier_entries = shared->barrier_entries };

	memcpy(own.listeners, shared->listeners, sizeof(own.listeners));
	return own;
}

void pmi_take_other_half(const struct pmi_half *other)
{
	for (uint32_t rank = 0; rank < own_job->ranks; rank++)
		if (!runs_here(own_job, rank))
			shared->listeners[rank] = other->listeners[rank];
	shared->other_barrier_entries = other->barrier_entries;
	other_steps = other->steps;
}

uint64_t pmi_steps(void)
{
	return shared->steps + other_steps;
}

const char *pmi_awaited(uint32_t rank)
{
	return shared->awaited[rank];
}

void pmi_join(uint32_t rank)
{
	own_rank = rank;
}

struct listener *pmi_listener(uint32_t rank)
{
	return &shared->listeners[rank];
}

void pmi_enter_barrier(void)
{
	barriers_entered++;
	shared->barrier_entries++;
}

bool pmi_barrier_is_complete(void)
{
	return shared->barrier_entries + shared->other_barrier_entries >= barriers_entered * own_job->ranks;
}

void pmi_barrier(const char *name)
{
	waiting_for("the barrier %s", name);
	pmi_enter_barrier();
	while (!pmi_barrier_is_complete())
		sched_yield();
}

void waiting_for(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(shared->awaited[own_rank], TEXT_SIZE, format, arguments);
	va_end(arguments);
	shared->steps++;
}

void fail(const char *format, ...)
{
	char text[TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, "rank %u: %s\n", own_rank, text);
	_exit(EXIT_FAILURE);
}

void check_status(DAT_RETURN status, const char *call)
{
	const char *type = "?";
	const char *subtype = "?";

	if (status == DAT_SUCCESS)
		return;
	dat_strerror(status, &type, &subtype);
	fail("%.*s returned %s %s (%#x)", (int)strcspn(call, "("), call, type, subtype, status);
}
