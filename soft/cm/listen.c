/* The acceptor: listen on a port and on its Unix socket, take a request, answer it, await the confirmation. */
#include <errno.h>
#include <stdlib.h>

#include "dapl/net/address.h"
#include "dapl/util/cause.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/log.h"
#include "soft/cm/connection.h"
#include "soft/shm/peer.h"

struct listening_socket {
	struct tcp_listener tcp_listener;
	struct listener *listener;
};

struct listener {
	struct cm *cm;
	struct service_point *point;
	struct listening_socket local;
	/* Open even where TCP is not to be used, since the port stands for the qualifier. */
	struct listening_socket tcp;
};

static struct listener *listener_of(const struct tcp_listener *tcp_listener)
{
	return container_of(tcp_listener, struct listening_socket, tcp_listener)->listener;
}

static DAT_PORT_QUAL port_of_peer(const struct soft_connection *connection)
{
	union {
		union address tcp;
		struct sockaddr_un local;
	} peer = { .local = { 0 } };

	getpeername(connection->socket.fd, &peer.tcp.any, &(socklen_t){ sizeof(peer.local) - 1 });
	return connection->is_local ? local_port_qualifier(&peer.local) : address_port(&peer.tcp);
}

void listen_on_request(struct soft_connection *connection)
{
	struct service_point *point = listener_of(connection->pending.tcp_listener)->point;
	struct cm_msg request;
	const enum cm_msg_result result = cm_msg_recv(connection, &request);

	if (result == CM_MSG_INCOMPLETE)
		return;
	if (result != CM_MSG_COMPLETE || request.type != CM_MSG_REQUEST || !list_is_empty(&connection->passing_link)) {
		log_message(LOG_CONNECTIONS, "dropped a client that sent no request");
		connection_free(connection);
		return;
	}
	pending_conn_forget(&connection->pending);
	connection->stage = STAGE_UNANSWERED;
	connection->core.ends.remote_qualifier = port_of_peer(connection);
	if (!(connection->is_local || connection->cm->device->uses_tcp) ||
	    !connection_note_peer(connection, &request)) {
		cm_release(&connection->core);
	} else if (connection->is_local && !passing_take(connection)) {
		listen_on_no_passing(connection);
	} else {
		connection_log(connection, "request received");
		service_point_report_request(point, &connection->core, request.data);
	}
}

void listen_on_no_passing(struct soft_connection *connection)
{
	if (connection->core.ends.fallback.obstacle)
		connection->cm->last_fallback = connection->core.ends.fallback;
	cm_msg_send(connection, CM_MSG_USE_TCP, NO_PRIVATE_DATA);
	connection_free(connection);
}

static void on_accept(struct tcp_listener *tcp_listener, int fd)
{
	struct listener *listener = listener_of(tcp_listener);
	struct soft_connection *connection = connection_new(listener->cm, STAGE_AWAITING_REQUEST);

	if (!connection) {
		close_on_fork_close_socket(fd);
		return;
	}
	connection->is_local = tcp_listener == &listener->local.tcp_listener;
	if (!socket_watch(listener->cm->loop, &connection->socket, fd, EPOLLIN)) {
		connection_free(connection);
		return;
	}
	tcp_listener_admit(tcp_listener, &connection->pending);
	if (!connection->is_local) {
		listen_on_request(connection); /* the request has usually arrived already */
	} else if (shm_peer_is_own_user(fd)) {
		passing_send(connection);
	} else {
		listener->cm->last_fallback =
			explain_no_shared_memory(listener->cm->device->uses_tcp, OTHER_USER_OBSTACLE, 0);
		listen_on_no_passing(connection);
	}
}

static void drop(struct pending_conn *pending)
{
	connection_free(container_of(pending, struct soft_connection, pending));
}

static bool open_listening_socket(struct listener *listener, struct listening_socket *listening_socket, int fd,
				  const struct sockaddr *address, socklen_t size)
{
	const struct cm *cm = listener->cm;

	*listening_socket = (struct listening_socket){
		.tcp_listener = { .loop = cm->loop,
				  .timeout = cm->device->timeout,
				  .on_accept = on_accept,
				  .drop = drop },
		.listener = listener,
	};
	return tcp_listener_open(&listening_socket->tcp_listener, fd, address, size);
}

/* Fails if the name is taken. After any other failure, TCP alone will do. */
static DAT_RETURN listen_locally(struct listener *listener, const union address *service)
{
	const struct device *device = listener->cm->device;
	struct sockaddr_un name;
	const socklen_t size = local_service_address(&name, service);

	if (open_listening_socket(listener, &listener->local, local_socket_open(), (const struct sockaddr *)&name,
				  size))
		return DAT_SUCCESS;
	if (errno == EADDRINUSE || errno == EMFILE || !device->uses_tcp)
		return listen_failure(address_port(service));
	listener->cm->last_fallback = explain_no_shared_memory(device->uses_tcp, "no Unix socket can listen", errno);
	return DAT_SUCCESS;
}

static DAT_RETURN listen_on_tcp(struct listener *listener, const union address *service)
{
	const struct device *device = listener->cm->device;
	const int fd = socket_open_tcp(service->any.sa_family);

	if (fd >= 0)
		tcp_prepare(device, fd);
	if (open_listening_socket(listener, &listener->tcp, fd, &service->any, sizeof(*service)))
		return DAT_SUCCESS;
	/* A sandbox may have no IP sockets, or its loopback interface down. */
	if (device->is_loopback && device->uses_shared_memory && (errno == EAFNOSUPPORT || errno == EADDRNOTAVAIL))
		return DAT_SUCCESS;
	if (errno == EADDRINUSE && device->uses_shared_memory && !service_point_takes_any_qualifier(listener->point))
		log_once(LOG_WARNINGS,
			 "soft: a qualifier is also a TCP port, and a socket that is no service point holds port %u "
			 "(choose another qualifier)",
			 address_port(service));
	return listen_failure(address_port(service));
}

DAT_RETURN cm_listen(struct cm *cm, struct service_point *point, DAT_CONN_QUAL qualifier, struct listener **listener)
{
	const union address service = service_address(cm->device->address, qualifier);
	struct listener *made = malloc(sizeof(*made));

	if (!made)
		return out_of_memory();
	*made = (struct listener){ .cm = cm, .point = point };

	DAT_RETURN ret = cm->device->uses_shared_memory ? listen_locally(made, &service) : DAT_SUCCESS;

	if (ret == DAT_SUCCESS)
		ret = listen_on_tcp(made, &service);
	if (ret != DAT_SUCCESS) {
		cm_stop_listening(made);
		return ret;
	}
	log_message(LOG_CONNECTIONS, "soft: listening on port %u", address_port(&service));
	*listener = made;
	return DAT_SUCCESS;
}

void cm_stop_listening(struct listener *listener)
{
	tcp_listener_close(&listener->tcp.tcp_listener);
	tcp_listener_close(&listener->local.tcp_listener);
	free(listener);
}

/* There is no time limit: the requester may be stopped, and the socket shows if it is gone. */
bool cm_accept(struct connection *request, const struct conn_param *conn_param)
{
	struct soft_connection *connection = container_of(request, struct soft_connection, core);
	struct epoll_event confirmation = { .events = EPOLLIN, .data.ptr = connection };

	connection->qp = conn_param->qp;
	connection->features &=
		SMALL_WINDOW_TO_REQUESTER | (conn_param->qp->transport_srq ? SMALL_WINDOW_TO_ACCEPTOR : 0);
	connection->stage = STAGE_AWAITING_CONFIRMATION;
	connection_log(connection, "accepted");
	if (connection->ring.memory)
		ring_put_qp_info(&connection->ring, conn_param->qp->number, conn_param->qp->scope);
	return epoll_ctl(connection->cm->unconfirmed, EPOLL_CTL_ADD, connection->socket.fd, &confirmation) == 0 &&
	       cm_msg_send(connection, CM_MSG_ACCEPT, conn_param->data);
}

void cm_reject(struct connection *request, struct private_data data)
{
	struct soft_connection *connection = container_of(request, struct soft_connection, core);

	connection_log(connection, "rejected");
	cm_msg_send(connection, CM_MSG_REJECT, data);
	connection_free(connection);
}

/* Before the answer, anything at all means that the requester has given up. */
void listen_on_confirmation(struct soft_connection *connection)
{
	struct cm_msg confirmation;
	const enum cm_msg_result result = cm_msg_recv(connection, &confirmation);

	if (result == CM_MSG_COMPLETE && confirmation.type == CM_MSG_CONFIRM &&
	    connection->stage == STAGE_AWAITING_CONFIRMATION)
		connection_establish(connection, NO_PRIVATE_DATA);
	else if (result != CM_MSG_INCOMPLETE)
		connection_report_end(&connection->core, END_FAILED, NO_PRIVATE_DATA);
}

void listen_catch_up(struct cm *cm)
{
	struct epoll_event ready;

	while (epoll_wait(cm->unconfirmed, &ready, 1, 0) == 1)
		listen_on_confirmation(ready.data.ptr);
}
