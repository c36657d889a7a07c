#include "soft/memory/keys.h"

#include <stdlib.h>

#include "dapl/util/random.h"

enum {
	GENERATION_MASK = (1 << KEY_GENERATION_BITS) - 1,
	/* An index is not used again until this many others are free, so that a stale key stays invalid for long. */
	QUARANTINE = 256,
};

void keys_open(struct key_table *table, struct key_directory *directory, bool peers_may_read)
{
	table->nonce = random_number();
	table->directory = directory;
	table->count = 1; /* no key is 0 */
	directory->nonce = peers_may_read ? table->nonce : 0;
	directory->nonce_address = (uintptr_t)&table->nonce;
}

void keys_close(struct key_table *table)
{
	for (uint32_t chunk = 0; chunk < KEY_CHUNKS; chunk++)
		free(table->chunks[chunk]);
}

static bool add_chunk(struct key_table *table, uint32_t number)
{
	struct key *chunk = calloc(KEYS_PER_CHUNK, sizeof(*chunk));

	table->chunks[number] = chunk;
	table->directory->chunks[number] = (uintptr_t)chunk;
	return chunk != NULL;
}

/* The first generation differs from index to index, and from adapter to adapter. */
static uint32_t new_key(struct key_table *table)
{
	const uint32_t key = table->count << KEY_GENERATION_BITS |
			     (uint32_t)(((table->nonce | 1) * table->count) >> (64 - KEY_GENERATION_BITS));

	if (!key_entry(table, key) && !add_chunk(table, key_chunk(key)))
		return 0;
	table->count++;
	return key;
}

uint32_t key_reserve(struct key_table *table)
{
	uint32_t key = 0;

	lock_acquire(&table->lock);
	if (table->free_count > QUARANTINE || (table->free_count && table->count == MAX_KEYS)) {
		key = table->oldest_free;
		table->oldest_free = key_entry(table, key)->next;
		table->free_count--;
	} else if (table->count < MAX_KEYS) {
		key = new_key(table);
	}
	lock_release(&table->lock);
	return key;
}

uint32_t key_successor(uint32_t key)
{
	return (key & ~(uint32_t)GENERATION_MASK) | ((key + 1) & GENERATION_MASK);
}

void key_entry_grant(struct key *entry, uint64_t tag, uint64_t start, uint64_t length, uint32_t rights)
{
	atomic_store_explicit(&entry->start, start, memory_order_relaxed);
	atomic_store_explicit(&entry->length, length, memory_order_relaxed);
	atomic_store_explicit(&entry->rights, rights, memory_order_relaxed);
	/* Release pairs with key_entry_allows. */
	atomic_store_explicit(&entry->tag, tag, memory_order_release);
}

void key_grant(struct key_table *table, uint32_t key, uint32_t scope, uint64_t start, uint64_t length, uint32_t rights)
{
	key_entry_grant(key_entry(table, key), key_tag(key, scope), start, length, rights);
}

bool key_revoke(struct key_table *table, uint32_t key, uint32_t scope)
{
	struct key *entry = key_entry(table, key);
	uint64_t tag = key_tag(key, scope);

	return entry && atomic_compare_exchange_strong(&entry->tag, &tag, 0);
}

void key_release(struct key_table *table, uint32_t key)
{
	lock_acquire(&table->lock);
	if (table->free_count++ == 0)
		table->oldest_free = key_successor(key);
	else
		key_entry(table, table->newest_free)->next = key_successor(key);
	table->newest_free = key;
	lock_release(&table->lock);
}
