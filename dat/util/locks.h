/* The registry's locks, and their behaviour under fork and cancellation. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Held while a table changes, and never while anything blocks or a provider's code runs. */
void lock_tables(void);
void unlock_tables(void);

/*
 * For work that only one thread may do at a time, and that only the threads which need it wait for: reading dat.conf,
 * or one library's init. Unlike a pthread mutex, it is free in a forked child. All zero is unlocked.
 */
struct recursive_lock {
	pthread_t holder;
	unsigned int depth;
	unsigned int generation;
	unsigned int releases;
};

void recursive_lock_acquire(struct recursive_lock *lock);
/* False if one holder has kept the lock for that long. A wait behind many short holders goes on. */
bool recursive_lock_acquire_within(struct recursive_lock *lock, time_t seconds);
void recursive_lock_release(struct recursive_lock *lock);

/* Disables cancellation to the end of the scope. A thread that was cancelled inside a provider would leave a lock held
 * or an open half done.
 */
#define NO_CANCELLATION                                                                                                \
	__attribute__((cleanup(restore_cancellation), unused)) const int cancel_state = hold_cancellation()
int hold_cancellation(void);
void restore_cancellation(const int *former);
