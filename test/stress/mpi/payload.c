#include "test/stress/mpi/payload.h"

#include "test/stress/mpi/cache.h"
#include "test/stress/mpi/channel.h"

#include <string.h>

enum {
	WORD = sizeof(uint64_t),
	MAX_TINY_SIZE = 64,
};

static uint64_t hash(uint64_t value)
{
	value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
	value = (value ^ value >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
	return value ^ value >> 32;
}

struct payload payload_of(uint32_t seed, uint32_t source, uint32_t destination, uint32_t number)
{
	const uint64_t pair = hash(hash(hash(seed) + source) + destination);
	const uint64_t key = hash(pair + number);
	const uint32_t draw = (uint32_t)(key >> 32);
	/* Each burst has one large message. Half of the rest are short enough for an adapter to inline some. */
	const bool is_large = number % MESSAGES_PER_BURST == pair % MESSAGES_PER_BURST;
	const uint32_t size = is_large ? BUFFER_SIZE - draw % (BUFFER_SIZE - MAX_EAGER_SIZE)
				       : draw % ((uint32_t)(key & 1 ? MAX_EAGER_SIZE : MAX_TINY_SIZE) + 1);

	return (struct payload){ source, number, size, key };
}

void payload_fill(const struct payload *payload, uint8_t *bytes)
{
	const uint32_t whole = payload->size / WORD * WORD;
	const uint64_t tail = hash(payload->key + whole);

	for (uint32_t offset = 0; offset < whole; offset += WORD) {
		const uint64_t word = hash(payload->key + offset);

		memcpy(bytes + offset, &word, WORD);
	}
	memcpy(bytes + whole, &tail, payload->size - whole);
}

void payload_check(const struct payload *payload, const uint8_t *bytes, uint32_t size)
{
	static uint8_t expected[BUFFER_SIZE];

	if (size != payload->size)
		fail("message %u from rank %u has %u bytes, not %u", payload->number, payload->source, size,
		     payload->size);
	payload_fill(payload, expected);
	if (memcmp(bytes, expected, size) == 0)
		return;

	uint32_t offset = 0;

	while (offset < size && bytes[offset] == expected[offset])
		offset++;
	if (offset == size)
		fail("message %u from rank %u was still landing after it had arrived", payload->number,
		     payload->source);
	fail("message %u from rank %u is wrong at byte %u of %u", payload->number, payload->source, offset, size);
}
