#include "dapl/tag/wire.h"

#include <endian.h>
#include <string.h>

/* In the tag's place: "DTAG", the version, and which of the two it is. */
#define HELLO_MARK UINT64_C(0x4454414701010000)
#define CREDIT_MARK UINT64_C(0x4454414701020000)

enum {
	KIND_SHIFT = 56
};

static uint64_t join(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static void put_word(uint8_t *bytes, size_t place, uint64_t word)
{
	word = htobe64(word);
	memcpy(bytes + place * sizeof(word), &word, sizeof(word));
}

static uint64_t get_word(const uint8_t *bytes, size_t place)
{
	uint64_t word;

	memcpy(&word, bytes + place * sizeof(word), sizeof(word));
	return be64toh(word);
}

bool tag_limits_are_sound(const struct tag_limits *limits)
{
	return limits->slots >= LEAST_SLOTS && limits->slots <= MOST_SLOTS && limits->eager_size >= LEAST_EAGER_SIZE &&
	       limits->eager_size <= MOST_EAGER_SIZE && limits->budget >= 2 * eager_cost(limits->eager_size) &&
	       limits->budget <= MOST_BUDGET && limits->max_sends >= 1 && limits->max_sends <= MOST_SENDS;
}

uint32_t tag_encode(const struct tag_header *header, uint8_t bytes[LONG_HEADER])
{
	const enum tag_kind kind = header->kind;

	put_word(bytes, 0, (uint64_t)(kind == TAG_CREDIT ? TAG_HELLO : kind) << KIND_SHIFT | header->word);
	put_word(bytes, 1, kind == TAG_HELLO ? HELLO_MARK : kind == TAG_CREDIT ? CREDIT_MARK : header->tag);
	if (tag_has_payload(kind) || kind == TAG_CREDIT)
		return SHORT_HEADER;
	if (kind == TAG_HELLO) {
		put_word(bytes, 2, join(header->limits.slots, header->limits.eager_size));
		put_word(bytes, 3, join(header->limits.budget, header->limits.max_sends));
	} else {
		put_word(bytes, 2, header->source.address);
		put_word(bytes, 3, join(header->source.key, header->source.length));
	}
	return LONG_HEADER;
}

static bool decode_long(struct tag_header *header, const uint8_t *bytes)
{
	const uint64_t third = get_word(bytes, 2), fourth = get_word(bytes, 3);

	if (header->kind != TAG_HELLO) {
		header->source = (struct tag_source){ third, (uint32_t)(fourth >> 32), (uint32_t)fourth };
		return true;
	}
	header->limits = (struct tag_limits){ (uint32_t)(third >> 32), (uint32_t)third, (uint32_t)(fourth >> 32),
					      (uint32_t)fourth };
	return header->tag == HELLO_MARK && !header->word && tag_limits_are_sound(&header->limits);
}

bool tag_decode(struct tag_header *header, const uint8_t *bytes, uint32_t size)
{
	if (size < SHORT_HEADER)
		return false;

	const uint64_t first = get_word(bytes, 0);
	const uint64_t kind = first >> KIND_SHIFT;

	if (kind > TAG_SYNC || first != (kind << KIND_SHIFT | (uint32_t)first))
		return false;
	header->kind = (enum tag_kind)kind;
	header->word = (uint32_t)first;
	header->tag = get_word(bytes, 1);
	if (tag_has_payload(header->kind)) {
		header->source = (struct tag_source){ .length = size - SHORT_HEADER };
		return true;
	}
	if (kind == TAG_HELLO && header->tag == CREDIT_MARK) {
		header->kind = TAG_CREDIT;
		return size == SHORT_HEADER && header->word != 0;
	}
	return size == LONG_HEADER && decode_long(header, bytes);
}
