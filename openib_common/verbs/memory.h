/* Protection domains. */
#pragma once

#include "openib_common/verbs/device.h"

struct domain {
	struct device *device;
	struct ibv_pd *pd;
};

unsigned int remote_access_for(const struct device *device, DAT_MEM_PRIV_FLAGS rights);
