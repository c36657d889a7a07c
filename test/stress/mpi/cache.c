#include "test/stress/mpi/cache.h"

enum {
	USES_PER_MAPPING = 2
};

void cache_acquire(const struct cache *cache, struct buffer *buffer)
{
	if (buffer->bytes)
		return;
	/* The kernel tends to choose the address that was unmapped last, so this overlaps a stale entry. */
	buffer->bytes = map_memory(cache->adapter, BUFFER_SIZE);
	buffer->region = register_memory(cache->adapter, buffer->bytes, BUFFER_SIZE);
}

void cache_release(struct cache *cache, struct buffer *buffer)
{
	if (++buffer->uses == USES_PER_MAPPING)
		cache_unmap(cache, buffer);
}

static void evict(DAT_LMR_HANDLE *entry)
{
	if (*entry != DAT_HANDLE_NULL)
		must(dat_lmr_free(*entry));
	*entry = DAT_HANDLE_NULL;
}

void cache_unmap(struct cache *cache, struct buffer *buffer)
{
	if (!buffer->bytes)
		return;

	DAT_LMR_HANDLE *entry = &cache->stale[cache->stale_count++ % MAX_STALE_ENTRIES];

	evict(entry);
	*entry = buffer->region.lmr;
	if (cache->adapter->has_mapped_memory)
		evict(entry);
	unmap_memory(cache->adapter, buffer->bytes, BUFFER_SIZE);
	*buffer = (struct buffer){ 0 };
}

void cache_flush(struct cache *cache)
{
	for (uint32_t i = 0; i < MAX_STALE_ENTRIES; i++)
		evict(&cache->stale[i]);
}
