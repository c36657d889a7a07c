#include "dapl/net/interface.h"

#include <fnmatch.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "dapl/net/interface_list.h"
#include "dapl/util/compiler.h"
#include "dapl/util/log.h"
#include "dapl/util/status.h"

enum preference {
	UNUSABLE,
	LINK_LOCAL,
	IPV6,
	IPV4
};

static enum preference preference_of(const struct interface *item)
{
	if (item->address.any.sa_family == AF_INET6)
		return IN6_IS_ADDR_LINKLOCAL(&item->address.v6.sin6_addr) ? LINK_LOCAL : IPV6;
	return item->address.any.sa_family == AF_INET ? IPV4 : UNUSABLE;
}

static const struct interface *best_of_interface(const struct interface_list *all, const char *name)
{
	const struct interface *best = NULL;

	for_each_interface(item, all)
		if (strcmp(item->name, name) == 0 && (!best || preference_of(item) > preference_of(best)))
			best = item;
	return best;
}

static bool is_among(const union address *local, const struct addrinfo *wanted)
{
	for (; wanted; wanted = wanted->ai_next) {
		const union address other = address_copy(wanted->ai_addr);

		if (address_is_same_host(local, &other) &&
		    (!other.v6.sin6_scope_id || other.v6.sin6_scope_id == local->v6.sin6_scope_id))
			return true;
	}
	return false;
}

#define UNIT "+([0-9])"
#define VLAN_OR_PARTITION "*([._]+([[:xdigit:]]))"
#define SYSTEMD_PREFIX "@(en|ib|sl|wl|ww)"

/*
 * A dat.conf that many machines share names interfaces that some lack. Asking a name server about each can take
 * seconds.
 */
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

static const struct interface *best_of_host(const struct interface_list *all, const char *name)
{
	const struct addrinfo hints = {
		.ai_flags = looks_like_interface(name) ? AI_NUMERICHOST : 0,
		.ai_socktype = SOCK_STREAM,
	};
	const struct interface *best = NULL;
	struct addrinfo *addresses;

	if (getaddrinfo(name, NULL, &hints, &addresses) != 0)
		return NULL;
	for_each_interface(item, all) {
		/* A machine's own name often has a loopback address beside the real one. */
		const bool better =
			!best || best->is_loopback || (!item->is_loopback && preference_of(item) > preference_of(best));

		if (better && is_among(&item->address, addresses))
			best = item;
	}
	freeaddrinfo(addresses);
	return best;
}

struct word {
	char text[256];
};

static struct word first_word(const char *parameters)
{
	struct word word = { "" };

	sscanf(parameters, "%255s", word.text);
	return word;
}

bool interface_may_ask_name_server(const char *parameters)
{
	return !looks_like_interface(first_word(parameters).text);
}

DAT_RETURN interface_find(const char *parameters, struct interface *interface)
{
	const struct word word = first_word(parameters);
	const char *name = word.text;
	struct interface_list all;

	if (!interface_list_read(&all))
		return out_of(DAT_RESOURCE_MEMORY);

	const struct interface *chosen = best_of_interface(&all, name);

	if (!chosen)
		chosen = best_of_host(&all, name);
	if (chosen)
		*interface = *chosen;
	else
		log_message(LOG_DEVICE, "\"%s\" is no interface, address or name of this host", name);
	free(all.items);
	return chosen ? DAT_SUCCESS : failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);
}

int interface_ioctl_socket(void)
{
	const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	return fd >= 0 ? fd : socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
}

uint32_t interface_speed(const struct interface *interface)
{
	struct ethtool_cmd link = { .cmd = ETHTOOL_GSET };
	struct ifreq request = { .ifr_data = (char *)&link };
	const int fd = interface->is_loopback ? -1 : interface_ioctl_socket();

	if (fd < 0)
		return 0;
	memcpy(request.ifr_name, interface->name, sizeof(request.ifr_name));

	const bool is_answered = ioctl(fd, SIOCETHTOOL, &request) == 0;
	/* ethtool_cmd_speed would overflow an int. */
	const uint32_t speed = (uint32_t)link.speed_hi << 16 | link.speed;

	close(fd);
	return is_answered && speed != (uint32_t)SPEED_UNKNOWN ? speed : 0;
}

bool interface_visit_ipv4(void (*visit)(const struct interface *interface, void *context), void *context)
{
	struct interface_list all;

	if (!interface_list_read(&all))
		return false;
	for_each_interface(item, &all)
		if (preference_of(item) == IPV4)
			visit(item, context);
	free(all.items);
	return true;
}
