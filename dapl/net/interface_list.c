#include "dapl/net/interface_list.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netpacket/packet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "dapl/util/cause.h"

static struct interface *add(struct interface_list *list, const char *name, unsigned int flags)
{
	struct interface *item = &list->items[list->count++];

	snprintf(item->name, sizeof(item->name), "%s", name);
	item->is_loopback = flags & IFF_LOOPBACK;
	item->is_up = flags & IFF_UP;
	return item;
}

/* eth0:1 is a label on eth0. */
static int length_without_label(const char *name)
{
	return (int)strcspn(name, ":");
}

static void copy_link(const struct ifaddrs *all, struct interface *item)
{
	const size_t length = (size_t)length_without_label(item->name);

	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		if (!entry->ifa_addr || entry->ifa_addr->sa_family != AF_PACKET ||
		    strncmp(entry->ifa_name, item->name, length) != 0 || entry->ifa_name[length])
			continue;

		const struct sockaddr_ll *link = (const struct sockaddr_ll *)entry->ifa_addr;

		item->index = (unsigned int)link->sll_ifindex;
		item->link_address_size = link->sll_halen <= MAX_LINK_ADDRESS ? link->sll_halen : 0;
		/* libc lets a long address run on past the end of the structure. */
		memcpy(item->link_address, (const char *)link + offsetof(struct sockaddr_ll, sll_addr),
		       item->link_address_size);
		return;
	}
}

static bool read_by_netlink(struct interface_list *list)
{
	struct ifaddrs *all;
	size_t count = 1;

	if (getifaddrs(&all) != 0)
		return false;
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next)
		count++;
	list->items = calloc(count, sizeof(*list->items));
	for (const struct ifaddrs *entry = all; entry && list->items; entry = entry->ifa_next) {
		struct interface *item = add(list, entry->ifa_name, entry->ifa_flags);

		copy_link(all, item);
		if (entry->ifa_addr &&
		    (entry->ifa_addr->sa_family == AF_INET || entry->ifa_addr->sa_family == AF_INET6))
			item->address = address_copy(entry->ifa_addr);
		if (item->address.any.sa_family == AF_INET && entry->ifa_netmask)
			item->netmask = address_copy(entry->ifa_netmask).v4.sin_addr;
	}
	freeifaddrs(all);
	return list->items != NULL;
}

/* SIOCGIFHWADDR has room for only 14 of IPoIB's 20 bytes. */
static void read_link_address(struct interface *item)
{
	char path[64], text[3 * MAX_LINK_ADDRESS + 1] = "";

	snprintf(path, sizeof(path), "/sys/class/net/%.*s/address", length_without_label(item->name), item->name);

	FILE *file = fopen(path, "re");

	if (!file)
		return;
	if (fgets(text, sizeof(text), file))
		for (size_t offset = 0; offset + 2 < strlen(text); offset += 3)
			item->link_address[item->link_address_size++] = (uint8_t)strtoul(text + offset, NULL, 16);
	fclose(file);
}

static void add_by_ioctl(struct interface_list *list, int fd, struct ifreq request)
{
	const union address address = address_copy(&request.ifr_addr);

	if (ioctl(fd, SIOCGIFFLAGS, &request) != 0)
		return;

	struct interface *item = add(list, request.ifr_name, (unsigned short)request.ifr_flags);

	if (address.v4.sin_addr.s_addr)
		item->address = address;
	if (ioctl(fd, SIOCGIFINDEX, &request) == 0)
		item->index = (unsigned int)request.ifr_ifindex;
	if (ioctl(fd, SIOCGIFNETMASK, &request) == 0)
		item->netmask = address_copy(&request.ifr_netmask).v4.sin_addr;
	read_link_address(item);
}

/* For a sandbox that forbids netlink. The older calls know only of IPv4, and list no interface that lacks it. */
static bool read_by_ioctl(struct interface_list *list, int fd)
{
	struct ifconf all = { 0 };

	if (ioctl(fd, SIOCGIFCONF, &all) != 0)
		return false;

	const size_t most = (size_t)all.ifc_len / sizeof(struct ifreq) + 1;

	all.ifc_req = calloc(most, sizeof(struct ifreq));
	list->items = all.ifc_req ? calloc(most, sizeof(*list->items)) : NULL;
	if (list->items && ioctl(fd, SIOCGIFCONF, &all) == 0) {
		for (size_t i = 0; i < (size_t)all.ifc_len / sizeof(struct ifreq); i++)
			add_by_ioctl(list, fd, all.ifc_req[i]);
		add_by_ioctl(list, fd, (struct ifreq){ .ifr_name = "lo" });
	}
	free(all.ifc_req);
	return list->items != NULL;
}

bool interface_list_read(struct interface_list *list)
{
	*list = (struct interface_list){ 0 };
	if (read_by_netlink(list))
		return true;

	const int fd = errno == ENOMEM ? -1 : interface_ioctl_socket();
	const bool is_read = fd >= 0 && read_by_ioctl(list, fd);

	if (!is_read)
		explain_failure("list the network interfaces");
	if (fd >= 0)
		close(fd);
	return is_read;
}
