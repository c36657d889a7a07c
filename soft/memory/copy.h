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
struct parts {
	uint32_t count;
	struct iovec part[MAX_SEGMENTS];
};

/* What came of handing a frame to a channel. */
enum put_result {
	PUT_DONE,
	PUT_NO_ROOM,
	PUT_FAULT, /* the pages of its payload do not allow a read */
};

static inline void parts_of_one(struct parts *parts, const void *bytes, size_t size)
{
	parts->count = size != 0;
	parts->part[0] = (struct iovec){ (void *)bytes, size };
}

static inline void copy_from_parts(uint8_t *to, const struct parts *parts)
{
	for (const struct iovec *part = parts->part; part < parts->part + parts->count; part++)
		to = (uint8_t *)memcpy(to, part->iov_base, part->iov_len) + part->iov_len;
}

static inline void copy_from_segments(uint8_t *to, const struct work *work)
{
	for (uint32_t i = 0; i < work->segment_count; i++) {
		const void *from = (const void *)(uintptr_t)work->segments[i].virtual_address;
		const uint32_t size = work->segments[i].segment_length;

		if (likely(size == TAIL))
			memcpy(to, from, TAIL);
		else if (size)
			memcpy(to, from, size);
		to += size;
	}
}

#define STORE_AS(type, to, from)                                                                                       \
	do {                                                                                                           \
		type value;                                                                                            \
		memcpy(&value, from, sizeof(value));                                                                   \
		__atomic_store_n((type *)(to), value, __ATOMIC_RELEASE);                                               \
	} while (0)

static inline size_t tail_word_size(const uint8_t *to, size_t left)
{
	size_t size = TAIL;

	while (size > left || (uintptr_t)to % size)
		size /= 2;
	return size;
}

/* Programs spin on a message's last byte, or word, and then trust the rest. So: upwards, in whole aligned words. */
static inline void copy_tail(uint8_t *to, const uint8_t *from, size_t size)
{
	if (likely(size == TAIL) && likely((uintptr_t)to % TAIL == 0)) {
		STORE_AS(uint64_t, to, from);
		return;
	}
	for (size_t width; size; to += width, from += width, size -= width) {
		width = tail_word_size(to, size);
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
	copy_tail(to + body, from + body, size - body);
}

static inline void copy_to_parts(const struct parts *parts, const uint8_t *from, size_t body)
{
	for (const struct iovec *part = parts->part; part < parts->part + parts->count; part++) {
		const size_t early = body < part->iov_len ? body : part->iov_len;

		copy_in_order(part->iov_base, from, part->iov_len, early);
		from += part->iov_len;
		body -= early;
	}
}
