#include "soft/memory/buffer.h"

#include <string.h>
#include <sys/mman.h>

#include "dapl/util/bits.h"

enum {
	LEAST_CAPACITY = 32 * 1024
};

/* Uses mmap, since malloc would keep an idle connection's pages resident. */
bool buffer_reserve(struct buffer *buffer, uint32_t size)
{
	const uint32_t is_active = buffer_size(buffer);

	if (size <= buffer->capacity - buffer->end)
		return true;
	/* Move the bytes to the front only when that frees as much as it moves, so that all moves take linear time. */
	if (buffer->start >= is_active && size <= buffer->capacity - is_active) {
		memmove(buffer->bytes, buffer_front(buffer), is_active);
		buffer->start = 0;
		buffer->end = is_active;
		return true;
	}

	const uint32_t wanted = 2 * is_active + size;
	const uint32_t capacity = round_up_to_power_of_two(wanted > LEAST_CAPACITY ? wanted : LEAST_CAPACITY);
	uint8_t *bytes = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (bytes == MAP_FAILED)
		return false;
	if (is_active)
		memcpy(bytes, buffer_front(buffer), is_active);
	buffer_clear(buffer);
	*buffer = (struct buffer){ .bytes = bytes, .end = is_active, .capacity = capacity };
	return true;
}

bool buffer_append(struct buffer *buffer, const void *bytes, uint32_t size)
{
	if (!size)
		return true;
	if (!buffer_reserve(buffer, size))
		return false;
	memcpy(buffer->bytes + buffer->end, bytes, size);
	buffer->end += size;
	return true;
}

void buffer_clear(struct buffer *buffer)
{
	if (buffer->bytes)
		munmap(buffer->bytes, buffer->capacity);
	*buffer = (struct buffer){ 0 };
}

void buffer_trim(struct buffer *buffer)
{
	if (!buffer_size(buffer))
		buffer_clear(buffer);
}
