#include "soft/keys.h"

#include <sys/random.h>

#include "dapl/util/clock.h"
#include "soft/shared.h"

enum {
	GENERATION_MASK = (1 << KEY_GENERATION_BITS) - 1,
	/* So that a stale key stays invalid for long, an index rests until this many others are free. */
	QUARANTINE = 256,
};

bool keys_open(struct key_store *store, bool invite_neighbours)
{
	store->table = shared_create(sizeof(*store->table), &store->fd);
	if (!store->table)
		return false;
	if (getrandom(&store->nonce, sizeof(store->nonce), GRND_NONBLOCK) != sizeof(store->nonce))
		store->nonce = clock_now();
	store->table->nonce = invite_neighbours ? store->nonce : 0;
	store->table->nonce_address = (uintptr_t)&store->nonce;
	store->table->count = 1; /* no key is 0 */
	return shared_forbid_writers(store->fd);
}

void keys_close(struct key_store *store)
{
	shared_unmap(store->table, sizeof(*store->table));
	shared_close(&store->fd);
}

uint32_t key_reserve(struct key_store *store)
{
	uint32_t key = 0;

	lock_acquire(&store->lock);
	const uint32_t count = store->table->count;

	if (store->free_count > QUARANTINE || (store->free_count && count == MAX_KEYS)) {
		key = store->oldest_free;
		store->oldest_free = store->table->keys[key_index(key)].next;
		store->free_count--;
	} else if (count < MAX_KEYS) {
		/* The first generation differs from index to index, and from adapter to adapter. */
		key = count << KEY_GENERATION_BITS |
		      (uint32_t)(((store->nonce | 1) * count) >> (64 - KEY_GENERATION_BITS));
		store->table->count = count + 1;
	}
	lock_release(&store->lock);
	return key;
}

uint32_t key_successor(uint32_t key)
{
	return (key & ~(uint32_t)GENERATION_MASK) | ((key + 1) & GENERATION_MASK);
}

void key_grant(struct key_store *store, uint32_t key, uint32_t scope, uint64_t start, uint64_t length, uint32_t rights)
{
	struct key *entry = &store->table->keys[key_index(key)];

	atomic_store_explicit(&entry->start, start, memory_order_relaxed);
	atomic_store_explicit(&entry->length, length, memory_order_relaxed);
	atomic_store_explicit(&entry->rights, rights, memory_order_relaxed);
	atomic_store_explicit(&entry->tag, key_tag(key, scope), memory_order_release);
}

bool key_revoke(struct key_store *store, uint32_t key, uint32_t scope)
{
	uint64_t tag = key_tag(key, scope);

	return key_index(key) < store->table->count &&
	       atomic_compare_exchange_strong(&store->table->keys[key_index(key)].tag, &tag, 0);
}

void key_release(struct key_store *store, uint32_t key)
{
	lock_acquire(&store->lock);
	if (store->free_count++ == 0)
		store->oldest_free = key_successor(key);
	else
		store->table->keys[key_index(store->newest_free)].next = key_successor(key);
	store->newest_free = key;
	lock_release(&store->lock);
}
