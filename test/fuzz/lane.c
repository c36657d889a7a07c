/* Any bytes as the private data of a scalable endpoint's lane. */
#include "dapl/scalable/header.h"
#include "test/fuzz/fuzz.h"

#include <string.h>

/* Data with no header is left alone, and any other is split so that it joins back to the same bytes. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct private_data data = { bytes, (DAT_COUNT)size };
	uint8_t buffer[MAX_PRIVATE_DATA];
	struct lane_header header;

	if (size > MAX_PRIVATE_DATA)
		return 0;

	const bool has_header = lane_header_take(&data, &header);
	const size_t taken = has_header ? LANE_HEADER_SIZE : 0;

	insist(has_header == (size >= LANE_HEADER_SIZE && memcmp(bytes, "DAPLLN\1", 7) == 0));
	insist(data.bytes == bytes + taken && (size_t)data.size == size - taken);
	if (!has_header)
		return 0;

	const struct private_data again = lane_header_prepend(header, data, buffer);

	insist((size_t)again.size == size && memcmp(again.bytes, bytes, size) == 0);
	return 0;
}
