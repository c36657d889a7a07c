#include "dapl/net/tcp_listener.h"

#include <errno.h>
#include <netinet/in.h>

#include "dapl/net/socket.h"
#include "dapl/util/cause.h"
#include "dapl/util/clock.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/status.h"

/* Beyond this many pending connections, the oldest is dropped. */
enum {
	MOST_PENDING = 4096
};
/* With no descriptor to spare, the socket stays readable. Clients wait in its backlog meanwhile. */
#define SHORTAGE_PAUSE (100 * MILLISECOND)

/* A real client has sent its request by this time. One that is silent for longer may be dropped to make room. */
#define TIME_TO_SPEAK SECOND

static struct pending_conn *oldest_pending(const struct tcp_listener *tcp_listener)
{
	return list_first(&tcp_listener->pending_conns, struct pending_conn, link);
}

static bool has_silent_client(const struct tcp_listener *tcp_listener)
{
	return tcp_listener->pending_count &&
	       clock_now() + tcp_listener->timeout - oldest_pending(tcp_listener)->timeout.deadline > TIME_TO_SPEAK;
}

static void on_timeout(struct timer *timeout)
{
	struct pending_conn *pending = container_of(timeout, struct pending_conn, timeout);

	pending->tcp_listener->drop(pending);
}

void tcp_listener_admit(struct tcp_listener *tcp_listener, struct pending_conn *pending)
{
	if (tcp_listener->pending_count == MOST_PENDING)
		tcp_listener->drop(oldest_pending(tcp_listener));
	pending->tcp_listener = tcp_listener;
	pending->timeout.expired = on_timeout;
	list_append(&tcp_listener->pending_conns, &pending->link);
	tcp_listener->pending_count++;
	event_loop_start_timer(tcp_listener->loop, &pending->timeout, tcp_listener->timeout);
}

void pending_conn_forget(struct pending_conn *pending)
{
	if (!pending->tcp_listener)
		return;
	event_loop_cancel_timer(pending->tcp_listener->loop, &pending->timeout);
	list_remove(&pending->link);
	pending->tcp_listener->pending_count--;
	pending->tcp_listener = NULL;
}

static void on_client(struct watch *socket)
{
	struct tcp_listener *tcp_listener = container_of(socket, struct tcp_listener, socket);
	const int fd = close_on_fork_accept(socket->fd);

	if (fd >= 0) {
		tcp_listener->on_accept(tcp_listener, fd);
	} else if ((errno == EMFILE || errno == ENFILE) && has_silent_client(tcp_listener)) {
		tcp_listener->drop(oldest_pending(tcp_listener));
	} else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
		explain_failure("accept a connection");
		event_loop_change_watch(tcp_listener->loop, socket, 0);
		event_loop_start_timer(tcp_listener->loop, &tcp_listener->pause, SHORTAGE_PAUSE);
	}
}

static void on_pause_over(struct timer *pause)
{
	struct tcp_listener *tcp_listener = container_of(pause, struct tcp_listener, pause);

	event_loop_change_watch(tcp_listener->loop, &tcp_listener->socket, EPOLLIN);
}

static bool start_listening(struct tcp_listener *tcp_listener, int fd, const struct sockaddr *address,
			    socklen_t address_size)
{
	if (bind(fd, address, address_size) == 0 && listen(fd, SOMAXCONN) == 0)
		return socket_watch(tcp_listener->loop, &tcp_listener->socket, fd, EPOLLIN);

	const int error = errno;

	close_on_fork_close_socket(fd);
	errno = error;
	return false;
}

bool tcp_listener_open(struct tcp_listener *tcp_listener, int fd, const struct sockaddr *address,
		       socklen_t address_size)
{
	tcp_listener->socket = (struct watch){ .fd = -1, .ready = on_client };
	tcp_listener->pause.expired = on_pause_over;
	list_init(&tcp_listener->pending_conns);
	return fd >= 0 && start_listening(tcp_listener, fd, address, address_size);
}

DAT_RETURN listen_failure(uint16_t port)
{
	/* A privileged port counts as taken, so that a program goes on to the next. */
	const bool is_privileged = errno == EACCES && port < IPPORT_RESERVED;

	if (errno == EADDRINUSE || is_privileged) {
		if (is_privileged)
			explain_privileged_port(port);
		return failure(DAT_CONN_QUAL_IN_USE, DAT_NO_SUBTYPE);
	}
	explain_failure("listen");
	return errno == EADDRNOTAVAIL ? failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE)
				      : out_of(DAT_RESOURCE_MEMORY);
}

void tcp_listener_close(struct tcp_listener *tcp_listener)
{
	if (!tcp_listener->socket.ready)
		return;
	while (tcp_listener->pending_count)
		tcp_listener->drop(oldest_pending(tcp_listener));
	event_loop_cancel_timer(tcp_listener->loop, &tcp_listener->pause);
	socket_close(tcp_listener->loop, &tcp_listener->socket);
}
