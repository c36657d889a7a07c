#include "soft/shm/bulk_store.h"

#include <sys/param.h>

#include "dapl/util/clock.h"

/* ThreadSanitizer does not see such stores. */
#if defined(__SSE2__) && !defined(__SANITIZE_THREAD__)
#include <emmintrin.h>

enum {
	COPIES_PER_TRIAL = 64,
	COPIES_PER_SAMPLE = 15, /* odd, so that samples fall on every part of a message */
	COST_BYTES = 64 * 1024,
	MOST_FIRST_COST = 20 * 1000,
};

static void store_line(uint8_t *to, const uint8_t *from)
{
#pragma GCC unroll 4
	for (size_t offset = 0; offset < LINE; offset += sizeof(__m128i))
		_mm_stream_si128((__m128i *)(to + offset), _mm_loadu_si128((const __m128i *)(from + offset)));
}

/* A line that gets both kinds of store is slower than with either, so partial lines are put together first. */
static void copy_uncached(uint8_t *to, const struct iov_list *iov)
{
	uint8_t line[LINE] = { 0 };
	size_t filled = 0;

	for (const struct iovec *entry = iov->entry; entry < iov->entry + iov->count; entry++) {
		const uint8_t *from = entry->iov_base;

		for (size_t left = entry->iov_len, size; left; from += size, left -= size) {
			size = MIN(left, LINE - filled);
			if (size < LINE) {
				memcpy(line + filled, from, size);
				filled = (filled + size) % LINE;
			}
			if (!filled) {
				store_line(to, size < LINE ? line : from);
				to += LINE;
			}
		}
	}
	if (filled)
		store_line(to, line);
	_mm_sfence(); /* the release store of the cell's stamp does not order these */
}

/* A copy that was interrupted, or met new pages, says little. So a cost rises slowly, and falls at once. */
static void add_sample(uint32_t *cost, uint64_t sample)
{
	if (!*cost)
		*cost = (uint32_t)MIN(sample, MOST_FIRST_COST);
	else
		*cost = (uint32_t)MIN(sample, (*cost + MIN(sample, 2 * (uint64_t)*cost)) / 2);
}

/* Much of a short copy's time is that of its stores, which the clock alone does not wait for. */
static uint64_t time_after_stores(void)
{
	_mm_mfence();
	return clock_now();
}

OUT_OF_LINE void bulk_store_copy(struct bulk_store *store, uint8_t *to, const struct iov_list *iov, uint32_t size)
{
	/* The reader finds uncached bytes only in memory, so they must win clearly. */
	const bool prefers_uncached =
		store->cost[true] && 2 * (uint64_t)store->cost[false] > 3 * (uint64_t)store->cost[true];
	const bool is_trial = ++store->copies % COPIES_PER_TRIAL == 0;
	const bool is_uncached = prefers_uncached != is_trial;
	const bool is_sample = is_trial || store->copies % COPIES_PER_SAMPLE == 0;
	const uint64_t began_at = is_sample ? time_after_stores() : 0;

	if (is_uncached)
		copy_uncached(to, iov);
	else
		copy_from_iov(to, iov);
	if (is_sample)
		add_sample(&store->cost[is_uncached], (time_after_stores() - began_at) * COST_BYTES / size);
}
#else
void bulk_store_copy(struct bulk_store *store, uint8_t *to, const struct iov_list *iov, uint32_t size)
{
	(void)store;
	(void)size;
	copy_from_iov(to, iov);
}
#endif

OUT_OF_LINE void bulk_store_segments(struct bulk_store *store, uint8_t *to, const DAT_LMR_TRIPLET *segments,
				     uint32_t count, uint32_t size)
{
	struct iov_list iov;

	iov.count = 0;
	for (const DAT_LMR_TRIPLET *segment = segments; segment < segments + count; segment++)
		if (segment->segment_length)
			iov.entry[iov.count++] =
				(struct iovec){ (void *)(uintptr_t)segment->virtual_address, segment->segment_length };
	bulk_store_copy(store, to, &iov, size);
}
