/* What an endpoint asks of its path, by named attributes in `ep_transport_specific`. */
#pragma once

#include <dat2/udat.h>
#include <stdbool.h>
#include <stdint.h>

struct path_options {
	bool has_traffic_class;
	uint8_t traffic_class;
	uint32_t flow_label; /* 0 leaves it to the provider */
};

/* Changes those options that the attributes name. False if one of them has a bad value. */
bool path_options_read(struct path_options *options, const DAT_EP_ATTR *attr);
