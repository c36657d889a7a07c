#include "dapl/util/lock.h"

#include <sched.h>

#include "dapl/util/clock.h"
#include "dapl/util/nocancel.h"

enum {
	SPIN_ROUNDS = 64,
	YIELD_ROUNDS = 32
};

void back_off(uint32_t round)
{
	if (round < SPIN_ROUNDS) {
		spin_pause();
	} else if (round < SPIN_ROUNDS + YIELD_ROUNDS) {
		sched_yield();
	} else {
		nocancel_sleep(clock_timespec(50 * MICROSECOND)); /* only a sleep lets a holder of lower priority run */
	}
}

void lock_contend(struct lock *lock)
{
	/* Reading first leaves the cache line with the holder. */
	for (uint32_t round = 0; atomic_load_explicit(&lock->held, memory_order_relaxed) || !lock_try(lock); round++)
		back_off(round);
}
