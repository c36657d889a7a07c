#include "dapl/net/tcp_connector.h"

#include <errno.h>
#include <string.h>

#include "dapl/net/address.h"
#include "dapl/net/socket.h"
#include "dapl/util/cause.h"
#include "dapl/util/clock.h"
#include "dapl/util/log.h"

enum {
	MOST_TRIES = 5
};

uint64_t pause_after_refusals(uint32_t refusals)
{
	return refusals < MOST_TRIES ? (3 * MILLISECOND) << refusals : 0;
}

/* Leaves the error for the event loop to handle, so that no caller is called back. */
static void fail_try(struct tcp_connector *connector, int error)
{
	socket_close(connector->loop, &connector->socket);
	connector->error = error;
	event_loop_start_timer(connector->loop, &connector->timer, 0);
}

/* False while TCP is still connecting. */
static bool finish_try(struct tcp_connector *connector)
{
	const int fd = connector->socket.fd;
	union address own = { 0 }, peer = { 0 };
	int error = 0;

	if (getpeername(fd, &peer.any, &(socklen_t){ sizeof(peer) }) != 0) {
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
		if (error)
			fail_try(connector, error);
		return error != 0;
	}
	getsockname(fd, &own.any, &(socklen_t){ sizeof(own) });
	/* With nobody on a port of this host, TCP may connect a socket to itself. */
	if (address_is_same_host(&own, &peer) && address_port(&own) == address_port(&peer)) {
		fail_try(connector, ECONNREFUSED);
		return true;
	}
	event_loop_unwatch(connector->loop, &connector->socket);
	connector->socket.fd = -1;
	if (!connector->on_connected(connector, fd, address_port(&own)))
		fail_try(connector, errno);
	return true;
}

static void on_socket(struct watch *socket)
{
	finish_try(container_of(socket, struct tcp_connector, socket));
}

/* Routing rules choose among several interfaces by the source address. The port is left for connect to choose. */
static bool bind_source(int fd, const union address *source)
{
	setsockopt(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &(int){ 1 }, sizeof(int));
	return bind(fd, &source->any, sizeof(*source)) == 0;
}

static bool begin_try(struct tcp_connector *connector)
{
	const union address *service = &connector->service;
	const int fd = socket_open_tcp(service->any.sa_family);

	connector->error = 0;
	connector->socket.fd = fd;
	if (fd < 0 && errno != EAFNOSUPPORT) {
		explain_failure("make a socket");
		return false;
	}
	if (fd < 0 ||
	    (connector->source.any.sa_family == service->any.sa_family && !bind_source(fd, &connector->source)) ||
	    (connect(fd, &service->any, sizeof(*service)) != 0 && errno != EINPROGRESS)) {
		fail_try(connector, errno);
		return true;
	}
	/* On one host TCP has connected by now, and going on at once saves a turn of the progress thread. */
	return finish_try(connector) || socket_watch(connector->loop, &connector->socket, fd, EPOLLOUT);
}

/* How long to wait for the next try, or NEVER. The alternative address is tried right after the service's own. */
static uint64_t plan_next_try(struct tcp_connector *connector, bool was_refused)
{
	const union address tried = connector->service;
	const bool has_alternative = connector->alternative.any.sa_family != AF_UNSPEC;

	connector->refusals++;
	if (has_alternative) {
		connector->service = connector->alternative;
		connector->alternative = tried;
		if (connector->refusals % 2)
			return 0;
	}

	const uint64_t pause = pause_after_refusals(connector->refusals / (1 + has_alternative));

	return was_refused && pause ? pause : NEVER;
}

static void on_failed_try(struct tcp_connector *connector, int error)
{
	/* A listener that closes resets the connections in its backlog. */
	const bool was_refused = error == ECONNREFUSED || error == ECONNRESET || error == EPIPE;
	const uint64_t pause = plan_next_try(connector, was_refused);

	log_message(LOG_CONNECTIONS, "connect: %s", strerror(error));
	connector->error = 0;
	if (pause != NEVER) {
		event_loop_start_timer(connector->loop, &connector->timer, pause);
		return;
	}
	errno = error;
	if (error == EADDRNOTAVAIL || error == EAFNOSUPPORT || error == EPERM || error == EACCES)
		explain_failure("connect on TCP");
	connector->on_failure(connector, was_refused ? END_REFUSED : END_UNREACHABLE);
}

static void on_timer(struct timer *timer)
{
	struct tcp_connector *connector = container_of(timer, struct tcp_connector, timer);

	if (connector->error)
		on_failed_try(connector, connector->error);
	else if (!begin_try(connector))
		connector->on_failure(connector, END_FAILED);
}

bool tcp_connector_start(struct tcp_connector *connector)
{
	connector->socket.ready = on_socket;
	connector->timer.expired = on_timer;
	return begin_try(connector);
}

void tcp_connector_stop(struct tcp_connector *connector)
{
	if (!connector->socket.ready)
		return;
	event_loop_cancel_timer(connector->loop, &connector->timer);
	socket_close(connector->loop, &connector->socket);
}
