#include "test/stress/mpi/cache.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum {
	USES_PER_MAPPING = 2
};

void cache_acquire(const struct cache *cache, struct buffer *buffer)
{
	if (buffer->bytes)
		return;
	/* The kernel tends to choose the address that was unmapped last, so this overlaps a stale entry. */
	buffer->bytes = mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (buffer->bytes == MAP_FAILED)
		fail("mmap: %s", strerror(errno));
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

	if (munmap(buffer->bytes, BUFFER_SIZE) != 0)
		fail("munmap: %s", strerror(errno));
	evict(entry);
	*entry = buffer->region.lmr;
	*buffer = (struct buffer){ 0 };
}

void cache_flush(struct cache *cache)
{
	for (uint32_t i = 0; i < MAX_STALE_ENTRIES; i++)
		evict(&cache->stale[i]);
}
