/* What a connection does in both roles: reading, writing, and ending. */
#include <errno.h>
#include <stdlib.h>

#include "openib_scm/scm.h"

bool scm_receive(struct scm_connection *connection)
{
	const size_t room = sizeof(connection->input) - connection->input_size;
	const ssize_t size =
		room ? recv(connection->socket.fd, connection->input + connection->input_size, room, 0) : 0;

	if (size > 0)
		connection->input_size += (size_t)size;
	return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

/* An empty socket takes any of our messages whole. */
static bool send_bytes(const struct scm_connection *connection, const uint8_t *bytes, size_t size)
{
	return send(connection->socket.fd, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

bool scm_send(const struct scm_connection *connection, const struct message *message)
{
	uint8_t bytes[MESSAGE_MAX_SIZE];

	return send_bytes(connection, bytes, message_encode(message, bytes));
}

bool scm_send_word(const struct scm_connection *connection, uint16_t version, enum message_operation operation)
{
	uint8_t word[WORD_SIZE];

	word_encode(version, operation, word);
	return send_bytes(connection, word, sizeof(word));
}

void scm_report_end(struct scm_connection *connection, enum connection_end end, struct private_data data)
{
	connection->stage = SCM_ENDED;
	connection_report_end(&connection->core, end, data);
}

void scm_establish(struct scm_connection *connection, size_t taken, struct private_data data)
{
	handshake_finish(&connection->handshake, &connection->core);
	connection->stage = SCM_CONNECTED;
	list_remove(&connection->unconfirmed);
	event_loop_cancel_timer(connection->cm->loop, &connection->timer);
	/*
	 * Bytes behind the last message are a disconnect. Handle them now, since the socket may never be readable
	 * again.
	 */
	if (connection->input_size > taken)
		event_loop_start_timer(connection->cm->loop, &connection->timer, 0);
	connection->input_size = 0;
	connection_report_established(&connection->core, data);
}

/* Each connection has its own socket, but programs expect a peer's steps in the order that it took them. */
static void report_disconnect(struct scm_connection *connection)
{
	scm_catch_up(connection->cm, connection->core.ends.remote_address.v4.sin_addr);
	scm_report_end(connection, END_DISCONNECTED, NO_PRIVATE_DATA);
}

static void on_socket(struct watch *socket)
{
	struct scm_connection *connection = container_of(socket, struct scm_connection, socket);

	switch (connection->stage) {
	case SCM_AWAITING_ANSWER:
		scm_on_answer(connection);
		break;
	case SCM_AWAITING_REQUEST:
		scm_on_request(connection);
		break;
	case SCM_AWAITING_RTU:
		scm_on_rtu(connection);
		break;
	case SCM_RESOLVING_REQUESTER:
		/* This is not reported as a disconnect, which the core would take as proof of a connection. */
		if (!scm_receive(connection) || connection->input_size)
			scm_report_end(connection, END_FAILED, NO_PRIVATE_DATA);
		break;
	default:
		/* No message is due, so any input at all ends the connection. */
		if (!scm_receive(connection) || connection->input_size)
			report_disconnect(connection);
		break;
	}
}

static void on_timer(struct timer *timer)
{
	report_disconnect(container_of(timer, struct scm_connection, timer));
}

struct scm_connection *scm_connection_new(struct cm *cm, enum scm_stage stage)
{
	struct scm_connection *connection = calloc(1, sizeof(*connection));

	if (!connection)
		return NULL;
	connection->cm = cm;
	connection->stage = stage;
	connection->socket = (struct watch){ .fd = -1, .ready = on_socket };
	connection->timer.expired = on_timer;
	list_init(&connection->unconfirmed);
	return connection;
}

void scm_connection_free(struct scm_connection *connection)
{
	handshake_release(&connection->handshake);
	pending_conn_forget(&connection->pending);
	list_remove(&connection->unconfirmed);
	tcp_connector_stop(&connection->connector);
	event_loop_cancel_timer(connection->cm->loop, &connection->timer);
	socket_close(connection->cm->loop, &connection->socket);
	free(connection);
}

void cm_release(struct connection *released)
{
	struct scm_connection *connection = scm_connection_of(released);

	/* A bare close would make DAPL 2.1.10 try again, with a faulty request. */
	if (connection->stage == SCM_UNANSWERED || connection->stage == SCM_RESOLVING_REQUESTER)
		scm_refuse(connection, MESSAGE_REJ_CM, NO_PRIVATE_DATA);
	else if (connection->stage == SCM_CONNECTED && !released->datagrams)
		scm_send_word(connection, 0, WORD_DISCONNECT);
	scm_connection_free(connection);
}

bool scm_begin_handshake(struct scm_connection *connection, const union ibv_gid *peer)
{
	struct path_config *path_config = &connection->cm->path_config;
	const struct device *device = path_config->device;
	const struct ibv_gid_entry *preferred = port_preferred_gid(device);
	/* If the settings allow no GID, fail: GID 0 would lead onto another network. */
	const struct ibv_gid_entry *gid = preferred && device_is_ethernet(device) ? port_first_gid(device) : preferred;

	if (gid && peer && gid_kind(&gid->gid) != gid_kind(peer))
		gid = port_gid_in_kind(device, peer);
	if (gid)
		handshake_init(&connection->handshake, path_config, path_config_next_lid(path_config), gid);
	return gid != NULL;
}
