/* The environment variables that providers read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "dapl/provider/adapter_info.h"

enum setting {
	SETTING_DBG_TYPE,
	SETTING_DBG_LEVEL,
	SETTING_DBG_DEST,
	SETTING_DISCONNECT_TIMEOUT_MS,
	SETTING_KEEPALIVE_MS,
	SETTING_COUNTERS,
	SETTING_MAX_INLINE,
	SETTING_WR_MAX,
	SETTING_NAME_PORT,
	SETTING_NAME_NETDEV,
	SETTING_IB_MTU,
	SETTING_IB_PKEY,
	SETTING_IB_GID_INDEX,
	SETTING_IB_NETDEV,
	SETTING_IB_SL,
	SETTING_ACK_TIMER,
	SETTING_ACK_RETRY,
	SETTING_RNR_TIMER,
	SETTING_RNR_RETRY,
	SETTING_GLOBAL_ROUTING,
	SETTING_HOP_LIMIT,
	SETTING_TCLASS,
	SETTING_CM_ARP_TIMEOUT_MS,
	SETTING_CM_ARP_RETRY_COUNT,
	SETTING_CM_ROUTE_TIMEOUT_MS,
	SETTING_CM_ROUTE_RETRY_COUNT,
	SETTING_CM_TOS,
	SETTING_SCM_NETDEV,
	SETTING_SCM_TIMEOUT_MS,
	SETTING_NETWORK_NODES,
	SETTING_NETWORK_PPN,
	SETTING_NETWORK_PROCESS_NUM,
	SETTING_NETWORK_THRESHOLD,
	SETTING_UCM_REP_TIME,
	SETTING_UCM_RTU_TIME,
	SETTING_UCM_RETRY,
	SETTING_UCM_DREP_TIME,
	SETTING_UCM_DREQ_RETRY,
	SETTING_UCM_WAIT_TIME,
	SETTING_UCM_QP_SIZE,
	SETTING_UCM_DEFAULT_PKEY,
	SETTING_UCM_NAMES,
	SETTING_SOFT_PATH,
	SETTING_SOFT_CROSS_MEMORY,
	SETTING_SOFT_TIMEOUT_MS,
	SETTING_COUNT
};

enum setting_form {
	FORM_TEXT, /* Only setting_text can read it. */
	FORM_PLAIN,
	FORM_MASK,
	FORM_COUNT, /* It may end in k, m or g, which are powers of 1,024. */
	FORM_TIME,  /* In milliseconds. It may end in us, ms, s or min. */
};

/*
 * Reads the environment, so call it when an adapter opens and keep the value. An empty variable is unset.
 * One out of range is clamped, and one that is not understood is ignored, each with one warning.
 */
uint32_t setting_read(enum setting setting);
/* As setting_read, with a default that depends on the provider or on other settings. */
uint32_t setting_read_or(enum setting setting, uint32_t usual);
/* For a setting that names a network, which must not be guessed at. Null if it is unset. */
const char *setting_text(enum setting setting);
const char *setting_name(enum setting setting);
const char *setting_help(enum setting setting);
enum setting_form setting_form(enum setting setting);
bool setting_is_read_by(enum setting setting, enum provider_kind provider);
/* False if that provider works the default out when an adapter opens. */
bool setting_has_fixed_default(enum setting setting, enum provider_kind provider);
