/*
 * Finding the verbs port behind an IP interface. librdmacm would do it by binding an id, which takes a port
 * number and a protection domain; the GID table says the same and takes nothing.
 */
#include <errno.h>
#include <net/ethernet.h>
#include <stdlib.h>

#include "dapl/interface.h"
#include "dapl/log.h"
#include "openib_cma/cma.h"

static bool belongs_to(const struct ibv_device *device, const struct ibv_gid_entry *entry,
		       const struct interface *interface)
{
	const size_t guid_size = sizeof(entry->gid.global.interface_id);

	/* RoCE: an entry names its interface. */
	if (entry->ndev_ifindex == interface->index)
		return true;
	/* iWARP: the GID begins with the MAC address. */
	if (device->transport_type == IBV_TRANSPORT_IWARP)
		return interface->link_address_size == ETH_ALEN &&
		       memcmp(entry->gid.raw, interface->link_address, ETH_ALEN) == 0;
	/* InfiniBand: an IPoIB address ends with the port's GUID. */
	return entry->gid_type == IBV_GID_TYPE_IB && interface->link_address_size == MAX_LINK_ADDRESS &&
	       memcmp(&entry->gid.global.interface_id, interface->link_address + MAX_LINK_ADDRESS - guid_size,
		      guid_size) == 0;
}

/* 0 if none of the device's ports has the interface, and a negative errno value on failure. */
static int find_port(struct ibv_context *context, const struct interface *interface)
{
	ssize_t count = -EINVAL;
	int port = 0;

	/* Tables have thousands of slots and few entries. Too little room is EINVAL. */
	for (size_t room = 32; count == -EINVAL && room <= 32768; room *= 4) {
		struct ibv_gid_entry *entries = calloc(room, sizeof(*entries));

		count = entries ? ibv_query_gid_table(context, entries, room, 0) : -ENOMEM;
		for (ssize_t i = 0; i < count && !port; i++)
			if (belongs_to(context->device, &entries[i], interface))
				port = (int)entries[i].port_num;
		free(entries);
	}
	return count < 0 ? (int)count : port;
}

static DAT_RETURN open_port(struct ibv_device **devices, const struct interface *interface, struct device **device)
{
	DAT_RETURN ret = failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);

	for (; *devices && interface->index; devices++) {
		struct ibv_context *context = ibv_open_device(*devices);
		const int port = context ? find_port(context, interface) : -errno;

		if (port > 0)
			return device_adopt(context, (uint8_t)port, device);
		if (port == -ENOMEM || port == -EMFILE || port == -ENFILE)
			ret = out_of(DAT_RESOURCE_MEMORY);
		log_message(LOG_DEVICE, "%s: %s", ibv_get_device_name(*devices),
			    port ? strerror(-port) : "no port has that interface");
		if (context)
			ibv_close_device(context);
	}
	return ret;
}

static DAT_RETURN find_and_open(const char *parameters, struct interface *interface, struct device **device)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	DAT_RETURN ret = failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);

	/* Devices first: a machine with none must not wait for a name server. */
	if (devices && devices[0])
		ret = interface_find(parameters, interface);
	else
		log_message(LOG_DEVICE, "this host has no RDMA device");
	if (ret == DAT_SUCCESS)
		ret = open_port(devices, interface, device);
	if (devices)
		ibv_free_device_list(devices);
	return ret;
}

DAT_RETURN cm_open_device(const char *parameters, struct adapter_info *info, struct device **device)
{
	struct interface interface;
	struct device *opened;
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
	info->max_connect_data = CMA_MAX_CONNECT_DATA;
	info->max_accept_data = CMA_MAX_ACCEPT_DATA;
	info->max_reject_data = CMA_MAX_REJECT_DATA;
	adapter_info_add(info, "DAT_IB_PROVIDER_NAME", "CMA");
	device_describe(opened, info);
	*device = opened;
	return DAT_SUCCESS;
}
