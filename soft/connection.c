/* What both ends of a connection do: establish it, hear of its end, and let go of it. */
#include "soft/connection.h"

#include <stdlib.h>

#include "soft/datagram.h"
#include "soft/neighbour.h"
#include "soft/shared.h"

/* After the peer has gone, its sends wait this long for each further receive. */
#define DRAINING_TIME (500 * MILLISECOND)

DAT_RETURN cm_open(struct device *device, struct adapter_info *info, struct progress *progress, struct cm **cm)
{
	struct cm *made = malloc(sizeof(*made));

	(void)info;
	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	*made = (struct cm){ .device = device, .progress = progress };
	list_init(&made->lingering);
	list_init(&made->unconfirmed);
	*cm = made;
	return DAT_SUCCESS;
}

void cm_close(struct cm *cm)
{
	linger_finish_all(cm);
	free(cm);
}

static void report_end(struct soft_connection *connection)
{
	struct qp *qp = connection->qp;

	/* Each connection has its own socket, but programs expect a peer's steps in the order that it took them. */
	listen_catch_up(connection->cm);
	qp_detach(qp); /* before the flush, so that the peer pulls from no buffer that the consumer has got back */
	if (qp->fate == FATE_VIOLATED)
		ep_report_failure(qp->ep);
	else
		connection_report_end(&connection->core, qp->fate == FATE_BROKEN ? END_FAILED : END_DISCONNECTED,
				      NO_PRIVATE_DATA);
}

static void look_at_ending_qp(struct soft_connection *connection, bool time_is_up)
{
	struct qp *qp = connection->qp;

	lock_acquire(&qp->lock);
	if (time_is_up && qp->responder.done == connection->done_at_last_look)
		qp_end(qp, FATE_DISCONNECTED, VERDICT_NONE);
	connection->done_at_last_look = qp->responder.done;
	const bool has_ended = qp->state == QP_ENDED;
	lock_release(&qp->lock);

	if (has_ended)
		report_end(connection);
	else
		progress_start_timer(connection->cm->progress, &connection->timer, DRAINING_TIME);
}

static void on_end(struct task *task)
{
	look_at_ending_qp(container_of(task, struct soft_connection, on_end), false);
}

static void on_timer(struct timer *timer)
{
	struct soft_connection *connection = container_of(timer, struct soft_connection, timer);

	if (connection->stage == STAGE_DIALING)
		connect_dial_again(connection);
	else if (connection->stage == STAGE_ESTABLISHED)
		look_at_ending_qp(connection, true);
	else
		connection_report_end(&connection->core, END_FAILED, NO_PRIVATE_DATA);
}

static void on_socket(struct watch *socket)
{
	struct soft_connection *connection = container_of(socket, struct soft_connection, socket);

	if (connection->stage == STAGE_DIALING)
		connect_on_dialed(connection);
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
		.passed_fds = { -1, -1, -1 },
	};
	list_init(&connection->unconfirmed_link);
	task_init(&connection->on_end, on_end);
	return connection;
}

static void close_passed_fds(struct soft_connection *connection)
{
	for (size_t i = 0; i < MAX_PASSED_FDS; i++)
		shared_close(&connection->passed_fds[i]);
}

void connection_hang_up(struct soft_connection *connection)
{
	socket_close(connection->cm->progress, &connection->socket);
	close_passed_fds(connection);
	ring_close(&connection->ring);
}

void connection_free(struct soft_connection *connection)
{
	doorway_forget(&connection->stranger);
	list_remove(&connection->unconfirmed_link);
	progress_cancel_timer(connection->cm->progress, &connection->timer);
	progress_cancel_task(connection->cm->progress, &connection->on_end);
	connection_hang_up(connection);
	if (connection->stage != STAGE_ESTABLISHED)
		free(connection->core.datagram_peer.ah);
	free(connection);
}

struct hello connection_hello(const struct soft_connection *connection, enum hello_type type, struct private_data data)
{
	return (struct hello){
		.type = type,
		.sender = connection->cm->device->address,
		.datagram_port = connection->qp ? connection->qp->port : 0,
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

bool connection_meet_peer(struct soft_connection *connection, const struct hello *hello)
{
	struct device *device = connection->cm->device;
	union address *remote = &connection->core.ends.remote_address;
	const int *fds = connection->passed_fds;
	struct ring *ring = &connection->ring;

	if (hello->type == HELLO_REQUEST) {
		*remote = hello->sender;
		/* An interface's index means something only on its own host. */
		if (remote->any.sa_family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&remote->v6.sin6_addr))
			remote->v6.sin6_scope_id = device->address.v6.sin6_scope_id;
		connection->core.datagrams = hello->datagram_port != 0;
	}
	if (connection->core.datagrams)
		return hello->datagram_port && make_address_handle(&connection->core, hello->datagram_port);
	if (!connection->is_local)
		return true;
	if (ring->memory || ring_join(ring, fds[PASSED_RING]))
		ring->neighbour = neighbour_meet(device, connection->socket.fd, fds[PASSED_DOORBELL], fds[PASSED_KEYS]);
	close_passed_fds(connection);
	return ring->neighbour != NULL;
}

static bool start_qp(struct soft_connection *connection)
{
	static DAT_NAMED_ATTR paths[] = { { "DAPL_SOFT_PATH", "tcp" }, { "DAPL_SOFT_PATH", "shm" } };
	struct ring *ring = connection->is_local ? &connection->ring : NULL;

	if (ring)
		ring_read_introduction(ring, connection->qp);
	if (!qp_attach(connection->qp, connection->socket.fd, ring, &connection->on_end))
		return false;
	connection->ring = (struct ring){ 0 };
	connection->core.ends.attribute = &paths[connection->is_local];
	return true;
}

void connection_establish(struct soft_connection *connection, struct private_data data)
{
	progress_cancel_timer(connection->cm->progress, &connection->timer);
	progress_unwatch(connection->cm->progress, &connection->socket);
	list_remove(&connection->unconfirmed_link);
	if (!connection->core.datagrams && !start_qp(connection)) {
		connection_report_end(&connection->core, END_FAILED, NO_PRIVATE_DATA);
		return;
	}
	connection->stage = STAGE_ESTABLISHED;
	connection_report_established(&connection->core, data);
}

void cm_release(struct connection *released)
{
	struct soft_connection *connection = container_of(released, struct soft_connection, core);

	if (connection->stage == STAGE_UNANSWERED)
		talk_say(connection, HELLO_REFUSE, NO_PRIVATE_DATA);
	if (connection->stage == STAGE_ESTABLISHED && !released->datagrams) {
		qp_detach(connection->qp);
		if (!connection->is_local) {
			linger(connection->cm, connection->socket.fd, &connection->qp->stream.output);
			connection->socket.fd = -1;
		}
	}
	connection_free(connection);
}
