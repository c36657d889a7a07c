#include "dapl/net/address.h"

#include <arpa/inet.h>
#include <string.h>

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

union address address_of_localhost(void)
{
	const struct sockaddr_in localhost = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

	return address_copy((const struct sockaddr *)&localhost);
}

bool address_is_same_host(const union address *one, const union address *other)
{
	if (one->any.sa_family != other->any.sa_family)
		return false;
	if (one->any.sa_family == AF_INET6)
		return IN6_ARE_ADDR_EQUAL(&one->v6.sin6_addr, &other->v6.sin6_addr);
	return one->v4.sin_addr.s_addr == other->v4.sin_addr.s_addr;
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
