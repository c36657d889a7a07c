#include "dapl/interface.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <netdb.h>
#include <netpacket/packet.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "dapl/log.h"
#include "dapl/status.h"
#include "dapl/util/compiler.h"

enum preference {
	UNUSABLE,
	LINK_LOCAL,
	IPV6,
	IPV4
};

union address address_copy(const struct sockaddr *address)
{
	union address copy;

	memset(&copy, 0, sizeof(copy));
	memcpy(&copy, address,
	       address->sa_family == AF_INET6 ? sizeof(copy.v6) : offsetof(struct sockaddr_in, sin_zero));
	/* DAPL 2.1.10 took every address for IPv4, so its programs may leave the family out. */
	if (copy.any.sa_family == AF_UNSPEC)
		copy.any.sa_family = AF_INET;
	return copy;
}

const char *address_text(const union address *address, char text[ADDRESS_TEXT_SIZE])
{
	if (address->any.sa_family == AF_INET6)
		return inet_ntop(AF_INET6, &address->v6.sin6_addr, text, ADDRESS_TEXT_SIZE);
	return inet_ntop(AF_INET, &address->v4.sin_addr, text, ADDRESS_TEXT_SIZE);
}

uint16_t address_port(const union address *address)
{
	return ntohs(address->any.sa_family == AF_INET6 ? address->v6.sin6_port : address->v4.sin_port);
}

union address address_with_port(union address address, uint16_t port)
{
	if (address.any.sa_family == AF_INET6)
		address.v6.sin6_port = htons(port);
	else
		address.v4.sin_port = htons(port);
	return address;
}

uint16_t port_for_large_qualifier(DAT_CONN_QUAL qualifier)
{
	return (uint16_t)(33534 + qualifier % 32001);
}

static enum preference preference_of(const struct ifaddrs *entry)
{
	if (!entry || !entry->ifa_addr)
		return UNUSABLE;
	if (entry->ifa_addr->sa_family == AF_INET)
		return IPV4;
	if (entry->ifa_addr->sa_family != AF_INET6)
		return UNUSABLE;

	const union address address = address_copy(entry->ifa_addr);

	return IN6_IS_ADDR_LINKLOCAL(&address.v6.sin6_addr) ? LINK_LOCAL : IPV6;
}

static const struct ifaddrs *best_of_interface(const struct ifaddrs *all, const char *name)
{
	const struct ifaddrs *best = NULL;

	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next)
		if (strcmp(entry->ifa_name, name) == 0 && (!best || preference_of(entry) > preference_of(best)))
			best = entry;
	return best;
}

static bool is_among(const struct ifaddrs *entry, const struct addrinfo *wanted)
{
	const union address local = address_copy(entry->ifa_addr);

	for (; wanted; wanted = wanted->ai_next) {
		const union address other = address_copy(wanted->ai_addr);

		if (local.any.sa_family != other.any.sa_family)
			continue;
		if (local.any.sa_family == AF_INET && local.v4.sin_addr.s_addr == other.v4.sin_addr.s_addr)
			return true;
		if (local.any.sa_family == AF_INET6 && IN6_ARE_ADDR_EQUAL(&local.v6.sin6_addr, &other.v6.sin6_addr) &&
		    (!other.v6.sin6_scope_id || other.v6.sin6_scope_id == local.v6.sin6_scope_id))
			return true;
	}
	return false;
}

#define UNIT "+([0-9])"
#define VLAN_OR_PARTITION "*([._]+([[:xdigit:]]))"
#define SYSTEMD_PREFIX "@(en|ib|sl|wl|ww)"

/* Shared files name interfaces that a machine lacks, and asking a name server about each can take seconds. */
static bool looks_like_interface(const char *name)
{
	static const char *const schemes[] = {
		"*:*",
		"@(eth|ib|bond|team|br|virbr|vlan|vxlan|macvlan|ipvlan|tap|tun|dummy|wlan|wwan|usb|net|hsn|mic)" UNIT
			VLAN_OR_PARTITION,
		"@(sit|gre|gretap|tunl|ip6tnl|ip6gre|erspan|geneve|macsec|macvtap|ppp|ifb|can|wg)" UNIT,
		"@(veth+([[:xdigit:]])|em" UNIT "|p" UNIT "p" UNIT ")" VLAN_OR_PARTITION,
		SYSTEMD_PREFIX "@([PXbdioprsv][0-9]*([[:alnum:]])|[cx]+([[:xdigit:]])|a+([[:alnum:]])i" UNIT
			       ")" VLAN_OR_PARTITION,
	};
	struct utsname host;

	if (strlen(name) >= IF_NAMESIZE || (uname(&host) == 0 && strcmp(name, host.nodename) == 0))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(schemes); i++)
		if (fnmatch(schemes[i], name, FNM_EXTMATCH) == 0)
			return true;
	return false;
}

static const struct ifaddrs *best_of_host(const struct ifaddrs *all, const char *name)
{
	const struct addrinfo hints = {
		.ai_flags = looks_like_interface(name) ? AI_NUMERICHOST : 0,
		.ai_socktype = SOCK_STREAM,
	};
	const struct ifaddrs *best = NULL;
	struct addrinfo *addresses;

	if (getaddrinfo(name, NULL, &hints, &addresses) != 0)
		return NULL;
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		/* A machine's own name often has a loopback address beside the real one. */
		const bool better = !best || (best->ifa_flags & IFF_LOOPBACK) ||
				    (!(entry->ifa_flags & IFF_LOOPBACK) && preference_of(entry) > preference_of(best));

		if (better && preference_of(entry) != UNUSABLE && is_among(entry, addresses))
			best = entry;
	}
	freeaddrinfo(addresses);
	return best;
}

static void describe(const struct ifaddrs *all, const struct ifaddrs *chosen, struct interface *interface)
{
	const size_t name_length = strcspn(chosen->ifa_name, ":"); /* eth0:1 is a label on eth0 */

	memset(interface, 0, sizeof(*interface));
	snprintf(interface->name, sizeof(interface->name), "%s", chosen->ifa_name);
	interface->is_loopback = chosen->ifa_flags & IFF_LOOPBACK;
	if (preference_of(chosen) != UNUSABLE)
		interface->address = address_copy(chosen->ifa_addr);
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		if (!entry->ifa_addr || entry->ifa_addr->sa_family != AF_PACKET ||
		    strncmp(entry->ifa_name, chosen->ifa_name, name_length) != 0 || entry->ifa_name[name_length])
			continue;

		const struct sockaddr_ll *link = (const struct sockaddr_ll *)entry->ifa_addr;

		interface->index = (unsigned int)link->sll_ifindex;
		interface->link_address_size = link->sll_halen <= MAX_LINK_ADDRESS ? link->sll_halen : 0;
		/* libc lets a long address run on past the end of the structure. */
		memcpy(interface->link_address, (const char *)link + offsetof(struct sockaddr_ll, sll_addr),
		       interface->link_address_size);
	}
}

DAT_RETURN interface_find(const char *parameters, struct interface *interface)
{
	char name[256] = "";
	struct ifaddrs *all;

	if (getifaddrs(&all) != 0)
		return out_of(DAT_RESOURCE_MEMORY);
	sscanf(parameters, "%255s", name);

	const struct ifaddrs *chosen = best_of_interface(all, name);

	if (!chosen)
		chosen = best_of_host(all, name);
	if (chosen)
		describe(all, chosen, interface);
	else
		log_message(LOG_DEVICE, "\"%s\" is no interface, address or name of this host", name);
	freeifaddrs(all);
	return chosen ? DAT_SUCCESS : failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);
}

uint32_t interface_speed(const struct interface *interface)
{
	struct ethtool_cmd link = { .cmd = ETHTOOL_GSET };
	struct ifreq request = { .ifr_data = (char *)&link };
	const int fd = interface->is_loopback ? -1 : socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return 0;
	memcpy(request.ifr_name, interface->name, sizeof(request.ifr_name));

	const bool is_answered = ioctl(fd, SIOCETHTOOL, &request) == 0;
	/* The header's own function overflows an int. */
	const uint32_t speed = (uint32_t)link.speed_hi << 16 | link.speed;

	close(fd);
	return is_answered && speed != (uint32_t)SPEED_UNKNOWN ? speed : 0;
}

bool interface_visit_ipv4(void (*visit)(const struct interface *interface, void *context), void *context)
{
	struct ifaddrs *all;

	if (getifaddrs(&all) != 0)
		return false;
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		struct interface interface;

		if (preference_of(entry) != IPV4)
			continue;
		describe(all, entry, &interface);
		visit(&interface, context);
	}
	freeifaddrs(all);
	return true;
}
