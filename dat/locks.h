/* How the registry's threads keep out of each other's way. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Held while a table changes, and never while anything blocks or a provider's code runs. */
void lock_tables(void);
void unlock_tables(void);

/*
 * For work that only one thread may do at a time, and that only the threads which need it wait for: reading dat.conf,
 * or one library's init. A thread may take its turn again. In a forked child nobody has it. It begins as zeros.
 */
struct turn {
	pthread_t holder;
	unsigned int depth;
	unsigned int generation;
};

void turn_take(struct turn *turn);
bool turn_take_within(struct turn *turn, time_t seconds);
void turn_end(struct turn *turn);

/* To the end of the scope. A thread that was cancelled inside a provider would keep a turn, or half an adapter. */
#define NO_CANCELLATION                                                                                                \
	__attribute__((cleanup(restore_cancellation), unused)) const int cancel_state = hold_cancellation()
int hold_cancellation(void);
void restore_cancellation(const int *former);
