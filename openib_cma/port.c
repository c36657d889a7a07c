/*
 * Finding the verbs port behind an IP interface. librdmacm would do it by binding an id, which takes a port
 * number and a protection domain; the GID table says the same and takes nothing.
 */
#include "dapl/net/interface.h"
#include "dapl/util/log.h"
#include "openib_cma/cma.h"
#include "openib_common/discovery/device_list.h"

static DAT_RETURN open_port(struct ibv_device **devices, const struct interface *interface, struct device **device)
{
	DAT_RETURN ret = failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);

	for (; *devices; devices++) {
		struct gid_table gids = { 0 };
		struct ibv_context *context;
		const DAT_RETURN opened = device_open_context(*devices, &context, &gids);

		if (DAT_GET_TYPE(opened) == DAT_INSUFFICIENT_RESOURCES)
			ret = opened;
		if (opened != DAT_SUCCESS)
			continue;

		const struct ibv_gid_entry *entry = gid_table_find_interface(&gids, *devices, interface);

		if (entry) {
			const struct ibv_gid_entry own = *entry;

			ret = device_adopt(context, &gids, (uint8_t)own.port_num, device);
			if (ret == DAT_SUCCESS)
				(*device)->own_gid = own;
			return ret;
		}
		gid_table_destroy(&gids);
		ibv_close_device(context);
	}
	log_message(LOG_DEVICE, "no RDMA port has the interface %s", interface->name);
	return ret;
}

static DAT_RETURN find_and_open(const char *parameters, struct interface *interface, struct device **device)
{
	/* An absent interface need not load drivers, but a host with no device must not wait for a name server. */
	const bool is_interface_first = !interface_may_ask_name_server(parameters);
	DAT_RETURN ret = is_interface_first ? interface_find(parameters, interface) : DAT_SUCCESS;

	if (ret != DAT_SUCCESS)
		return ret;

	const struct device_list list = device_list_get(NULL);

	if (!list.devices || !list.devices[0]) {
		log_message(LOG_DEVICE, "this host has no RDMA device");
		ret = failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);
	} else if (is_interface_first || (ret = interface_find(parameters, interface)) == DAT_SUCCESS) {
		ret = open_port(list.devices, interface, device);
	}
	device_list_put(list);
	return ret;
}

DAT_RETURN cm_open_device(const char *parameters, struct adapter_info *info, struct device **device)
{
	struct interface interface;
	struct device *opened = NULL;
	const DAT_RETURN ret = find_and_open(parameters, &interface, &opened);

	if (ret != DAT_SUCCESS)
		return ret;
	if (interface.address.any.sa_family == AF_UNSPEC) {
		log_message(LOG_DEVICE, "%s: the interface in \"%s\" has no IP address", device_name(opened),
			    parameters);
		transport_close(opened);
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
	}
	info->address = interface.address;
	/* On iWARP, TCP reports a dead process, and not every device is known to take an empty write. */
	info->needs_keepalive = !device_is_iwarp(opened);
	info->max_connect_data = CMA_MAX_CONNECT_DATA;
	info->max_accept_data = CMA_MAX_ACCEPT_DATA;
	info->max_reject_data = CMA_MAX_REJECT_DATA;
	info->kind = KIND_CMA;
	device_describe(opened, info);
	info->port_info.reaches_other_hosts = !interface.is_loopback;
	*device = opened;
	return DAT_SUCCESS;
}
