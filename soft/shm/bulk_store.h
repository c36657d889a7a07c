/*
 * Storing large payloads into a ring. Between processors that share a cache, plain stores are fastest. Between those
 * that do not, each line must first be taken from the reader, and stores that pass the caches by are up to three times
 * as fast. Processes move, so each connection times some of its copies, and now and then tries the other way.
 */
#pragma once

#include "soft/memory/copy.h"

enum {
	LINE = 64,
	/* For a lone message of up to this size, the wait for uncached stores to finish outweighs their gain. */
	MOST_ALWAYS_CACHED = 8 * 1024,
};

struct bulk_store {
	uint32_t copies;
	uint32_t cost[2]; /* of plain and of uncached stores, in nanoseconds for 64 KiB; 0 until measured */
};

/* As copy_from_iov, for a fragment of that size, which must not be 0. Its place is whole lines. */
void bulk_store_copy(struct bulk_store *store, uint8_t *to, const struct iov_list *iov, uint32_t size);
void bulk_store_segments(struct bulk_store *store, uint8_t *to, const DAT_LMR_TRIPLET *segments, uint32_t count,
			 uint32_t size);
