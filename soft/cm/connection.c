/* What both ends of a connection do: establish it, learn of its end, and release it. */
#include "soft/cm/connection.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "dapl/net/address.h"
#include "dapl/util/cause.h"
#include "dapl/util/fd.h"
#include "dapl/util/log.h"
#include "soft/qp/datagram.h"

DAT_RETURN cm_open(struct device *device, struct adapter_info *info, struct event_loop *loop, struct cm **cm)
{
	struct cm *made = malloc(sizeof(*made));

	(void)info;
	if (!made)
		return out_of_memory();
	*made = (struct cm){ .device = device, .loop = loop, .unconfirmed = fd_new_epoll() };
	if (made->unconfirmed < 0) {
		free(made);
		return out_of_memory();
	}
	list_init(&made->lingering);
	list_init(&made->streams);
	list_init(&made->passing);
	*cm = made;
	return DAT_SUCCESS;
}

void cm_close(struct cm *cm)
{
	linger_finish_all(cm);
	event_loop_cancel_timer(cm->loop, &cm->liveness_check);
	event_loop_cancel_timer(cm->loop, &cm->passing_retry);
	close(cm->unconfirmed);
	free(cm);
}

static void on_end(struct task *task)
{
	struct soft_connection *connection = container_of(task, struct soft_connection, on_end);
	struct qp *qp = connection->qp;

	/* Each connection has its own socket, but programs expect a peer's steps in the order that it took them. */
	listen_catch_up(connection->cm);
	connection_log(connection, qp->end_reason == ENDED_BY_PEER ? "the peer has disconnected" : "broken");
	qp_detach(qp); /* before the flush, so that the peer reads no buffer that the consumer has got back */
	if (qp->end_reason == ENDED_BY_VIOLATION)
		ep_report_failure(qp->ep);
	else
		connection_report_end(&connection->core,
				      qp->end_reason == ENDED_BY_FAILURE ? END_FAILED : END_DISCONNECTED,
				      NO_PRIVATE_DATA);
}

static void on_timer(struct timer *timer)
{
	connect_try_again(container_of(timer, struct soft_connection, timer));
}

static void on_socket(struct watch *socket)
{
	struct soft_connection *connection = container_of(socket, struct soft_connection, socket);

	if (connection->stage == STAGE_AWAITING_INVITATION)
		connect_on_invitation(connection);
	else if (connection->stage == STAGE_AWAITING_ANSWER)
		connect_on_answer(connection);
	else if (connection->stage == STAGE_AWAITING_REQUEST)
		listen_on_request(connection);
	else
		listen_on_confirmation(connection);
}

struct soft_connection *connection_new(struct cm *cm, enum stage stage)
{
	struct soft_connection *connection = malloc(sizeof(*connection));

	if (!connection)
		return NULL;
	*connection = (struct soft_connection){
		.core.ends_in_order = true,
		.cm = cm,
		.stage = stage,
		.socket = { .fd = -1, .ready = on_socket },
		.timer.expired = on_timer,
		.passed_fds = { -1, -1 },
	};
	list_init(&connection->liveness.link);
	list_init(&connection->passing_link);
	task_init(&connection->on_end, on_end);
	return connection;
}

void connection_close_socket(struct soft_connection *connection)
{
	socket_close(connection->cm->loop, &connection->socket);
	passing_cancel(connection);
	ring_close(&connection->ring);
	connection->ring = (struct ring){ 0 };
	connection->input_size = 0;
}

static void stop_awaiting_confirmation(const struct soft_connection *connection)
{
	if (connection->stage == STAGE_AWAITING_CONFIRMATION)
		epoll_ctl(connection->cm->unconfirmed, EPOLL_CTL_DEL, connection->socket.fd, NULL);
}

void connection_free(struct soft_connection *connection)
{
	pending_conn_forget(&connection->pending);
	tcp_connector_stop(&connection->connector);
	stop_awaiting_confirmation(connection);
	list_remove(&connection->liveness.link);
	event_loop_cancel_timer(connection->cm->loop, &connection->timer);
	event_loop_cancel_task(connection->cm->loop, &connection->on_end);
	connection_close_socket(connection);
	if (connection->stage != STAGE_ESTABLISHED)
		free(connection->core.datagram_peer.ah);
	free(connection);
}

struct cm_msg connection_cm_msg(const struct soft_connection *connection, enum cm_msg_type type,
				struct private_data data)
{
	return (struct cm_msg){
		.type = type,
		.features = type == CM_MSG_REQUEST || type == CM_MSG_ACCEPT ? connection->features : 0,
		.sender = connection->cm->device->address,
		.datagram_port = connection->qp ? connection->qp->channel.udp.port : 0,
		.data = data,
	};
}

static bool make_address_handle(struct connection *core, uint16_t port)
{
	DAT_IB_ADDR_HANDLE *peer = &core->datagram_peer;

	peer->ah = malloc(sizeof(*peer->ah));
	if (!peer->ah)
		return false;
	peer->ah->address = core->ends.remote_address;
	peer->qpn = port;
	peer->ia_addr = core->ends.remote_address.v6;
	return true;
}

bool connection_note_peer(struct soft_connection *connection, const struct cm_msg *cm_msg)
{
	struct device *device = connection->cm->device;
	union address *remote = &connection->core.ends.remote_address;

	if (cm_msg->type == CM_MSG_ACCEPT)
		connection->features &= cm_msg->features;
	if (cm_msg->type == CM_MSG_REQUEST) {
		connection->features = cm_msg->features;
		*remote = cm_msg->sender;
		/* An interface's index means something only on its own host. */
		if (remote->any.sa_family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&remote->v6.sin6_addr))
			remote->v6.sin6_scope_id = device->address.v6.sin6_scope_id;
		connection->core.datagrams = cm_msg->datagram_port != 0;
	}
	return !connection->core.datagrams ||
	       (cm_msg->datagram_port && make_address_handle(&connection->core, cm_msg->datagram_port));
}

void connection_log(const struct soft_connection *connection, const char *step)
{
	const struct connection_ends *ends = &connection->core.ends;
	char text[ADDRESS_TEXT_SIZE];

	log_message(LOG_CONNECTIONS, "soft: peer %s, qualifier %" PRIu64 ": %s",
		    address_text(&ends->remote_address, text), ends->remote_qualifier, step);
}

static void agree_on_windows(const struct soft_connection *connection)
{
	const bool requested = connection->stage == STAGE_AWAITING_ANSWER;
	const uint32_t to_acceptor = connection->features & SMALL_WINDOW_TO_ACCEPTOR ? SMALL_WINDOW : WINDOW;
	const uint32_t to_requester = connection->features & SMALL_WINDOW_TO_REQUESTER ? SMALL_WINDOW : WINDOW;

	connection->qp->requester.window = requested ? to_acceptor : to_requester;
	connection->qp->responder.window = requested ? to_requester : to_acceptor;
}

/*
 * A request that comes again on TCP is a new connection to its listener, which knows only the last obstacle that it
 * met.
 */
static struct fallback fallback_of(const struct soft_connection *connection)
{
	const struct connection_ends *ends = &connection->core.ends;
	const struct device *device = connection->cm->device;
	const bool has_accepted = connection->stage == STAGE_AWAITING_CONFIRMATION;

	if (connection->is_local ||
	    !(connection->needs_tcp || address_is_same_host(&ends->remote_address, &device->address)))
		return (struct fallback){ 0 };
	if (ends->fallback.obstacle)
		return ends->fallback;
	if (!device->uses_shared_memory)
		return device->fallback;
	if (has_accepted && connection->cm->last_fallback.obstacle)
		return connection->cm->last_fallback;
	return (struct fallback){ .obstacle = "the peer does not share memory, by its setting, release or sandbox" };
}

static bool start_qp(struct soft_connection *connection)
{
	static DAT_NAMED_ATTR paths[] = { { "DAPL_SOFT_PATH", "tcp" }, { "DAPL_SOFT_PATH", "shm" } };
	struct ring *ring = connection->is_local ? &connection->ring : NULL;

	agree_on_windows(connection);
	if (ring)
		ring_get_qp_info(ring);
	if (!qp_attach(connection->qp, connection->socket.fd, ring, &connection->on_end))
		return false;
	connection->ring = (struct ring){ 0 };
	if (!ring)
		liveness_watch(connection);
	connection->core.ends.fallback = fallback_of(connection);
	connection->core.ends.attribute = &paths[connection->is_local];
	return true;
}

void connection_establish(struct soft_connection *connection, struct private_data data)
{
	event_loop_cancel_timer(connection->cm->loop, &connection->timer);
	event_loop_unwatch(connection->cm->loop, &connection->socket);
	stop_awaiting_confirmation(connection);
	if (!connection->core.datagrams && !start_qp(connection)) {
		connection_report_end(&connection->core, END_FAILED, NO_PRIVATE_DATA);
		return;
	}
	connection->stage = STAGE_ESTABLISHED;
	connection_log(connection, connection->is_local ? "established in shared memory" : "established on TCP");
	connection_report_established(&connection->core, data);
}

void cm_note_traffic(struct connection *accepted)
{
	(void)accepted; /* nothing is received before the confirmation */
}

void cm_release(struct connection *released)
{
	struct soft_connection *connection = container_of(released, struct soft_connection, core);

	connection_log(connection, "closed");
	if (connection->stage == STAGE_UNANSWERED)
		cm_msg_send(connection, CM_MSG_REFUSE, NO_PRIVATE_DATA);
	if (connection->stage == STAGE_ESTABLISHED && !released->datagrams) {
		qp_detach(connection->qp);
		if (!connection->is_local && !connection->qp->channel.stream.error) {
			linger(connection->cm, connection->socket.fd, &connection->qp->channel.stream.output);
			connection->socket.fd = -1;
		}
	}
	connection_free(connection);
}
