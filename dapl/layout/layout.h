/* Checking a layout, and walking its bytes. */
#pragma once

#include <dat2/datx.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/uio.h>

/* The most bytes that one post moves, or one folded key holds. */
#define MOST_LAYOUT_BYTES (UINT64_C(1) << 31)

/* A layout that has been checked. */
struct layout {
	DATX_LAYOUT shape;
	uint64_t period; /* the bytes of one repeat */
	uint64_t size;	 /* less those that are skipped */
};

/* A place in a layout. `left` bytes lie side by side from `address` on, under the run's key. */
struct layout_cursor {
	uint64_t address;
	uint64_t left;
	const DATX_RUN *run;
	const DATX_RUN *first, *end;
	uint64_t repeat;
};

/* The layout is the call's argument at that position. Its runs are not copied. */
DAT_RETURN layout_check(const DATX_LAYOUT *given, unsigned int position, struct layout *layout);
/* The offset must be less than the layout's size. */
struct layout_cursor layout_seek(const struct layout *layout, uint64_t offset);

/* From a run's address to the end of its last repeat. */
static inline uint64_t run_extent(const DATX_RUN *run, uint32_t repeat)
{
	return (repeat - 1) * run->stride + run->length;
}

/* Passes that many bytes, which are no more than `left`. Past the layout's end the cursor means nothing. */
static inline void layout_advance(struct layout_cursor *cursor, uint64_t size)
{
	if (size < cursor->left) {
		cursor->address += size;
		cursor->left -= size;
		return;
	}
	if (++cursor->run == cursor->end) {
		cursor->run = cursor->first;
		cursor->repeat++;
	}
	cursor->address = cursor->run->address + cursor->repeat * cursor->run->stride;
	cursor->left = cursor->run->length;
}

/* Whole repeats of a layout's only run. */
struct column {
	uint64_t address;
	uint64_t stride;
	uint32_t length;
	uint32_t count;
};

/*
 * Passes as many of them as the two limits allow, so that the caller's loop can be a tight one. The count is 0 unless
 * the layout has one run, with gaps, and the cursor is at its start.
 */
static inline struct column layout_take_column(struct layout_cursor *cursor, uint32_t most_bytes, uint32_t most_count)
{
	const DATX_RUN *run = cursor->run;
	struct column column = { cursor->address, run->stride, run->length, 0 };

	if (cursor->end - cursor->first == 1 && cursor->left == run->length && run->stride != run->length) {
		column.count = MIN(most_bytes / run->length, most_count);
		cursor->repeat += column.count;
		cursor->address += column.count * run->stride;
	}
	return column;
}

/* Passes the bytes that lie side by side, but no more than `most`, and returns where they are in our own memory. */
static inline struct iovec layout_take(struct layout_cursor *cursor, size_t most)
{
	const struct iovec stretch = { (void *)(uintptr_t)cursor->address, MIN(cursor->left, most) };

	layout_advance(cursor, stretch.iov_len);
	return stretch;
}
