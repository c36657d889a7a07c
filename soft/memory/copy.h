/* Moving bytes between a channel and the consumer's memory. */
#pragma once

#include <string.h>
#include <sys/uio.h>

#include "dapl/provider/transport.h"
#include "dapl/util/compiler.h"
#include "soft/memory/order.h"
#include "soft/wire/frame.h"

enum {
	MAX_SEGMENTS = 32
};

/* A stretch of a message as it lies in memory, with its keys checked. */
struct iov_list {
	uint32_t count;
	struct iovec entry[MAX_SEGMENTS];
};

/* What came of handing a frame to a channel. */
enum put_result {
	PUT_DONE,
	PUT_NO_ROOM,
	PUT_FAULT, /* the pages of its payload do not allow a read */
};

static inline void iov_of_one(struct iov_list *iov, const void *bytes, size_t size)
{
	iov->count = size != 0;
	iov->entry[0] = (struct iovec){ (void *)bytes, size };
}

static inline void copy_from_iov(uint8_t *to, const struct iov_list *iov)
{
	for (const struct iovec *entry = iov->entry; entry < iov->entry + iov->count; entry++)
		to = (uint8_t *)memcpy(to, entry->iov_base, entry->iov_len) + entry->iov_len;
}

/* In a list of short segments, a call for each would cost more than its copy. */
static inline void copy_small(uint8_t *to, const uint8_t *from, size_t size)
{
	enum {
		STEP = 16
	};

	if (likely(size == LAST_BYTES)) {
		memcpy(to, from, LAST_BYTES);
	} else if (size >= STEP && size <= 4 * (size_t)STEP) {
		for (size_t offset = 0; offset + STEP < size; offset += STEP)
			memcpy(to + offset, from + offset, STEP);
		memcpy(to + size - STEP, from + size - STEP, STEP);
	} else if (size) {
		memcpy(to, from, size);
	}
}

static inline void copy_from_segments(uint8_t *to, const struct work *work)
{
	for (uint32_t i = 0, count = work->segment_count; i < count; i++) {
		const DAT_LMR_TRIPLET segment = work->segments[i]; /* or each store might have changed it */

		copy_small(to, (const uint8_t *)(uintptr_t)segment.virtual_address, segment.segment_length);
		to += segment.segment_length;
	}
}

/* Moves all but the first `size` bytes of a list to another. */
static inline void iov_split(struct iov_list *iov, size_t size, struct iov_list *rest)
{
	const uint32_t count = iov->count;

	iov->count = rest->count = 0;
	for (struct iovec *entry = iov->entry; entry < iov->entry + count; entry++) {
		const size_t kept = size < entry->iov_len ? size : entry->iov_len;

		if (kept < entry->iov_len)
			rest->entry[rest->count++] =
				(struct iovec){ (uint8_t *)entry->iov_base + kept, entry->iov_len - kept };
		iov->count += kept != 0;
		entry->iov_len = kept;
		size -= kept;
	}
}

#define STORE_AS(type, to, from)                                                                                       \
	do {                                                                                                           \
		type value;                                                                                            \
		memcpy(&value, from, sizeof(value));                                                                   \
		__atomic_store_n((type *)(to), value, __ATOMIC_RELEASE);                                               \
	} while (0)

static inline size_t last_word_size(const uint8_t *to, size_t left)
{
	size_t size = LAST_BYTES;

	while (size > left || (uintptr_t)to % size)
		size /= 2;
	return size;
}

/*
 * Programs spin on a message's last byte or word, and then trust the rest. So the tail is stored last, upwards, in
 * whole aligned words. Each release store pairs with the program's load of that word.
 */
static inline void copy_last_bytes(uint8_t *to, const uint8_t *from, size_t size)
{
	if (likely(size == LAST_BYTES) && likely((uintptr_t)to % LAST_BYTES == 0)) {
		STORE_AS(uint64_t, to, from);
		return;
	}
	for (size_t width; size; to += width, from += width, size -= width) {
		width = last_word_size(to, size);
		if (width == 4)
			STORE_AS(uint32_t, to, from);
		else if (width == 2)
			STORE_AS(uint16_t, to, from);
		else
			STORE_AS(uint8_t, to, from);
	}
}

/* What lies past the first `body` bytes belongs to the tail. */
static inline void copy_in_order(uint8_t *to, const uint8_t *from, size_t size, size_t body)
{
	if (body)
		memcpy(to, from, body);
	copy_last_bytes(to + body, from + body, size - body);
}

static inline void copy_to_iov(const struct iov_list *iov, const uint8_t *from, size_t body)
{
	for (const struct iovec *entry = iov->entry; entry < iov->entry + iov->count; entry++) {
		const size_t early = body < entry->iov_len ? body : entry->iov_len;

		copy_in_order(entry->iov_base, from, entry->iov_len, early);
		from += entry->iov_len;
		body -= early;
	}
}

static inline void copy_from_iov_in_order(uint8_t *to, const struct iov_list *iov, size_t body)
{
	for (const struct iovec *entry = iov->entry; entry < iov->entry + iov->count; entry++) {
		const size_t early = body < entry->iov_len ? body : entry->iov_len;

		copy_in_order(to, entry->iov_base, entry->iov_len, early);
		to += entry->iov_len;
		body -= early;
	}
}
