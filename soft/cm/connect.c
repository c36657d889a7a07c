/* The requester: connect to the Unix socket or else on TCP, send the request, take the answer, confirm it. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "dapl/net/address.h"
#include "dapl/util/cause.h"
#include "dapl/util/close_on_fork.h"
#include "soft/cm/connection.h"
#include "soft/shm/peer.h"

/* Between tries at a listener on this host whose backlog is full. */
#define BUSY_PAUSE (10 * MILLISECOND)

enum local_result {
	LOCAL_CONNECTED,
	LOCAL_BUSY,
	LOCAL_ABSENT,
};

/* Routing answers a local destination with that same address as the source. No packet is sent. */
static bool is_own_address(const union address *address)
{
	const union address target = address_with_port(*address, 1);
	const int fd = socket(address->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	union address source = { 0 };
	const bool is_own = fd >= 0 && connect(fd, &target.any, sizeof(target)) == 0 &&
			    getsockname(fd, &source.any, &(socklen_t){ sizeof(source) }) == 0 &&
			    address_is_same_host(&source, address);

	if (fd >= 0)
		close(fd);
	return is_own;
}

static bool is_loopback(const union address *address)
{
	if (address->any.sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
	return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* An adapter at 127.0.0.1 stands for the whole host, whose own name may resolve to any of its addresses. */
static bool may_mean_localhost(const struct device *device, const union address *peer)
{
	const union address localhost = address_of_localhost();

	return address_is_same_host(&device->address, &localhost) && !address_is_same_host(peer, &localhost) &&
	       (is_loopback(peer) || is_own_address(peer));
}

static enum local_result give_up_locally(struct soft_connection *connection, const char *obstacle, int error)
{
	connection->core.ends.fallback = explain_no_shared_memory(connection->cm->device->uses_tcp, obstacle, error);
	connection->needs_tcp = true;
	return LOCAL_ABSENT;
}

static enum local_result connect_socket(struct soft_connection *connection, int fd, const union address *service)
{
	struct sockaddr_un name;
	const socklen_t size = local_service_address(&name, service);

	/* With no name given, the kernel chooses one. */
	if (bind(fd, (const struct sockaddr *)&name, sizeof(name.sun_family)) != 0 ||
	    connect(fd, (const struct sockaddr *)&name, size) != 0) {
		if (errno == EAGAIN || errno == ECONNREFUSED)
			return errno == EAGAIN ? LOCAL_BUSY : LOCAL_ABSENT;
		return give_up_locally(connection, "the peer's Unix socket cannot be reached", errno);
	}
	if (!shm_peer_is_own_user(fd))
		return give_up_locally(connection, OTHER_USER_OBSTACLE, 0);
	name = (struct sockaddr_un){ 0 };
	getsockname(fd, (struct sockaddr *)&name, &(socklen_t){ sizeof(name) - 1 });
	connection->core.ends.local_qualifier = local_port_qualifier(&name);
	return LOCAL_CONNECTED;
}

/* If no Unix socket can be had, the try on TCP will log why. */
static enum local_result connect_locally(struct soft_connection *connection, const union address *service)
{
	const bool may_try = connection->cm->device->uses_shared_memory && !connection->needs_tcp;
	const int fd = may_try && service->any.sa_family != AF_UNSPEC ? local_socket_open() : -1;
	const enum local_result result = fd >= 0 ? connect_socket(connection, fd, service) : LOCAL_ABSENT;

	if (result != LOCAL_CONNECTED) {
		if (fd >= 0)
			close_on_fork_close_socket(fd);
		return result;
	}
	if (!socket_watch(connection->cm->loop, &connection->socket, fd, EPOLLIN))
		return LOCAL_ABSENT;
	connection->is_local = true;
	connection->stage = STAGE_AWAITING_INVITATION;
	return LOCAL_CONNECTED;
}

static bool on_tcp_connected(struct tcp_connector *connector, int fd, uint16_t own_port)
{
	struct soft_connection *connection = container_of(connector, struct soft_connection, connector);

	/* A listener opens its Unix socket first. So if it began since our last try there, that socket is open now. */
	if (connect_locally(connection, &connector->service) == LOCAL_CONNECTED) {
		close_on_fork_close_socket(fd);
		return true;
	}
	tcp_prepare(connection->cm->device, fd);
	connection->core.ends.local_qualifier = own_port;
	connection->is_local = false;
	connection->socket.fd = fd;
	if (!fd_message_send(connection->socket.fd, connection->request, CM_MSG_SIZE, NULL, 0)) {
		socket_close(connection->cm->loop, &connection->socket);
		return false;
	}
	connection->stage = STAGE_AWAITING_ANSWER;
	return socket_watch(connection->cm->loop, &connection->socket, fd, EPOLLIN);
}

static void end_attempt(struct soft_connection *connection, enum connection_end end)
{
	connection_report_end(&connection->core, end, NO_PRIVATE_DATA);
}

static void on_no_tcp(struct tcp_connector *connector, enum connection_end end)
{
	end_attempt(container_of(connector, struct soft_connection, connector), end);
}

/* The timer makes the next try, or ends the attempt after the last. */
static void handle_local_refusal(struct soft_connection *connection)
{
	connection_close_socket(connection);
	connection->stage = STAGE_CONNECTING;
	event_loop_start_timer(connection->cm->loop, &connection->timer, pause_after_refusals(++connection->refusals));
}

/* False if we lack a resource. Every other failure is reported later. */
static bool try_connect(struct soft_connection *connection)
{
	const bool uses_tcp = connection->cm->device->uses_tcp;
	enum local_result result = connect_locally(connection, &connection->connector.service);

	if (result == LOCAL_ABSENT && !uses_tcp)
		result = connect_locally(connection, &connection->connector.alternative);
	if (result == LOCAL_BUSY)
		event_loop_start_timer(connection->cm->loop, &connection->timer, BUSY_PAUSE);
	else if (result == LOCAL_ABSENT && uses_tcp)
		return tcp_connector_start(&connection->connector);
	else if (result == LOCAL_ABSENT)
		handle_local_refusal(connection);
	return true;
}

void connect_try_again(struct soft_connection *connection)
{
	if (!pause_after_refusals(connection->refusals))
		end_attempt(connection, END_REFUSED);
	else if (!try_connect(connection))
		end_attempt(connection, END_FAILED);
}

static void fall_back_to_tcp(struct soft_connection *connection)
{
	connection_log(connection, "no shared memory");
	connection_close_socket(connection);
	connection->stage = STAGE_CONNECTING;
	connection->needs_tcp = true;
	connect_try_again(connection);
}

void connect_on_no_passing(struct soft_connection *connection, bool has_peer_left)
{
	if (has_peer_left)
		handle_local_refusal(connection);
	else
		fall_back_to_tcp(connection);
}

void connect_on_invitation(struct soft_connection *connection)
{
	struct cm_msg cm_msg;
	const enum cm_msg_result result = cm_msg_recv(connection, &cm_msg);

	if (result == CM_MSG_COMPLETE && cm_msg.type == CM_MSG_INVITE && passing_take(connection)) {
		connection->stage = STAGE_AWAITING_ANSWER;
		passing_send(connection);
	} else if (result != CM_MSG_INCOMPLETE) {
		connect_on_no_passing(connection, result == CM_MSG_CLOSED);
	}
}

static bool confirm(struct soft_connection *connection, const struct cm_msg *accept)
{
	/* An accept that comes while the request waits to be sent is no answer to it. */
	return list_is_empty(&connection->passing_link) && connection_note_peer(connection, accept) &&
	       cm_msg_send(connection, CM_MSG_CONFIRM, NO_PRIVATE_DATA);
}

void connect_on_answer(struct soft_connection *connection)
{
	struct cm_msg answer;
	uint8_t data[MAX_PRIVATE_DATA];
	const enum cm_msg_result result = cm_msg_recv(connection, &answer);

	if (result == CM_MSG_INCOMPLETE)
		return;
	if (result != CM_MSG_COMPLETE) {
		end_attempt(connection, result == CM_MSG_CLOSED ? END_REFUSED : END_FAILED);
		return;
	}
	/* The core frees the connection before it has finished with the data. */
	answer.data = (struct private_data){ data, private_data_keep(data, answer.data) };
	if (answer.type == CM_MSG_USE_TCP && connection->is_local)
		fall_back_to_tcp(connection);
	else if (answer.type == CM_MSG_REJECT)
		connection_report_end(&connection->core, END_REJECTED, answer.data);
	else if (answer.type == CM_MSG_ACCEPT && confirm(connection, &answer))
		connection_establish(connection, answer.data);
	else
		end_attempt(connection, answer.type == CM_MSG_REFUSE ? END_REFUSED : END_FAILED);
}

/* An adapter on the loopback interface may connect to other hosts, from whatever address routing chooses. */
static void plan_route(struct soft_connection *connection)
{
	const struct device *device = connection->cm->device;
	const struct connection_ends *ends = &connection->core.ends;
	struct tcp_connector *connector = &connection->connector;

	connector->loop = connection->cm->loop;
	connector->on_connected = on_tcp_connected;
	connector->on_failure = on_no_tcp;
	connector->service = service_address(ends->remote_address, ends->remote_qualifier);
	if (!device->is_loopback)
		connector->source = device->address;
	if (may_mean_localhost(device, &ends->remote_address))
		connector->alternative = service_address(device->address, ends->remote_qualifier);
}

DAT_RETURN cm_connect(struct cm *cm, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
		      const struct conn_param *conn_param, struct connection **connection)
{
	const union address peer = address_copy(address);

	if (peer.any.sa_family != AF_INET && peer.any.sa_family != AF_INET6)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);

	struct soft_connection *made = connection_new(cm, STAGE_CONNECTING);

	if (!made)
		return out_of_memory();

	union address *remote = &made->core.ends.remote_address;

	made->qp = conn_param->qp;
	made->features = SMALL_WINDOW_TO_ACCEPTOR | (conn_param->qp->transport_srq ? SMALL_WINDOW_TO_REQUESTER : 0);
	made->core.datagrams = conn_param->qp->channel.kind == CHANNEL_UDP;
	made->core.ends.remote_qualifier = qualifier;
	*remote = address_with_port(peer, 0);
	if (remote->any.sa_family == AF_INET6 && cm->device->address.v6.sin6_scope_id)
		remote->v6.sin6_scope_id = cm->device->address.v6.sin6_scope_id;

	const struct cm_msg request = connection_cm_msg(made, CM_MSG_REQUEST, conn_param->data);

	cm_msg_encode(&request, made->request);
	plan_route(made);
	connection_log(made, "connecting");
	if (!try_connect(made)) {
		connection_free(made);
		return out_of_memory();
	}
	*connection = &made->core;
	return DAT_SUCCESS;
}
