/* The bytes that consumers pass to each other while they connect. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "dapl/util/status.h"

enum {
	MAX_PRIVATE_DATA = 256
};

struct private_data {
	const void *bytes;
	DAT_COUNT size;
};

#define NO_PRIVATE_DATA ((struct private_data){ 0 })

/* The size is the call's argument at that position, and the bytes are the next. */
static inline DAT_RETURN private_data_check(struct private_data data, DAT_COUNT limit, unsigned int size_position)
{
	if (data.size < 0 || data.size > limit)
		return bad_argument(size_position);
	return data.size && !data.bytes ? bad_argument(size_position + 1) : DAT_SUCCESS;
}

/* Pads with zeros, since programs read a fixed amount whatever the size. Returns the size kept. */
static inline DAT_COUNT private_data_keep(uint8_t buffer[MAX_PRIVATE_DATA], struct private_data data)
{
	const DAT_COUNT size = data.size < MAX_PRIVATE_DATA ? data.size : MAX_PRIVATE_DATA;

	memset(buffer, 0, MAX_PRIVATE_DATA);
	if (size)
		memcpy(buffer, data.bytes, (size_t)size);
	return size;
}
