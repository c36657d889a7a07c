/* The data path's lock: one exchange to take, one store to release. All zero is unlocked. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "dapl/util/compiler.h"

struct lock {
	atomic_bool held;
};

/* Passes time in a loop that waits for another thread: it spins at first, later yields, and at last sleeps. */
void back_off(uint32_t round);

COLD void lock_contend(struct lock *lock);

static inline bool lock_try(struct lock *lock)
{
	return !atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
}

static inline void lock_acquire(struct lock *lock)
{
	if (unlikely(!lock_try(lock)))
		lock_contend(lock);
}

static inline void lock_release(struct lock *lock)
{
	atomic_store_explicit(&lock->held, false, memory_order_release);
}

static inline void spin_pause(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}
