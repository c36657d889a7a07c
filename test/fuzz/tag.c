/* Any bytes as a message on a tagged connection. */
#include "dapl/tag/wire.h"
#include "test/fuzz/fuzz.h"

#include <string.h>

/* What is accepted is in range, has no byte unaccounted for, and encodes back to the same header. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	uint8_t again[LONG_HEADER];
	struct tag_header header;

	if (!tag_decode(&header, bytes, (uint32_t)size))
		return 0;
	insist(header.kind <= TAG_CREDIT);
	insist(header.kind != TAG_HELLO || tag_limits_are_sound(&header.limits));

	const size_t header_size = tag_encode(&header, again);

	insist(size == header_size + (tag_has_payload(header.kind) ? header.source.length : 0));
	insist(memcmp(again, bytes, header_size) == 0);
	return 0;
}
