/* The environment variables that providers read. */
#pragma once

#include <stdint.h>

enum setting {
	SETTING_DBG_TYPE,
	SETTING_DBG_LEVEL,
	SETTING_DBG_DEST,
	SETTING_DISCONNECT_TIMEOUT_MS,
	SETTING_MAX_INLINE,
	SETTING_WR_MAX,
	SETTING_IB_MTU,
	SETTING_CM_ARP_TIMEOUT_MS,
	SETTING_CM_ARP_RETRY_COUNT,
	SETTING_CM_ROUTE_TIMEOUT_MS,
	SETTING_CM_ROUTE_RETRY_COUNT,
	SETTING_CM_TOS,
	SETTING_COUNT
};

/*
 * Reads the environment, so call it when an adapter opens and keep the value. An empty variable is unset.
 * One out of range is clamped, and one that is no number is ignored, each with one warning.
 */
uint32_t setting_read(enum setting setting);
