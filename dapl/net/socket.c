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
		/* Requesters set it too, or their time-wait would keep a listener from the port. */
		{ SOL_SOCKET, SO_REUSEADDR, 1 },
		/* A peer that has been cut off is noticed within two minutes. */
		{ IPPROTO_TCP, TCP_KEEPIDLE, 60 },
		{ IPPROTO_TCP, TCP_KEEPINTVL, 6 },
		{ SOL_SOCKET, SO_KEEPALIVE, 1 },
		/* The same while a message is unacknowledged, when TCP sends no keep-alive. */
		{ IPPROTO_TCP, TCP_USER_TIMEOUT, 110 * 1000 },
	};
	const int fd = close_on_fork_socket(family, SOCK_STREAM);

	for (size_t i = 0; fd >= 0 && i < ARRAY_SIZE(options); i++)
		setsockopt(fd, options[i].level, options[i].name, &options[i].value, sizeof(options[i].value));
	return fd;
}

bool socket_watch(struct event_loop *loop, struct watch *socket, int fd, uint32_t epoll_events)
{
	socket->fd = fd;
	if (event_loop_watch(loop, socket, epoll_events))
		return true;
	socket_close(loop, socket);
	return false;
}

void socket_close(struct event_loop *loop, struct watch *socket)
{
	if (socket->fd < 0)
		return;

	const int error = errno;

	event_loop_unwatch(loop, socket);
	close_on_fork_close_socket(socket->fd);
	socket->fd = -1;
	errno = error;
}
