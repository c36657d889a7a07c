/* The size and the data of each message, which both its ends work out from the seed. */
#pragma once

#include <stdint.h>

enum {
	/* In one burst, which uses up the credits. */
	MESSAGES_PER_BURST = 12
};

struct payload {
	uint32_t source;
	uint32_t number; /* Among those from that source to one destination. */
	uint32_t size;
	uint64_t key;
};

struct payload payload_of(uint32_t seed, uint32_t source, uint32_t destination, uint32_t number);
void payload_fill(const struct payload *payload, uint8_t *bytes);
void payload_check(const struct payload *payload, const uint8_t *bytes, uint32_t size);
