#include "dapl/name/socket.h"

#include <errno.h>

#include "dapl/net/address.h"
#include "dapl/util/cause.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/status.h"

static bool is_unicast(const union address *host)
{
	if (host->any.sa_family == AF_INET6)
		return !IN6_IS_ADDR_MULTICAST(&host->v6.sin6_addr);
	return !IN_MULTICAST(ntohl(host->v4.sin_addr.s_addr)) && host->v4.sin_addr.s_addr != INADDR_BROADCAST;
}

DAT_RETURN name_host_from(const DAT_SOCK_ADDR *given, union address *host)
{
	if (given->sa_family != AF_INET && given->sa_family != AF_INET6)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
	*host = address_copy(given);
	/* An IPv4 address has one spelling, so that its names have one owner. */
	if (given->sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&host->v6.sin6_addr))
		*host = (union address){ .v4 = { AF_INET, .sin_addr.s_addr = host->v6.sin6_addr.s6_addr32[3] } };
	return is_unicast(host) ? DAT_SUCCESS : failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
}

DAT_RETURN name_socket_open(const union address *host, int *fd)
{
	*fd = close_on_fork_socket(host->any.sa_family, SOCK_DGRAM);
	if (*fd >= 0)
		return DAT_SUCCESS;
	if (errno == EAFNOSUPPORT)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
	explain_failure("make a socket for a name");
	return out_of(DAT_RESOURCE_MEMORY);
}

void name_socket_send(int fd, const struct name_message *message, const union address *to)
{
	uint8_t bytes[NAME_MESSAGE_SIZE];

	name_message_encode(message, bytes);
	sendto(fd, bytes, sizeof(bytes), MSG_NOSIGNAL, &to->any, sizeof(*to));
}

enum name_arrival name_socket_receive(int fd, struct name_message *message, union address *from)
{
	uint8_t bytes[NAME_MESSAGE_SIZE + 1]; /* so that a longer one shows */
	const ssize_t size = recvfrom(fd, bytes, sizeof(bytes), 0, &from->any, &(socklen_t){ sizeof(*from) });

	if (size < 0)
		return NAME_ARRIVAL_NONE;
	return name_message_decode(message, bytes, (size_t)size) ? NAME_ARRIVAL_MESSAGE : NAME_ARRIVAL_MALFORMED;
}
