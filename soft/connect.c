/* The requester: dial the Unix socket or else TCP, send the request, take the answer, confirm it. */
#include <errno.h>
#include <stdlib.h>

#include "dapl/interface.h"
#include "dapl/log.h"
#include "dapl/util/parent_only.h"
#include "soft/connection.h"
#include "soft/neighbour.h"
#include "soft/shared.h"

/* Between tries at a listener on this host whose backlog is full. */
#define BUSY_PAUSE (10 * MILLISECOND)

static union address service_of(const struct soft_connection *connection)
{
	return service_address(connection->core.ends.remote_address, connection->core.ends.remote_qualifier);
}

/* -1, with errno set, unless a listener of our own user is there. */
static int dial_locally(const struct soft_connection *connection)
{
	const union address service = service_of(connection);
	struct sockaddr_un local;
	const socklen_t size = local_service_address(&local, &service);

	errno = ECONNREFUSED;

	const int fd = connection->cm->device->uses_shared_memory ? local_socket_open() : -1;

	if (fd < 0)
		return -1;

	/* With no name given, the kernel chooses one. */
	const bool connected = bind(fd, (const struct sockaddr *)&local, sizeof(local.sun_family)) == 0 &&
			       connect(fd, (const struct sockaddr *)&local, size) == 0;
	const int error = !connected && errno == EAGAIN ? EAGAIN : ECONNREFUSED;

	if (connected && neighbour_is_own_user(fd))
		return fd;
	parent_only_close_socket(fd);
	errno = error;
	return -1;
}

/* False if we lack a resource. If the listener has gone meanwhile, the socket will show it. */
static bool request_locally(struct soft_connection *connection, int fd)
{
	struct sockaddr_un own = { 0 };
	int ring_fd = -1;

	getsockname(fd, (struct sockaddr *)&own, &(socklen_t){ sizeof(own) - 1 });
	connection->core.ends.local_qualifier = local_port_qualifier(&own);
	connection->is_local = true;
	connection->stage = STAGE_AWAITING_ANSWER;
	if (!socket_watch(connection->cm->progress, &connection->socket, fd, EPOLLIN) ||
	    (!connection->core.datagrams && !ring_create(&connection->ring, &ring_fd)))
		return false;

	const bool sent = talk_send(connection, connection->request, ring_fd >= 0 ? MAX_PASSED_FDS : 0, ring_fd);
	const int error = sent ? 0 : errno;

	shared_close(&ring_fd);
	/* The kernel limits the descriptors that are on their way, and the listener is about to take some. */
	if (error == ETOOMANYREFS) {
		connection_hang_up(connection);
		connection->stage = STAGE_DIALING;
		progress_start_timer(connection->cm->progress, &connection->timer, BUSY_PAUSE);
	}
	return sent || error == ETOOMANYREFS || error == EPIPE || error == ECONNRESET;
}

static bool dial_tcp(struct soft_connection *connection)
{
	const union address service = service_of(connection);
	const int fd = tcp_socket_open(connection->cm->device, service.any.sa_family);

	if (fd < 0)
		return false;
	connection->is_local = false;
	connection->dial_error = connect(fd, &service.any, sizeof(service)) == 0 || errno == EINPROGRESS ? 0 : errno;
	return socket_watch(connection->cm->progress, &connection->socket, fd, EPOLLOUT);
}

/* False if we lack a resource. All else is reported later. */
static bool dial(struct soft_connection *connection)
{
	const int fd = dial_locally(connection);

	connection->stage = STAGE_DIALING;
	connection->dial_error = 0;
	if (fd >= 0)
		return request_locally(connection, fd);
	if (errno != EAGAIN && errno != ECONNREFUSED)
		return false;
	if (errno == ECONNREFUSED && connection->cm->device->uses_tcp)
		return dial_tcp(connection);
	connection->dial_error = errno == EAGAIN ? 0 : errno;
	progress_start_timer(connection->cm->progress, &connection->timer, errno == EAGAIN ? BUSY_PAUSE : 0);
	return true;
}

static void take_refusal(struct soft_connection *connection)
{
	const uint64_t pause = socket_redial_pause(++connection->refusals);

	connection_hang_up(connection);
	connection->stage = STAGE_DIALING;
	connection->dial_error = 0;
	if (pause)
		progress_start_timer(connection->cm->progress, &connection->timer, pause);
	else
		connection_report_end(&connection->core, END_REFUSED, NO_PRIVATE_DATA);
}

void connect_dial_again(struct soft_connection *connection)
{
	if (connection->dial_error)
		take_refusal(connection);
	else if (!dial(connection))
		connection_report_end(&connection->core, END_FAILED, NO_PRIVATE_DATA);
}

static int dial_outcome(const struct soft_connection *connection)
{
	int error = connection->dial_error;

	if (!error)
		getsockopt(connection->socket.fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	return error;
}

/* A listener opens its Unix socket first. So if it began between our two dials, that socket is there now. */
static bool switch_to_local(struct soft_connection *connection)
{
	const int fd = dial_locally(connection);

	if (fd < 0)
		return false;
	connection_hang_up(connection);
	if (!request_locally(connection, fd))
		connection_report_end(&connection->core, END_FAILED, NO_PRIVATE_DATA);
	return true;
}

void connect_on_dialed(struct soft_connection *connection)
{
	union address own = { 0 };
	int error = dial_outcome(connection);

	if (!error && switch_to_local(connection))
		return;
	if (!error && !talk_send(connection, connection->request, 0, -1))
		error = errno;
	if (!error) {
		getsockname(connection->socket.fd, &own.any, &(socklen_t){ sizeof(own) });
		connection->core.ends.local_qualifier = address_port(&own);
		connection->stage = STAGE_AWAITING_ANSWER;
		progress_change_watch(connection->cm->progress, &connection->socket, EPOLLIN);
	} else if (socket_was_refused(error)) {
		take_refusal(connection);
	} else if (error != EAGAIN || connection->dial_error) {
		log_message(LOG_CONNECTIONS, "connect: %s", strerror(error));
		connection_report_end(&connection->core, END_UNREACHABLE, NO_PRIVATE_DATA);
	}
}

static bool confirm(struct soft_connection *connection, const struct hello *accept)
{
	if (!connection_meet_peer(connection, accept))
		return false;
	if (connection->ring.memory)
		ring_introduce(&connection->ring, connection->qp);
	return talk_say(connection, HELLO_CONFIRM, NO_PRIVATE_DATA);
}

void connect_on_answer(struct soft_connection *connection)
{
	struct hello answer;
	uint8_t data[MAX_PRIVATE_DATA];
	const enum hearing hearing = talk_hear(connection, &answer);

	if (hearing == HEARD_TOO_LITTLE)
		return;
	if (hearing == HEARD_HELLO) /* the core frees the connection before it has finished with the data */
		answer.data = (struct private_data){ data, private_data_keep(data, answer.data) };
	/* With nobody on a port of this host, TCP may connect a socket to itself. */
	if (hearing == HEARD_HELLO && answer.type == HELLO_REQUEST)
		take_refusal(connection);
	else if (hearing == HEARD_CLOSE || (hearing == HEARD_HELLO && answer.type == HELLO_REFUSE))
		connection_report_end(&connection->core, END_REFUSED, NO_PRIVATE_DATA);
	else if (hearing == HEARD_HELLO && answer.type == HELLO_REJECT)
		connection_report_end(&connection->core, END_REJECTED, answer.data);
	else if (hearing == HEARD_HELLO && answer.type == HELLO_ACCEPT && confirm(connection, &answer))
		connection_establish(connection, answer.data);
	else
		connection_report_end(&connection->core, END_FAILED, NO_PRIVATE_DATA);
}

DAT_RETURN cm_connect(struct cm *cm, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
		      const struct connection_terms *terms, struct connection **connection)
{
	const union address peer = address_copy(address);

	if (peer.any.sa_family != AF_INET && peer.any.sa_family != AF_INET6)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);

	struct soft_connection *made = connection_new(cm, STAGE_DIALING);

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);

	union address *remote = &made->core.ends.remote_address;

	made->qp = terms->qp;
	made->features = SMALL_WINDOW_TO_ACCEPTOR | (terms->qp->pool ? SMALL_WINDOW_TO_REQUESTER : 0);
	made->core.datagrams = terms->qp->path == PATH_DATAGRAMS;
	made->core.ends.remote_qualifier = qualifier;
	*remote = address_with_port(peer, 0);
	if (remote->any.sa_family == AF_INET6 && cm->device->address.v6.sin6_scope_id)
		remote->v6.sin6_scope_id = cm->device->address.v6.sin6_scope_id;

	const struct hello request = connection_hello(made, HELLO_REQUEST, terms->data);

	hello_encode(&request, made->request);
	if (!dial(made)) {
		const DAT_RETURN ret = socket_failure("connecting");

		connection_free(made);
		return ret;
	}
	*connection = &made->core;
	return DAT_SUCCESS;
}
