/* Listening, up to the moment when a client has sent a sound request. */
#include <stdlib.h>

#include "dapl/util/close_on_fork.h"
#include "openib_scm/scm.h"

struct listener {
	struct tcp_listener tcp_listener;
	struct cm *cm;
	struct service_point *point;
};

void scm_on_request(struct scm_connection *connection)
{
	const struct message *request = &connection->request;
	const bool open = scm_receive(connection);
	size_t taken;
	const enum stream_state state =
		message_decode_stream(&connection->request, connection->input, connection->input_size, &taken);

	if (state == STREAM_INCOMPLETE && open)
		return;
	if (state != STREAM_COMPLETE || taken != connection->input_size || request->operation != MESSAGE_REQ ||
	    !handshake_is_sound(request)) {
		log_message(LOG_CONNECTIONS, "dropped a client whose %zu bytes are no request", connection->input_size);
		scm_connection_free(connection);
		return;
	}

	struct service_point *point =
		container_of(connection->pending.tcp_listener, struct listener, tcp_listener)->point;
	struct connection_ends *ends = &connection->core.ends;

	pending_conn_forget(&connection->pending);
	connection->stage = SCM_UNANSWERED;
	connection->input_size = 0;
	connection->core.datagrams = request->source.qp_type == IBV_QPT_UD;
	ends->remote_address.v4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_addr = request->sender.sin_addr };
	ends->remote_qualifier = ntohs(request->sender.sin_port);
	service_point_report_request(point, &connection->core, message_data(request));
}

static void on_accept(struct tcp_listener *tcp_listener, int fd)
{
	struct cm *cm = container_of(tcp_listener, struct listener, tcp_listener)->cm;
	struct scm_connection *connection = scm_connection_new(cm, SCM_AWAITING_REQUEST);

	if (!connection) {
		close_on_fork_close_socket(fd);
		return;
	}
	if (!socket_watch(cm->loop, &connection->socket, fd, EPOLLIN)) {
		scm_connection_free(connection);
		return;
	}
	tcp_listener_admit(tcp_listener, &connection->pending);
	scm_on_request(connection); /* the request has usually arrived already */
}

static void drop(struct pending_conn *pending)
{
	scm_connection_free(container_of(pending, struct scm_connection, pending));
}

DAT_RETURN cm_listen(struct cm *cm, struct service_point *point, DAT_CONN_QUAL qualifier, struct listener **listener)
{
	const struct sockaddr_in service = scm_service_address(cm->address.sin_addr, qualifier);

	/* Port 0 counts as taken, so that a program goes on to the next. */
	if (!service.sin_port)
		return failure(DAT_CONN_QUAL_IN_USE, DAT_NO_SUBTYPE);

	struct listener *made = malloc(sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	*made = (struct listener){
		.tcp_listener = { .loop = cm->loop, .timeout = cm->timeout, .on_accept = on_accept, .drop = drop },
		.cm = cm,
		.point = point,
	};

	const DAT_RETURN ret = tcp_listener_open(&made->tcp_listener, socket_open_tcp(AF_INET),
						 (const struct sockaddr *)&service, sizeof(service))
				       ? DAT_SUCCESS
				       : listen_failure(ntohs(service.sin_port));

	if (ret == DAT_SUCCESS)
		*listener = made;
	else
		free(made);
	return ret;
}

void cm_stop_listening(struct listener *listener)
{
	tcp_listener_close(&listener->tcp_listener);
	free(listener);
}
