#include "dapl/net/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "dapl/util/close_on_fork.h"

int socket_open_tcp(sa_family_t family)
{
	static const struct {
		int level;
		int name;
		int value;
	} options[] = {
		/* On requesters too, or their time-wait would keep a listener from the port. */
		{ SOL_SOCKET, SO_REUSEADDR, 1 },
		/* A peer that has been cut off is noticed within two minutes. */
		{ IPPROTO_TCP, TCP_KEEPIDLE, 60 },
		{ IPPROTO_TCP, TCP_KEEPINTVL, 6 },
		{ SOL_SOCKET, SO_KEEPALIVE, 1 },
		/* The same where a message is unacknowledged, which keeps those probes from being sent. */
		{ IPPROTO_TCP, TCP_USER_TIMEOUT, 110 * 1000 },
	};
	const int fd = parent_only_socket(family, SOCK_STREAM);

	for (size_t i = 0; fd >= 0 && i < ARRAY_SIZE(options); i++)
		setsockopt(fd, options[i].level, options[i].name, &options[i].value, sizeof(options[i].value));
	return fd;
}

bool socket_watch(struct progress *progress, struct watch *socket, int fd, uint32_t epoll_events)
{
	socket->fd = fd;
	if (progress_watch(progress, socket, epoll_events))
		return true;
	socket_close(progress, socket);
	return false;
}

void socket_close(struct progress *progress, struct watch *socket)
{
	if (socket->fd < 0)
		return;

	const int error = errno;

	progress_unwatch(progress, socket);
	parent_only_close_socket(socket->fd);
	socket->fd = -1;
	errno = error;
}
