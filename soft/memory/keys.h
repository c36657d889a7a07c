/*
 * An adapter's table of regions and windows. It grows by chunks, and the data path reads it without a lock. A key is
 * an index and a generation: it catches mistakes, and is no secret.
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
	KEYS_PER_CHUNK = 4096,
	KEY_CHUNKS = MAX_KEYS / KEYS_PER_CHUNK,
};

enum right {
	RIGHT_LOCAL_READ = DAT_MEM_PRIV_LOCAL_READ_FLAG, /* every region has it, and no window */
	RIGHT_LOCAL_WRITE = DAT_MEM_PRIV_LOCAL_WRITE_FLAG,
	RIGHT_READ = DAT_MEM_PRIV_REMOTE_READ_FLAG,
	RIGHT_WRITE = DAT_MEM_PRIV_REMOTE_WRITE_FLAG,
	RIGHT_ATOMIC = DAT_IB_MEM_PRIV_REMOTE_ATOMIC,
	RIGHT_MAP = 0x10000, /* a segment has a copy of the key */
	/* A folded key has only these, so no check for plain memory passes it. Its `start` is its layout's address. */
	RIGHT_READ_FOLDED = 0x20000,
	RIGHT_WRITE_FOLDED = 0x40000,
};

struct key {
	_Atomic uint64_t tag; /* the key and its scope, or 0. The other fields are valid under a tag that matches. */
	_Atomic uint64_t start;
	_Atomic uint64_t length;
	_Atomic uint32_t rights;
	uint32_t next; /* of a free entry: the key that is to be used after this one */
};

/* In shared memory: where a peer finds the table, which it reads with the cross-memory calls. */
struct key_directory {
	/* A peer that finds this value at this address is reading the right process. 0 forbids it to try. */
	uint64_t nonce;
	uint64_t nonce_address;
	_Atomic uint64_t chunks[KEY_CHUNKS];
};

struct key_table {
	struct key *_Atomic chunks[KEY_CHUNKS];
	struct key_directory *directory;
	uint64_t nonce;

	struct lock lock; /* guards the rest */
	uint32_t count;
	uint32_t free_count;
	uint32_t oldest_free;
	uint32_t newest_free;
};

/* A scope is the number of a domain, or of the one QP that may use a window. It is never 0. */
static inline uint64_t key_tag(uint32_t key, uint32_t scope)
{
	return (uint64_t)scope << 32 | key;
}

static inline uint32_t key_chunk(uint32_t key)
{
	return (key >> KEY_GENERATION_BITS) / KEYS_PER_CHUNK;
}

static inline uint32_t key_place_in_chunk(uint32_t key)
{
	return (key >> KEY_GENERATION_BITS) % KEYS_PER_CHUNK;
}

/* Null if the table has not grown that far. The load pairs with the store in add_chunk. */
static inline struct key *key_entry(const struct key_table *table, uint32_t key)
{
	struct key *chunk = atomic_load_explicit(&table->chunks[key_chunk(key)], memory_order_acquire);

	return likely(chunk) ? chunk + key_place_in_chunk(key) : NULL;
}

/* The acquire load of the tag pairs with the store in key_grant, so the other fields are those of that grant. */
static inline bool key_entry_allows(const struct key *entry, uint64_t tag, uint64_t address, uint64_t length,
				    uint32_t rights)
{
	if (unlikely(atomic_load_explicit(&entry->tag, memory_order_acquire) != tag))
		return false;

	const uint64_t offset = address - atomic_load_explicit(&entry->start, memory_order_relaxed);
	const uint64_t size = atomic_load_explicit(&entry->length, memory_order_relaxed);

	return likely(offset <= size) && likely(length <= size - offset) &&
	       likely((atomic_load_explicit(&entry->rights, memory_order_relaxed) & rights) == rights);
}

static inline bool key_allows(const struct key_table *table, uint32_t key, uint32_t scope, uint64_t address,
			      uint64_t length, uint32_t rights)
{
	const struct key *entry = key_entry(table, key);

	return likely(entry) && key_entry_allows(entry, key_tag(key, scope), address, length, rights);
}

/* For a key that is valid. */
static inline bool key_is_shared(const struct key_table *table, uint32_t key)
{
	return atomic_load_explicit(&key_entry(table, key)->rights, memory_order_relaxed) & RIGHT_MAP;
}

/* Remembers some keys. A new one may push another out. */
struct key_set {
	uint32_t keys[16];
};

static inline uint32_t *key_set_place(struct key_set *set, uint32_t key)
{
	return &set->keys[(key >> KEY_GENERATION_BITS) % ARRAY_SIZE(set->keys)];
}

static inline bool key_set_has(struct key_set *set, uint32_t key)
{
	return *key_set_place(set, key) == key;
}

static inline void key_set_add(struct key_set *set, uint32_t key)
{
	*key_set_place(set, key) = key;
}

void key_entry_grant(struct key *entry, uint64_t tag, uint64_t start, uint64_t length, uint32_t rights);

/* The table must be all zero. */
void keys_open(struct key_table *table, struct key_directory *directory, bool peers_may_read);
void keys_close(struct key_table *table);

/* A key that allows nothing yet, or 0 if keys or memory have run out. */
uint32_t key_reserve(struct key_table *table);
/* The same index with the next generation. */
uint32_t key_successor(uint32_t key);
void key_grant(struct key_table *table, uint32_t key, uint32_t scope, uint64_t start, uint64_t length, uint32_t rights);
/* False unless the key was valid in that scope. A thread that has checked it already may still be using it. */
bool key_revoke(struct key_table *table, uint32_t key, uint32_t scope);
/* Frees the key's index. Nobody may be using the key any more. */
void key_release(struct key_table *table, uint32_t key);
