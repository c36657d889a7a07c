/* Listening, up to the moment when a client has sent a sound request. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "dapl/util/clock.h"
#include "openib_scm/scm.h"

/* Beyond this many clients that have not yet sent their request, the oldest is dropped. */
enum {
	MOST_STRANGERS = 4096
};
/* With no descriptor to spare, the socket stays readable. Clients wait in its backlog meanwhile. */
#define SHORTAGE_PAUSE (100 * MILLISECOND)

/* By then a real client has sent its request, and a silent one may make room for it. */
#define TIME_TO_SPEAK SECOND

struct listener {
	struct cm *cm;
	struct psp *psp;
	struct watch socket;
	struct timer pause;
	struct list strangers;
	size_t stranger_count;
};

void scm_leave_listener(struct scm_connection *connection)
{
	if (!connection->listener)
		return;
	list_remove(&connection->link);
	connection->listener->stranger_count--;
	connection->listener = NULL;
}

static struct scm_connection *oldest_stranger(const struct listener *listener)
{
	return container_of(listener->strangers.next, struct scm_connection, link);
}

static bool has_silent_stranger(const struct listener *listener)
{
	return listener->stranger_count &&
	       clock_now() + listener->cm->patience - oldest_stranger(listener)->timer.deadline > TIME_TO_SPEAK;
}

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

	struct psp *psp = connection->listener->psp;
	struct connection_ends *ends = &connection->core.ends;

	scm_leave_listener(connection);
	progress_cancel_timer(connection->cm->progress, &connection->timer);
	connection->stage = SCM_UNANSWERED;
	connection->input_size = 0;
	connection->core.datagrams = request->source.qp_type == IBV_QPT_UD;
	ends->remote_address.v4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_addr = request->sender.sin_addr };
	ends->remote_qualifier = ntohs(request->sender.sin_port);
	psp_report_request(psp, &connection->core, message_data(request));
}

static void greet(struct listener *listener, int fd)
{
	struct cm *cm = listener->cm;
	struct scm_connection *connection = scm_connection_new(cm, SCM_AWAITING_REQUEST);

	if (!connection) {
		close(fd);
		return;
	}
	if (!scm_socket_watch(cm, &connection->socket, fd, EPOLLIN)) {
		scm_connection_free(connection);
		return;
	}
	if (listener->stranger_count == MOST_STRANGERS)
		scm_connection_free(oldest_stranger(listener));
	connection->listener = listener;
	list_append(&listener->strangers, &connection->link);
	listener->stranger_count++;
	progress_start_timer(cm->progress, &connection->timer, cm->patience);
	scm_on_request(connection); /* it is usually there already */
}

static void on_client(struct watch *socket)
{
	struct listener *listener = container_of(socket, struct listener, socket);
	const int fd = accept4(socket->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd >= 0) {
		greet(listener, fd);
	} else if ((errno == EMFILE || errno == ENFILE) && has_silent_stranger(listener)) {
		scm_connection_free(oldest_stranger(listener));
	} else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
		log_message(LOG_CONNECTIONS, "accept: %m");
		progress_change_watch(listener->cm->progress, socket, 0);
		progress_start_timer(listener->cm->progress, &listener->pause, SHORTAGE_PAUSE);
	}
}

static void on_pause_over(struct timer *pause)
{
	struct listener *listener = container_of(pause, struct listener, pause);

	progress_change_watch(listener->cm->progress, &listener->socket, EPOLLIN);
}

static DAT_RETURN start(struct listener *listener, DAT_CONN_QUAL qualifier)
{
	const DAT_RETURN in_use = failure(DAT_CONN_QUAL_IN_USE, DAT_NO_SUBTYPE);
	const struct sockaddr_in service = scm_service_address(listener->cm->address.sin_addr, qualifier);

	/* Port 0 and the privileged ones count as taken, so that a program goes on to the next. */
	if (!service.sin_port)
		return in_use;

	const int fd = listener->socket.fd = scm_socket_open();

	if (fd < 0)
		return scm_failure("socket");
	if (bind(fd, (const struct sockaddr *)&service, sizeof(service)) != 0 || listen(fd, SOMAXCONN) != 0)
		return errno == EADDRINUSE || errno == EACCES ? in_use : scm_failure("listening");
	return scm_socket_watch(listener->cm, &listener->socket, fd, EPOLLIN) ? DAT_SUCCESS : scm_failure("epoll");
}

DAT_RETURN cm_listen(struct cm *cm, struct psp *psp, DAT_CONN_QUAL qualifier, struct listener **listener)
{
	struct listener *made = malloc(sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	*made = (struct listener){
		.cm = cm,
		.psp = psp,
		.socket = { .fd = -1, .ready = on_client },
		.pause.expired = on_pause_over,
	};
	list_init(&made->strangers);

	const DAT_RETURN ret = start(made, qualifier);

	if (ret == DAT_SUCCESS)
		*listener = made;
	else
		cm_stop_listening(made);
	return ret;
}

void cm_stop_listening(struct listener *listener)
{
	while (listener->stranger_count)
		scm_connection_free(oldest_stranger(listener));
	progress_cancel_timer(listener->cm->progress, &listener->pause);
	scm_socket_close(listener->cm, &listener->socket);
	free(listener);
}
