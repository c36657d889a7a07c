/* For a benchmark of two processes. Neither outlives a failure of the other. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct partner {
	bool is_parent; /* Whether this process is. */
	pid_t pid;
	int channel;
};

/* Keeps the calling thread on the CPU of that number. */
void pin(const char *cpu);
/* Returns in both processes, the parent pinned to the first CPU named and the child to the second. */
struct partner fork_partner(char *const cpus[2]);
/* Both call it, and each gets the other's bytes in place of its own. */
void trade(const struct partner *partner, void *bytes, size_t size);
/* Returns once both have called it. */
void meet(const struct partner *partner);
/* Both call it, and it returns in the parent alone. */
void end_partner(const struct partner *partner);

/* Microseconds on a steady clock. */
double wall_time(void);
/* Sorts the values. */
double median(double *values, size_t count);
