#include "dapl/name/config.h"

#include <stdio.h>

#include "dapl/net/interface.h"
#include "dapl/provider/settings.h"
#include "dapl/util/log.h"
#include "dapl/util/status.h"

struct name_config name_config_read(const struct adapter_info *info)
{
	const char *netdev = setting_text(SETTING_NAME_NETDEV);
	struct name_config config = { .info = info, .base_port = (uint16_t)setting_read(SETTING_NAME_PORT) };

	snprintf(config.netdev, sizeof(config.netdev), "%s", netdev ? netdev : "");
	return config;
}

static bool is_specific(const union address *host)
{
	if (host->any.sa_family == AF_INET6)
		return !IN6_IS_ADDR_UNSPECIFIED(&host->v6.sin6_addr);
	return host->any.sa_family == AF_INET && host->v4.sin_addr.s_addr != INADDR_ANY;
}

DAT_RETURN name_config_own_host(const struct name_config *config, union address *host)
{
	const struct adapter_info *info = config->info;
	struct interface interface;

	*host = info->address;
	if (info->kind == KIND_UCM)
		*host = (union address){ .v4 = { AF_INET, .sin_addr = info->gid_ipv4 } };
	if (is_specific(host))
		return DAT_SUCCESS;

	const DAT_RETURN ret = config->netdev[0] ? interface_find(config->netdev, &interface) : DAT_INVALID_ADDRESS;

	if (DAT_GET_TYPE(ret) == DAT_INSUFFICIENT_RESOURCES)
		return ret;
	if (ret == DAT_SUCCESS && is_specific(&interface.address)) {
		*host = interface.address;
		return DAT_SUCCESS;
	}
	log_once(LOG_ERRORS, "%s has no IP address to publish a name on (set %s to an interface that has one)",
		 info->limits.adapter_name, setting_name(SETTING_NAME_NETDEV));
	return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
}
