/* A program with its own malloc, and with a registration cache that frees a region when its memory is unmapped. */
#include "test/support/suite.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Memory is never reused, so it starts zeroed; and it is spoilt when freed, so a stale use shows. */
static _Alignas(max_align_t) uint8_t arena[64 << 20];
static atomic_size_t arena_used;

void *memalign(size_t alignment, size_t size)
{
	if (alignment < sizeof(max_align_t))
		alignment = sizeof(max_align_t);

	const size_t needed = size + 2 * alignment;

	if (size > sizeof(arena))
		return NULL;

	const size_t start = atomic_fetch_add(&arena_used, needed);

	if (start + needed > sizeof(arena))
		return NULL;

	uint8_t *block = arena + start + alignment;

	block += -(uintptr_t)block % alignment;
	memcpy(block - sizeof(size), &size, sizeof(size));
	return block;
}

/* Each block follows its size. One that is not from the arena was made by libc behind the program's back. */
size_t malloc_usable_size(void *ptr)
{
	size_t size = 0;

	if (ptr && (uintptr_t)ptr - (uintptr_t)arena >= sizeof(arena))
		abort();
	if (ptr)
		memcpy(&size, (uint8_t *)ptr - sizeof(size), sizeof(size));
	return size;
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return memalign(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	*memptr = memalign(alignment, size);
	return *memptr ? 0 : ENOMEM;
}

void *malloc(size_t size)
{
	return memalign(1, size);
}

void *calloc(size_t nmemb, size_t size)
{
	size_t total;

	return __builtin_mul_overflow(nmemb, size, &total) ? NULL : memalign(1, total);
}

void free(void *ptr)
{
	if (ptr)
		explicit_bzero(ptr, malloc_usable_size(ptr));
}

void *realloc(void *ptr, size_t size)
{
	const size_t old_size = malloc_usable_size(ptr);
	void *block = memalign(1, size);

	if (block && ptr) {
		memcpy(block, ptr, old_size < size ? old_size : size);
		free(ptr);
	}
	return block;
}

static void *_Atomic cached_memory;
static DAT_LMR_HANDLE cached_region;
static DAT_RETURN eviction;

int munmap(void *addr, size_t len)
{
	if (addr == cached_memory) {
		cached_memory = NULL;
		eviction = dat_lmr_free(cached_region);
	}
	return (int)syscall(SYS_munmap, addr, len);
}

CONNECTED_TEST(a_connection_works_and_a_hook_may_free_a_region)
{
	const size_t size = (size_t)getpagesize();
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED);
	cached_region = register_memory(client, memory, size, ALL_RIGHTS).lmr;
	cached_memory = memory;
	require(munmap(memory, size) == 0);
	assert_ok(eviction);
	assert_bad_handle(dat_lmr_free(cached_region), LMR);
	assert_connection_works(client, server);
	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
}
