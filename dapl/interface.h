/* The network interface and IP address that a dat.conf parameter names. */
#pragma once

#include <net/if.h>

#include "dapl/adapter_info.h"

enum {
	MAX_LINK_ADDRESS = 20
}; /* IPoIB's */

struct interface {
	unsigned int index;
	char name[IF_NAMESIZE]; /* or its label */
	bool is_loopback;
	union address address; /* with port 0; of family AF_UNSPEC if the interface has none */
	uint8_t link_address[MAX_LINK_ADDRESS];
	size_t link_address_size;
};

/*
 * The first word of the parameters is an interface's name, one of its addresses, or a host name that has one.
 * Where there is a choice IPv4 comes first, since many programs copy only 16 bytes, and link-local IPv6 last.
 */
DAT_RETURN interface_find(const char *parameters, struct interface *interface);

/* In Mb/s, or 0 if its driver does not say. */
uint32_t interface_speed(const struct interface *interface);

/* Calls `visit` for each IPv4 address of this host, in the kernel's order. False if they cannot be read. */
bool interface_visit_ipv4(void (*visit)(const struct interface *interface, void *context), void *context);

enum {
	ADDRESS_TEXT_SIZE = INET6_ADDRSTRLEN
};

/* An IPv4 or IPv6 address without its port. Returns the text. */
const char *address_text(const union address *address, char text[ADDRESS_TEXT_SIZE]);
uint16_t address_port(const union address *address);
/* The address with that port. */
union address address_with_port(union address address, uint16_t port);
/* DAPL 2.1.10's port for a qualifier above 65,535, which cma's wire fixes. */
uint16_t port_for_large_qualifier(DAT_CONN_QUAL qualifier);

/* Copies as much of an IPv4 or IPv6 address as its family has, and zeroes the rest. No family means IPv4. */
union address address_copy(const struct sockaddr *address);
