/* scm's TCP sockets. */
#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "dapl/util/parent_only.h"
#include "openib_scm/scm.h"

struct sockaddr_in scm_service_address(struct in_addr host, DAT_CONN_QUAL qualifier)
{
	/* DAPL 2.1.10's mapping, which the wire fixes. */
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons((uint16_t)(qualifier + 1000)),
				     .sin_addr = host };
}

/* There is no TCP_NODELAY: each end waits for the other between its messages, so none is ever held back. */
int scm_socket_open(void)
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
	};
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	for (size_t i = 0; fd >= 0 && i < ARRAY_SIZE(options); i++)
		setsockopt(fd, options[i].level, options[i].name, &options[i].value, sizeof(options[i].value));
	return fd;
}

bool scm_socket_watch(struct cm *cm, struct watch *socket, int fd, uint32_t epoll_events)
{
	socket->fd = fd;
	parent_only_add(fd);
	if (progress_watch(cm->progress, socket, epoll_events))
		return true;
	scm_socket_close(cm, socket);
	errno = ENOMEM;
	return false;
}

void scm_socket_close(struct cm *cm, struct watch *socket)
{
	if (socket->fd < 0)
		return;
	progress_unwatch(cm->progress, socket);
	parent_only_remove(socket->fd);
	close(socket->fd);
	socket->fd = -1;
}

DAT_RETURN scm_failure(const char *call)
{
	log_message(LOG_CONNECTIONS, "%s: %m", call);
	if (errno == EADDRNOTAVAIL)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
	return out_of(DAT_RESOURCE_MEMORY);
}
