#include "tools/datperf/pattern.h"

#include "tools/datperf/fail.h"

#include <endian.h>
#include <string.h>

enum {
	WORD = sizeof(uint64_t)
};

static uint64_t word_at(uint32_t offset, uint64_t seed)
{
	/* Odd multipliers, so even a message of one byte differs from the 255 before it. */
	return htole64((seed + 1) * UINT64_C(0x9e3779b97f4a7c15) + offset / WORD * UINT64_C(0xbf58476d1ce4e5b9));
}

void pattern_fill(uint8_t *bytes, uint32_t size, uint64_t seed)
{
	uint32_t offset = 0;
	uint64_t word = word_at(offset, seed);

	for (; size - offset >= WORD; offset += WORD, word = word_at(offset, seed))
		memcpy(bytes + offset, &word, WORD);
	memcpy(bytes + offset, &word, size - offset);
}

uint32_t pattern_match(const uint8_t *bytes, uint32_t size, uint64_t seed)
{
	uint32_t offset = 0;
	uint64_t word = word_at(offset, seed);

	while (size - offset >= WORD && memcmp(bytes + offset, &word, WORD) == 0) {
		offset += WORD;
		word = word_at(offset, seed);
	}
	while (offset < size && bytes[offset] == ((const uint8_t *)&word)[offset % WORD])
		offset++;
	return offset;
}

void pattern_verify(const uint8_t *bytes, uint32_t size, uint64_t seed)
{
	const uint32_t good = pattern_match(bytes, size, seed);

	if (good != size)
		fail("the data check failed at byte %u of %u", good, size);
}
