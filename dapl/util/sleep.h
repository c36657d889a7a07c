/* Sleeping on descriptors until a DAT time-out ends. */
#pragma once

#include <dat2/udat.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

/* A time on the monotonic clock, or NEVER. */
uint64_t deadline_after(DAT_TIMEOUT timeout);

/*
 * False if a signal handler ran. This is the one place where a waiter's thread can be cancelled;
 * `abandon` then undoes its claim on the object. A negative descriptor is skipped.
 */
bool sleep_until(uint64_t deadline, struct pollfd fds[2], void (*abandon)(void *object), void *object);
