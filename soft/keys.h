/*
 * An adapter's table of regions and windows. The data path reads it without a lock, and so do neighbours, who map
 * it for reading. A key is an index and a generation: it catches mistakes, and is no secret.
 */
#pragma once

#include <dat2/dat_ib_extensions.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "dapl/util/lock.h"

enum {
	KEY_GENERATION_BITS = 12,
	MAX_KEYS = 1 << (32 - KEY_GENERATION_BITS),
};

enum right {
	RIGHT_LOCAL_READ = DAT_MEM_PRIV_LOCAL_READ_FLAG, /* every region has it, and no window */
	RIGHT_LOCAL_WRITE = DAT_MEM_PRIV_LOCAL_WRITE_FLAG,
	RIGHT_READ = DAT_MEM_PRIV_REMOTE_READ_FLAG,
	RIGHT_WRITE = DAT_MEM_PRIV_REMOTE_WRITE_FLAG,
	RIGHT_ATOMIC = DAT_IB_MEM_PRIV_REMOTE_ATOMIC,
};

struct key {
	_Atomic uint64_t tag; /* the key and its scope, or 0. The other fields are valid under a tag that matches. */
	_Atomic uint64_t start;
	_Atomic uint64_t length;
	_Atomic uint32_t rights;
	uint32_t next; /* of a free one: the key that is due after its own */
};

struct key_table {
	/* A neighbour that finds this value at this address is reading the right process. 0 forbids it to try. */
	uint64_t nonce;
	uint64_t nonce_address;
	_Atomic uint32_t count; /* pages past this are not to be touched */
	_Alignas(64) struct key keys[MAX_KEYS];
};

struct key_store {
	struct key_table *table;
	int fd;
	uint64_t nonce;

	struct lock lock;
	uint32_t free_count;
	uint32_t oldest_free;
	uint32_t newest_free;
};

/* A scope is the number of a domain, or of the one QP that may use a window. It is never 0. */
static inline uint64_t key_tag(uint32_t key, uint32_t scope)
{
	return (uint64_t)scope << 32 | key;
}

static inline uint32_t key_index(uint32_t key)
{
	return key >> KEY_GENERATION_BITS;
}

static inline bool key_allows(const struct key_table *table, uint32_t key, uint32_t scope, uint64_t address,
			      uint64_t length, uint32_t rights)
{
	const struct key *entry = &table->keys[key_index(key)];

	if (unlikely(key_index(key) >= atomic_load_explicit(&table->count, memory_order_relaxed)) ||
	    unlikely(atomic_load_explicit(&entry->tag, memory_order_acquire) != key_tag(key, scope)))
		return false;

	const uint64_t offset = address - atomic_load_explicit(&entry->start, memory_order_relaxed);
	const uint64_t size = atomic_load_explicit(&entry->length, memory_order_relaxed);

	return likely(offset <= size) && likely(length <= size - offset) &&
	       likely((atomic_load_explicit(&entry->rights, memory_order_relaxed) & rights) == rights);
}

/* False, with errno set, on failure. */
bool keys_open(struct key_store *store, bool invite_neighbours);
void keys_close(struct key_store *store);

/* A key that allows nothing yet, or 0 if none is left. */
uint32_t key_reserve(struct key_store *store);
/* The same index with the next generation. */
uint32_t key_successor(uint32_t key);
void key_grant(struct key_store *store, uint32_t key, uint32_t scope, uint64_t start, uint64_t length, uint32_t rights);
/* False unless it was valid in that scope. Whoever has checked it already may still be using it. */
bool key_revoke(struct key_store *store, uint32_t key, uint32_t scope);
/* Nobody may be using it any more. */
void key_release(struct key_store *store, uint32_t key);
