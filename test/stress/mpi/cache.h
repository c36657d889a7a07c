/*
 * The buffers of large messages, and their registration cache. An entry outlives the munmap of its memory, but is not
 * used again: on an adapter it names the old pages, whatever is mapped at that address later.
 */
#pragma once

#include "test/stress/mpi/adapter.h"

enum {
	BUFFER_SIZE = 160 * 1024,
	MAX_STALE_ENTRIES = 4,
};

struct buffer {
	uint8_t *bytes; /* Null while it is not mapped. */
	struct region region;
	uint32_t uses;
};

struct cache {
	const struct adapter *adapter;
	DAT_LMR_HANDLE stale[MAX_STALE_ENTRIES];
	uint32_t stale_count; /* Ever. The oldest is evicted. */
};

/* Maps and registers the buffer, unless it still is. */
void cache_acquire(const struct cache *cache, struct buffer *buffer);
/* Ends a use. Some uses end with munmap. */
void cache_release(struct cache *cache, struct buffer *buffer);
void cache_unmap(struct cache *cache, struct buffer *buffer);
/* Frees the regions of all unmapped buffers. */
void cache_flush(struct cache *cache);
