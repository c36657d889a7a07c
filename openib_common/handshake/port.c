/* Opening a port by its device's name, and choosing its partition and GID. */
#include <arpa/inet.h>
#include <stdlib.h>

#include "dapl/provider/settings.h"
#include "dapl/util/log.h"
#include "openib_common/discovery/device_list.h"
#include "openib_common/handshake/path_config.h"
#include "openib_common/verbs/trials.h"

enum {
	FULL_MEMBER = 0x8000
};

static DAT_RETURN open_by_name(const char *name, long port, struct device **device)
{
	const struct device_list list = device_list_get(name);
	struct ibv_device **found = list.devices;
	DAT_RETURN ret = failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);

	while (found && *found && strcmp(ibv_get_device_name(*found), name) != 0)
		found++;
	if (!found || !*found || port < 1 || port > UINT8_MAX) {
		log_message(LOG_DEVICE, "this host has no RDMA device \"%s\" with a port %ld", name, port);
	} else if ((*found)->transport_type == IBV_TRANSPORT_IWARP) {
		log_message(LOG_DEVICE, "%s is an iWARP device, which only the cma provider can connect", name);
	} else {
		struct gid_table gids = { 0 };
		struct ibv_context *context;

		ret = device_open_context(*found, &context, &gids);
		if (ret == DAT_SUCCESS)
			ret = device_adopt(context, &gids, (uint8_t)port, device);
	}
	device_list_put(list);
	return ret;
}

/* Anything but a number from 0 to 65535 gives -1, which names nothing. */
static long number_in(const char *text)
{
	char *end;
	const long number = strtol(text, &end, 0);

	return end != text && number >= 0 && number <= UINT16_MAX ? number : -1;
}

/* Unlike a port in dat.conf, a variable may have nothing after its number. */
static long number_in_setting(const char *text)
{
	char *end;

	strtol(text, &end, 0);
	return end[strspn(end, " \t\r")] ? -1 : number_in(text);
}

static DAT_RETURN choose_partition(struct device *device)
{
	const char *text = setting_text(SETTING_IB_PKEY);
	const long wanted = text ? number_in_setting(text) : 0;
	struct listing keys = { 0 };

	if (wanted == 0)
		return DAT_SUCCESS;
	for (uint16_t index = 0; index < device->port_attr.pkey_tbl_len; index++) {
		__be16 entry;

		if (ibv_query_pkey(device->context, device->port, index, &entry) != 0 || !(ntohs(entry) & ~FULL_MEMBER))
			continue;
		listing_add(&keys, "0x%04x", ntohs(entry));
		if (wanted < 0 || (ntohs(entry) | FULL_MEMBER) != (wanted | FULL_MEMBER))
			continue;
		if (!device->pkey || (ntohs(entry) & FULL_MEMBER)) {
			device->pkey = entry;
			device->pkey_index = index;
		}
		if (ntohs(entry) & FULL_MEMBER)
			break;
	}
	return device->pkey ? DAT_SUCCESS : device_lacks(device, SETTING_IB_PKEY, &keys);
}

static bool is_better(const struct ibv_gid_entry *entry, const struct ibv_gid_entry *best)
{
	if (!best)
		return true;
	if (gid_kind(&entry->gid) != gid_kind(&best->gid))
		return gid_kind(&entry->gid) > gid_kind(&best->gid);
	return entry->gid_type == IBV_GID_TYPE_ROCE_V2 && best->gid_type != IBV_GID_TYPE_ROCE_V2;
}

/* The best GID of that interface (any, for 0) and of the peer's kind (any, for null). */
static const struct ibv_gid_entry *best_gid(const struct device *device, unsigned int interface,
					    const union ibv_gid *peer)
{
	const struct ibv_gid_entry *best = NULL;

	if (!device_is_ethernet(device))
		return port_first_gid(device);
	for (size_t i = 0; i < device->gids.count; i++) {
		const struct ibv_gid_entry *entry = &device->gids.entries[i];

		if ((!interface || entry->ndev_ifindex == interface) &&
		    (!peer || gid_kind(peer) == gid_kind(&entry->gid)) && is_better(entry, best))
			best = entry;
	}
	return best;
}

const struct ibv_gid_entry *port_first_gid(const struct device *device)
{
	return device->gids.count ? &device->gids.entries[0] : NULL;
}

const struct ibv_gid_entry *port_preferred_gid(const struct device *device)
{
	const struct ibv_gid_entry *own = gid_table_find(&device->gids, &device->own_gid);
	const struct ibv_gid_entry *best = best_gid(device, device->gid_interface, NULL);

	/* The adapter's own GID stays, unless it is gone or one of a better kind has come. */
	return device->gid_is_fixed || (own && (!best || !is_better(best, own))) ? own : best;
}

const struct ibv_gid_entry *port_gid_in_kind(const struct device *device, const union ibv_gid *peer)
{
	const struct ibv_gid_entry *preferred = port_preferred_gid(device);

	if (!device_is_ethernet(device) || (preferred && gid_kind(&preferred->gid) == gid_kind(peer)))
		return preferred;
	if (device->gid_is_fixed)
		return NULL;

	const struct ibv_gid_entry *same_interface = preferred ? best_gid(device, preferred->ndev_ifindex, peer) : NULL;

	return same_interface ? same_interface : best_gid(device, device->gid_interface, peer);
}

static DAT_RETURN lacks_gid(const struct device *device, enum setting setting)
{
	struct listing gids = { 0 };

	for (size_t i = 0; i < device->gids.count; i++) {
		const struct ibv_gid_entry *entry = &device->gids.entries[i];
		char address[INET6_ADDRSTRLEN];
		char interface[IF_NAMESIZE] = "no interface";

		if_indextoname(entry->ndev_ifindex, interface);
		listing_add(&gids, "%u: %s on %s", entry->gid_index,
			    inet_ntop(AF_INET6, entry->gid.raw, address, sizeof(address)), interface);
	}
	return device_lacks(device, setting, &gids);
}

static DAT_RETURN choose_gid(struct device *device)
{
	const char *index = setting_text(SETTING_IB_GID_INDEX);
	const char *interface = setting_text(SETTING_IB_NETDEV);
	const struct ibv_gid_entry *chosen = NULL;

	if (index) {
		device->gid_is_fixed = true;
		for (size_t i = 0; i < device->gids.count; i++)
			if (device->gids.entries[i].gid_index == number_in_setting(index))
				chosen = &device->gids.entries[i];
	} else if (interface && device_is_ethernet(device)) {
		device->gid_interface = if_nametoindex(interface);
		snprintf(device->gid_interface_name, sizeof(device->gid_interface_name), "%s", interface);
		chosen = device->gid_interface ? best_gid(device, device->gid_interface, NULL) : NULL;
	} else if (!(chosen = best_gid(device, 0, NULL))) {
		log_message(LOG_DEVICE, "%s: port %u has no GID", device_name(device), device->port);
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
	}
	if (!chosen)
		return lacks_gid(device, index ? SETTING_IB_GID_INDEX : SETTING_IB_NETDEV);
	device->own_gid = *chosen;
	return DAT_SUCCESS;
}

DAT_RETURN port_open_device(const char *parameters, struct device **device)
{
	char name[IBV_SYSFS_NAME_MAX + 1] = "";
	char port[16] = "1";
	struct device *opened = NULL;

	sscanf(parameters, "%64s %15s", name, port);

	/* Old dat.conf files give 0 for a RoCE device's only port. */
	DAT_RETURN ret = open_by_name(name, number_in(port) ? number_in(port) : 1, &opened);

	if (ret != DAT_SUCCESS)
		return ret;
	ret = choose_partition(opened);
	if (ret == DAT_SUCCESS)
		ret = choose_gid(opened);
	if (ret == DAT_SUCCESS)
		*device = opened;
	else
		transport_close(opened);
	return ret;
}

void port_describe(const struct device *device, enum provider_kind kind, struct adapter_info *info)
{
	info->max_connect_data = MESSAGE_MAX_DATA;
	info->max_accept_data = MESSAGE_MAX_DATA;
	info->max_reject_data = MESSAGE_MAX_DATA;
	info->max_datagram = device_sends_datagrams(device) ? mtu_bytes(device_mtu(device)) : 0;
	info->kind = kind;
	device_describe(device, info);
}
