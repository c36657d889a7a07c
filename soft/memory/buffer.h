/* A queue of bytes that lie side by side. All zero is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
	uint8_t *bytes;
	uint32_t start;
	uint32_t end;
	uint32_t capacity;
};

static inline uint32_t buffer_size(const struct buffer *buffer)
{
	return buffer->end - buffer->start;
}

static inline const uint8_t *buffer_front(const struct buffer *buffer)
{
	return buffer->bytes + buffer->start;
}

static inline void buffer_drop(struct buffer *buffer, uint32_t size)
{
	buffer->start += size;
	if (buffer->start == buffer->end)
		buffer->start = buffer->end = 0;
}

/* Makes room for that many bytes behind `end`. On failure nothing changes. */
bool buffer_reserve(struct buffer *buffer, uint32_t size);
bool buffer_append(struct buffer *buffer, const void *bytes, uint32_t size);
void buffer_clear(struct buffer *buffer);
/* Gives the buffer's memory back if it is empty. */
void buffer_trim(struct buffer *buffer);
