/* IPv4 and IPv6 socket addresses. */
#pragma once

#include "dapl/provider/adapter_info.h"

enum {
	ADDRESS_TEXT_SIZE = INET6_ADDRSTRLEN
};

/* Copies as much of an IPv4 or IPv6 address as its family has, and zeroes the rest. No family means IPv4. */
union address address_copy(const struct sockaddr *address);
/* 127.0.0.1 */
union address address_of_localhost(void);
/* The address without its port. Returns the text. */
const char *address_text(const union address *address, char text[ADDRESS_TEXT_SIZE]);
/* Ports and IPv6 scopes are not compared. */
bool address_is_same_host(const union address *one, const union address *other);

uint16_t address_port(const union address *address);
/* The address with that port. */
union address address_with_port(union address address, uint16_t port);
/* DAPL 2.1.10's port for a qualifier above 65,535, which cma's wire fixes. */
uint16_t port_for_large_qualifier(DAT_CONN_QUAL qualifier);
