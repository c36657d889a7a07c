/* The requester: connect, send the request, take the answer, confirm it. */
#include "openib_scm/scm.h"

static bool send_request(struct tcp_connector *connector, int fd, uint16_t own_port)
{
	struct scm_connection *connection = container_of(connector, struct scm_connection, connector);

	/*
	 * The request names the adapter's address and not the socket's, since the acceptor's consumer may connect back
	 * to it.
	 */
	connection->request.sender.sin_port = htons(own_port);
	connection->core.ends.local_qualifier = own_port;
	connection->socket.fd = fd;
	if (!scm_send(connection, &connection->request)) {
		socket_close(connection->cm->loop, &connection->socket);
		return false;
	}
	connection->stage = SCM_AWAITING_ANSWER;
	return socket_watch(connection->cm->loop, &connection->socket, fd, EPOLLIN);
}

static void on_no_connection(struct tcp_connector *connector, enum connection_end end)
{
	scm_report_end(container_of(connector, struct scm_connection, connector), end, NO_PRIVATE_DATA);
}

/*
 * Among several interfaces on one subnet, only the source address tells routing which to take. A peer elsewhere may
 * have no route back to the adapter's address, so there routing chooses the source, as it does for DAPL 2.1.10.
 */
static bool start_connector(struct scm_connection *connection)
{
	const struct cm *cm = connection->cm;
	const struct connection_ends *ends = &connection->core.ends;
	const struct in_addr peer = ends->remote_address.v4.sin_addr;
	struct tcp_connector *connector = &connection->connector;

	*connector = (struct tcp_connector){ .loop = cm->loop,
					     .on_connected = send_request,
					     .on_failure = on_no_connection };
	connector->service.v4 = scm_service_address(peer, ends->remote_qualifier);
	if (cm->netmask.s_addr && ((peer.s_addr ^ cm->address.sin_addr.s_addr) & cm->netmask.s_addr) == 0)
		connector->source.v4 = cm->address;
	return tcp_connector_start(connector);
}

static void confirm(struct handshake *handshake, bool ready)
{
	struct scm_connection *connection = container_of(handshake, struct scm_connection, handshake);
	const struct message answer = connection->answer; /* the report may free the connection */

	if (ready && scm_send_word(connection, answer.version, MESSAGE_RTU))
		scm_establish(connection, 0, message_data(&answer));
	else
		scm_report_end(connection, END_FAILED, NO_PRIVATE_DATA);
}

static void take_accept(struct scm_connection *connection, const struct message *answer, size_t taken)
{
	const bool better = connection->request.features_offered & answer->features_taken & FEATURE_BETTER_GID;

	/* From here on it matters only whether there is more input. */
	connection->input_size -= taken;
	connection->stage = SCM_RESOLVING_ACCEPTOR;
	connection->answer = *answer;
	if (better)
		connection->handshake.gid = connection->better_gid;

	const enum readiness readiness =
		handshake_connect(&connection->handshake, &connection->core, answer,
				  better ? &answer->better_gid : &answer->source.gid, &connection->request, confirm);

	if (readiness != PATH_PENDING)
		confirm(&connection->handshake, readiness == PATH_READY);
}

void scm_on_answer(struct scm_connection *connection)
{
	const bool open = scm_receive(connection);
	struct message answer;
	size_t taken;
	const enum stream_state state =
		message_decode_stream(&answer, connection->input, connection->input_size, &taken);

	if (state == STREAM_INCOMPLETE && open)
		return;
	if (state != STREAM_COMPLETE)
		scm_report_end(connection, connection->input_size ? END_FAILED : END_REFUSED, NO_PRIVATE_DATA);
	else if (answer.operation != MESSAGE_REP)
		scm_report_end(connection, answer.operation == MESSAGE_REJ_USER ? END_REJECTED : END_REFUSED,
			       message_data(&answer));
	else
		take_accept(connection, &answer, taken);
}

static void write_request(struct scm_connection *connection, const struct conn_param *conn_param)
{
	const struct device *device = connection->cm->path_config.device;
	const struct ibv_gid_entry *better = device_is_ethernet(device) ? port_preferred_gid(device) : NULL;
	struct message *request = &connection->request;

	*request = (struct message){ .version = MESSAGE_VERSION,
				     .operation = MESSAGE_REQ,
				     .sender = connection->cm->address };
	handshake_put_param(&connection->handshake, &connection->core, conn_param, request);
	if (!better)
		return;
	connection->better_gid = *better;
	request->features_offered = FEATURE_BETTER_GID;
	request->better_gid = better->gid;
	request->better_gid_type = better->gid_type;
}

DAT_RETURN cm_connect(struct cm *cm, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
		      const struct conn_param *conn_param, struct connection **connection)
{
	const union address peer = address_copy(address);

	if (peer.any.sa_family != AF_INET)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);

	struct scm_connection *made = scm_connection_new(cm, SCM_CONNECTING);
	DAT_RETURN ret = failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	made->core.ends.remote_address = address_with_port(peer, 0);
	made->core.ends.remote_qualifier = qualifier;
	if (scm_begin_handshake(made, NULL)) {
		write_request(made, conn_param);
		ret = start_connector(made) ? DAT_SUCCESS : out_of(DAT_RESOURCE_MEMORY);
	}
	if (ret == DAT_SUCCESS)
		*connection = &made->core;
	else
		scm_connection_free(made);
	return ret;
}
