/*
 * How an adapter learns which of its armed connections have work: a two-level bitmap that shared-memory peers can set.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "dapl/util/qp_table.h"
#include "soft/memory/keys.h"

enum {
	DOORBELL_WORDS = QP_BUCKETS / 64 /* a QP's bucket is its bit */
};

struct doorbell {
	_Alignas(128) _Atomic uint64_t summary;
	_Alignas(128) _Atomic uint8_t is_polled; /* busy polling is on, so a poller will see a bit with no wake-up */
	struct key_directory keys;		 /* it shares the page, which each peer maps once */
	_Alignas(128) _Atomic uint64_t words[DOORBELL_WORDS];
};

/*
 * Sets the QP's bit. True if the adapter's thread must be woken to see it. The thread clears `is_polled` and then
 * checks the bitmap once more, so one of the two sees the other's store.
 */
static inline bool doorbell_ring(struct doorbell *doorbell, uint32_t qp_number)
{
	const uint32_t bucket = qp_number % QP_BUCKETS;

	atomic_fetch_or(&doorbell->words[bucket / 64], UINT64_C(1) << bucket % 64);
	atomic_fetch_or(&doorbell->summary, UINT64_C(1) << bucket / 64);
	return !atomic_load(&doorbell->is_polled);
}

static inline bool doorbell_has_rung(const struct doorbell *doorbell)
{
	return atomic_load_explicit(&doorbell->summary, memory_order_relaxed) != 0;
}
