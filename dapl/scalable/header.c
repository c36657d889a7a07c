#include "dapl/scalable/header.h"

#include <endian.h>

/* It ends with the version. */
static const uint8_t mark[] = { 'D', 'A', 'P', 'L', 'L', 'N', 1 };

enum {
	NUMBER_OFFSET = sizeof(mark),
	TOKEN_OFFSET = NUMBER_OFFSET + 1,
};

struct private_data lane_header_prepend(struct lane_header header, struct private_data data,
					uint8_t buffer[MAX_PRIVATE_DATA])
{
	const uint64_t token = htobe64(header.token);

	memcpy(buffer, mark, sizeof(mark));
	buffer[NUMBER_OFFSET] = header.number;
	memcpy(buffer + TOKEN_OFFSET, &token, sizeof(token));
	if (data.size)
		memcpy(buffer + LANE_HEADER_SIZE, data.bytes, (size_t)data.size);
	return (struct private_data){ buffer, LANE_HEADER_SIZE + data.size };
}

bool lane_header_take(struct private_data *data, struct lane_header *header)
{
	const uint8_t *bytes = data->bytes;
	uint64_t token;

	if (data->size < LANE_HEADER_SIZE || memcmp(bytes, mark, sizeof(mark)) != 0)
		return false;
	memcpy(&token, bytes + TOKEN_OFFSET, sizeof(token));
	*header = (struct lane_header){ bytes[NUMBER_OFFSET], be64toh(token) };
	*data = (struct private_data){ bytes + LANE_HEADER_SIZE, data->size - LANE_HEADER_SIZE };
	return true;
}
