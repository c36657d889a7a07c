/* What a lane's private data begins with. docs/scalable.md has the bytes. */
#pragma once

#include <stdbool.h>

#include "dapl/provider/private_data.h"

enum {
	LANE_HEADER_SIZE = 16
};

struct lane_header {
	uint8_t number; /* on lane 0 a count of lanes, and on any other its index */
	uint64_t token; /* 0 in lane 0's request */
};

/* The consumer's data must leave room for the header. The result points into the buffer. */
struct private_data lane_header_prepend(struct lane_header header, struct private_data data,
					uint8_t buffer[MAX_PRIVATE_DATA]);
/* False, and nothing changes, if the data does not begin with a header. */
bool lane_header_take(struct private_data *data, struct lane_header *header);
