/* The requester: dial, send the request, take the answer, confirm it. */
#include <errno.h>

#include "openib_scm/scm.h"

/* False, with errno set, unless the request has gone. EAGAIN means that TCP is still connecting. */
static bool send_request(struct scm_connection *connection)
{
	struct sockaddr_in own = { 0 };
	socklen_t size = sizeof(own);

	/* The adapter's address and not the socket's, since the acceptor's consumer may connect back to it. */
	getsockname(connection->socket.fd, (struct sockaddr *)&own, &size);
	connection->request.sender.sin_port = own.sin_port;
	connection->core.ends.local_qualifier = ntohs(own.sin_port);
	if (!scm_send(connection, &connection->request))
		return false;
	connection->stage = SCM_AWAITING_ANSWER;
	return true;
}

/* False if no socket can be had. A socket that cannot connect says so to its handler. */
static bool dial(struct scm_connection *connection)
{
	const struct connection_ends *ends = &connection->core.ends;
	const struct sockaddr_in service =
		scm_service_address(ends->remote_address.v4.sin_addr, ends->remote_qualifier);
	const int fd = socket_open_tcp(AF_INET);

	if (fd < 0)
		return false;
	connection->attempts++;
	connection->dial_error = connect(fd, (const struct sockaddr *)&service, sizeof(service)) == 0 ? 0 : errno;
	connection->socket.fd = fd;
	/* On one host TCP has connected by now, and trying at once saves a turn of the progress thread. */
	if (!connection->dial_error || connection->dial_error == EINPROGRESS)
		connection->dial_error = send_request(connection) || errno == EAGAIN ? 0 : errno;
	return socket_watch(connection->cm->progress, &connection->socket, fd,
			    connection->stage == SCM_DIALING ? EPOLLOUT : EPOLLIN);
}

void scm_dial_again(struct scm_connection *connection)
{
	if (!dial(connection))
		scm_report_end(connection, END_FAILED, NO_PRIVATE_DATA);
}

void scm_on_dialed(struct scm_connection *connection)
{
	struct cm *cm = connection->cm;

	if (!connection->dial_error && send_request(connection)) {
		progress_change_watch(cm->progress, &connection->socket, EPOLLIN);
		return;
	}

	const int error = connection->dial_error ? connection->dial_error : errno;
	const bool refused = socket_was_refused(error);

	if (error == EAGAIN && !connection->dial_error)
		return;
	log_message(LOG_CONNECTIONS, "connect: %s", strerror(error));
	socket_close(cm->progress, &connection->socket);
	if (refused && socket_redial_pause(connection->attempts))
		progress_start_timer(cm->progress, &connection->timer, socket_redial_pause(connection->attempts));
	else
		scm_report_end(connection, refused ? END_REFUSED : END_UNREACHABLE, NO_PRIVATE_DATA);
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

static void write_request(struct scm_connection *connection, const struct connection_terms *terms)
{
	const struct device *device = connection->cm->fabric.device;
	const struct ibv_gid_entry *better = device_is_ethernet(device) ? fabric_preferred_gid(device) : NULL;
	struct message *request = &connection->request;

	*request = (struct message){ .version = MESSAGE_VERSION,
				     .operation = MESSAGE_REQ,
				     .sender = connection->cm->address };
	handshake_state_terms(&connection->handshake, &connection->core, terms, request);
	if (!better)
		return;
	connection->better_gid = *better;
	request->features_offered = FEATURE_BETTER_GID;
	request->better_gid = better->gid;
	request->better_gid_type = better->gid_type;
}

DAT_RETURN cm_connect(struct cm *cm, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
		      const struct connection_terms *terms, struct connection **connection)
{
	const union address peer = address_copy(address);

	if (peer.any.sa_family != AF_INET)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);

	struct scm_connection *made = scm_connection_new(cm, SCM_DIALING);
	DAT_RETURN ret = failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	made->core.ends.remote_address = address_with_port(peer, 0);
	made->core.ends.remote_qualifier = qualifier;
	if (scm_begin_handshake(made, NULL)) {
		write_request(made, terms);
		ret = dial(made) ? DAT_SUCCESS : socket_failure("socket");
	}
	if (ret == DAT_SUCCESS)
		*connection = &made->core;
	else
		scm_connection_free(made);
	return ret;
}
