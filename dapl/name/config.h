/* Where an adapter's names are published and asked for. */
#pragma once

#include <net/if.h>

#include "dapl/provider/adapter_info.h"

struct name_config {
	const struct adapter_info *info;
	uint16_t base_port;
	char netdev[IF_NAMESIZE + 1]; /* or empty. One that is too long stays too long. */
};

/* Reads the settings. `info` must outlive the result. */
struct name_config name_config_read(const struct adapter_info *info);
/* The address to answer on where the program gives none. It is never the wildcard. */
DAT_RETURN name_config_own_host(const struct name_config *config, union address *host);
