/* Sleeping on descriptors until a DAT time-out ends. */
#pragma once

#include <dat2/udat.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#include "dapl/util/clock.h"

/* A time on the monotonic clock, or NEVER. */
uint64_t deadline_after(DAT_TIMEOUT timeout);

/*
 * False if a signal handler ran. This is the one place where a waiter's thread can be cancelled;
 * `abandon` then undoes its claim on the object. A negative descriptor is skipped.
 */
bool sleep_until(uint64_t deadline, struct pollfd fds[2], void (*abandon)(void *object), void *object);

/* About what it costs both ends of a connection to sleep and be woken. */
#define SPIN_TIME (50 * MICROSECOND)

/* Which waits poll for that long before they sleep. After spins that find nothing fewer do, down to one in 64. */
struct spin_history {
	uint32_t wasted_spins; /* in a row */
	uint32_t waits_to_next_spin;
};

bool spin_is_due(struct spin_history *history);
void spin_note_result(struct spin_history *history, bool has_found);
