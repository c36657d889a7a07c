/* Opening an scm adapter, and choosing the IPv4 address that it listens on. */
#include <stdlib.h>

#include "dapl/util/clock.h"
#include "openib_scm/scm.h"

enum {
	USUAL_INLINE = 200
};

enum fitness {
	UNFIT,
	LOOPBACK,
	OTHER_IPOIB,
	OTHER,
	THE_PORTS_OWN,
	NAMED,
};

struct search {
	const struct device *device;
	const char *name; /* if not null, no other interface will do */
	struct listing present;
	enum fitness fitness;
	struct interface best;
};

static enum fitness fitness_of(const struct interface *interface, const struct search *search)
{
	const struct device *device = search->device;

	if (search->name)
		return strcmp(interface->name, search->name) == 0 ? NAMED : UNFIT;
	if (gid_table_find_interface(&device->gids, device->context->device, interface))
		return THE_PORTS_OWN;
	if (interface->is_loopback)
		return LOOPBACK;
	return strncmp(interface->name, "ib", 2) == 0 ? OTHER_IPOIB : OTHER;
}

static void consider(const struct interface *interface, void *context)
{
	struct search *search = context;
	const enum fitness fitness = fitness_of(interface, search);

	if (search->name)
		listing_add(&search->present, "%s", interface->name);
	if (fitness > search->fitness) {
		search->fitness = fitness;
		search->best = *interface;
	}
}

/* The data then takes the same interface as the socket, unless the GID has been chosen otherwise. */
static void follow_with_gid(struct device *device, const struct interface *interface)
{
	const struct ibv_gid_entry *entry = gid_table_find_interface(&device->gids, device->context->device, interface);

	if (entry && gid_kind(&entry->gid) == GID_IPV4 && !device->gid_is_fixed && !device->gid_interface)
		device->own_gid = *entry;
}

static DAT_RETURN choose_address(struct device *device, union address *address)
{
	struct search search = { .device = device, .name = setting_text(SETTING_SCM_NETDEV) };

	/* On RoCE the GID holds the address already, which spares reading every interface. */
	if (!search.name && device_is_ethernet(device) && gid_kind(&device->own_gid.gid) == GID_IPV4) {
		address->v4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_addr = gid_ipv4(&device->own_gid.gid) };
		return DAT_SUCCESS;
	}
	if (!interface_visit_ipv4(consider, &search))
		return out_of(DAT_RESOURCE_MEMORY);
	if (search.fitness == UNFIT && search.name)
		return device_lacks(device, SETTING_SCM_NETDEV, &search.present);
	if (search.fitness == UNFIT) {
		log_message(LOG_DEVICE, "this host has no IPv4 address");
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
	}
	*address = search.best.address;
	follow_with_gid(device, &search.best);
	return DAT_SUCCESS;
}

DAT_RETURN cm_open_device(const char *parameters, struct adapter_info *info, struct device **device)
{
	struct device *opened;
	DAT_RETURN ret = port_open_device(parameters, &opened);

	if (ret != DAT_SUCCESS)
		return ret;
	ret = choose_address(opened, &info->address);
	if (ret != DAT_SUCCESS) {
		transport_close(opened);
		return ret;
	}
	opened->usual_inline = USUAL_INLINE;
	port_describe(opened, KIND_SCM, info);
	*device = opened;
	return DAT_SUCCESS;
}

static void note_netmask(const struct interface *interface, void *context)
{
	struct cm *cm = context;

	if (interface->address.v4.sin_addr.s_addr == cm->address.sin_addr.s_addr)
		cm->netmask = interface->netmask;
}

DAT_RETURN cm_open(struct device *device, struct adapter_info *info, struct event_loop *loop, struct cm **cm)
{
	struct cm *made = calloc(1, sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	path_config_init(&made->path_config, device, loop);
	made->address = info->address.v4;
	made->loop = loop;
	list_init(&made->unconfirmed);
	made->timeout = setting_read(SETTING_SCM_TIMEOUT_MS) * MILLISECOND;
	interface_visit_ipv4(note_netmask, made);
	*cm = made;
	return DAT_SUCCESS;
}

void cm_close(struct cm *cm)
{
	path_config_destroy(&cm->path_config);
	free(cm);
}
