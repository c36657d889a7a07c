/* The network interface and IP address that a dat.conf parameter names. */
#pragma once

#include <net/if.h>

#include "dapl/net/address.h"

enum {
	MAX_LINK_ADDRESS = 20
}; /* IPoIB's */

struct interface {
	unsigned int index;
	char name[IF_NAMESIZE]; /* or its label */
	bool is_loopback;
	bool is_up;
	union address address;	/* with port 0; of family AF_UNSPEC if the interface has none */
	struct in_addr netmask; /* of an IPv4 address */
	uint8_t link_address[MAX_LINK_ADDRESS];
	size_t link_address_size;
};

/*
 * The first word of the parameters is an interface's name, one of its addresses, or a host name that has one.
 * Where there is a choice IPv4 comes first, since many programs copy only 16 bytes, and link-local IPv6 last.
 */
DAT_RETURN interface_find(const char *parameters, struct interface *interface);
/* Whether interface_find could take the parameters for a host name, which may be slow. */
bool interface_may_ask_name_server(const char *parameters);

/* In Mb/s, or 0 if its driver does not say. */
uint32_t interface_speed(const struct interface *interface);

/* Calls `visit` for each IPv4 address of this host, in the kernel's order. False if they cannot be read. */
bool interface_visit_ipv4(void (*visit)(const struct interface *interface, void *context), void *context);

/* A socket of whichever family the sandbox allows, for an ioctl on an interface. -1 on failure. */
int interface_ioctl_socket(void);
