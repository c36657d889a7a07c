/* Protection domains. */
#pragma once

#include "openib_common/device.h"

struct domain {
	const struct device *device;
	struct ibv_pd *pd;
};
