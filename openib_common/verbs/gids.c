#include "openib_common/verbs/gids.h"

#include <errno.h>
#include <net/ethernet.h>
#include <stdlib.h>
#include <string.h>

enum {
	IPV4_OFFSET = 12
};

int gid_table_read(struct gid_table *table, struct ibv_context *context)
{
	ssize_t count = -EINVAL;

	/* Tables have thousands of slots and few entries. Too little room is EINVAL. */
	for (size_t room = 16; count == -EINVAL && room <= 65536; room *= 4) {
		struct ibv_gid_entry *entries = calloc(room, sizeof(*entries));

		count = entries ? ibv_query_gid_table(context, entries, room, 0) : -ENOMEM;
		if (count >= 0) {
			gid_table_destroy(table);
			*table = (struct gid_table){ entries, (size_t)count };
			return 0;
		}
		free(entries);
	}
	return (int)-count;
}

void gid_table_keep_port(struct gid_table *table, uint8_t port)
{
	size_t kept = 0;

	for (size_t i = 0; i < table->count; i++)
		if (table->entries[i].port_num == port)
			table->entries[kept++] = table->entries[i];
	table->count = kept;
}

void gid_table_destroy(struct gid_table *table)
{
	free(table->entries);
	*table = (struct gid_table){ 0 };
}

static bool same_gid(const union ibv_gid *one, const union ibv_gid *other)
{
	return memcmp(one->raw, other->raw, sizeof(one->raw)) == 0;
}

const struct ibv_gid_entry *gid_table_find(const struct gid_table *table, const struct ibv_gid_entry *like)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct ibv_gid_entry *entry = &table->entries[i];

		if (same_gid(&entry->gid, &like->gid) && entry->gid_type == like->gid_type &&
		    entry->ndev_ifindex == like->ndev_ifindex)
			return entry;
	}
	return NULL;
}

static bool belongs_to(const struct ibv_device *device, const struct ibv_gid_entry *entry,
		       const struct interface *interface)
{
	const size_t guid_size = sizeof(entry->gid.global.interface_id);

	/* RoCE: an entry names its interface. */
	if (entry->ndev_ifindex && entry->ndev_ifindex == interface->index)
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

const struct ibv_gid_entry *gid_table_find_interface(const struct gid_table *table, const struct ibv_device *device,
						     const struct interface *interface)
{
	union ibv_gid own = gid_of_ipv4(interface->address.v4.sin_addr);
	const struct ibv_gid_entry *found = NULL;

	if (interface->address.any.sa_family == AF_INET6)
		memcpy(own.raw, &interface->address.v6.sin6_addr, sizeof(own.raw));
	for (size_t i = 0; i < table->count; i++) {
		const struct ibv_gid_entry *entry = &table->entries[i];

		if (belongs_to(device, entry, interface) && (!found || same_gid(&entry->gid, &own)))
			found = entry;
	}
	return found;
}

enum gid_kind gid_kind(const union ibv_gid *gid)
{
	struct in6_addr address;

	memcpy(&address, gid->raw, sizeof(address));
	if (IN6_IS_ADDR_V4MAPPED(&address))
		return GID_IPV4;
	return IN6_IS_ADDR_LINKLOCAL(&address) ? GID_LINK_LOCAL : GID_IPV6;
}

union ibv_gid gid_of_ipv4(struct in_addr address)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, [11] = 0xff } };

	memcpy(gid.raw + IPV4_OFFSET, &address, sizeof(address));
	return gid;
}

struct in_addr gid_ipv4(const union ibv_gid *gid)
{
	struct in_addr address;

	memcpy(&address, gid->raw + IPV4_OFFSET, sizeof(address));
	return address;
}

bool gid_is_zero(const union ibv_gid *gid)
{
	return !gid->global.subnet_prefix && !gid->global.interface_id;
}
