/* Trials of features that some drivers' attributes misstate. Each is made once in a process for each device. */
#pragma once

#include "openib_common/verbs/device.h"

/* bnxt_re and cxgb4 claim windows and have none; mlx4 has them and counts none. */
bool device_makes_windows(const struct device *device);
/* qedr has neither datagram QPs nor their address handles. */
bool device_sends_datagrams(const struct device *device);
