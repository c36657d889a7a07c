/* The connection manager. A connection begins on a socket, which it then lends to its QP. Under the adapter's mutex. */
#pragma once

#include <sys/un.h>

#include "dapl/net/socket.h"
#include "dapl/net/tcp_connector.h"
#include "dapl/net/tcp_listener.h"
#include "dapl/provider/cm.h"
#include "soft/qp/qp.h"
#include "soft/shm/fd_message.h"
#include "soft/wire/cm_msg.h"

struct cm {
	struct device *device;
	struct event_loop *loop;
	struct list lingering;
	int unconfirmed;     /* an epoll descriptor over the connections that we have accepted */
	struct list streams; /* established on TCP */
	struct timer liveness_check;
	struct list passing; /* connections that wait to pass descriptors */
	struct timer passing_retry;
	struct fallback last_fallback; /* that a listener has met */
	uint32_t passing_failures;     /* in a row */
};

enum stage {
	/* A requester's stages. */
	STAGE_CONNECTING,
	STAGE_AWAITING_INVITATION,
	STAGE_AWAITING_ANSWER,
	/* An acceptor's stages. */
	STAGE_AWAITING_REQUEST,
	STAGE_UNANSWERED,
	STAGE_AWAITING_CONFIRMATION,
	/* The stages of both. */
	STAGE_ESTABLISHED,
};

/* The descriptors that come with a request on the Unix socket. An invitation brings only the first. */
enum passed_fd {
	PASSED_DOORBELL,
	PASSED_RING,
	MAX_PASSED_FDS,
};

/* What is known of a TCP peer's host. */
struct liveness {
	struct list link;
	uint32_t segments;	/* that had come from the host at the last check */
	uint64_t answered_at;	/* the time of the last check that found more segments */
	uint64_t unanswered_at; /* the first check since then that found data of ours unanswered, or NEVER */
};

struct soft_connection {
	struct connection core;
	struct cm *cm;
	enum stage stage;
	struct watch socket;
	bool is_local; /* the socket is a Unix one */
	struct timer timer;
	struct pending_conn pending;
	uint32_t features; /* as offered, and after the answer as taken */
	struct qp *qp;
	struct ring ring; /* until the QP takes it over */
	struct task on_end;
	struct liveness liveness;

	struct list passing_link;

	/* Of a requester. */
	struct tcp_connector connector;
	bool needs_tcp;	   /* shared memory has been tried and has failed */
	uint32_t refusals; /* on the Unix socket */
	uint8_t request[CM_MSG_SIZE];

	uint8_t input[CM_MSG_SIZE];
	size_t input_size;
	int passed_fds[MAX_PASSED_FDS];
	bool has_lost_fds;
};

enum cm_msg_result {
	CM_MSG_INCOMPLETE,
	CM_MSG_COMPLETE,
	CM_MSG_MALFORMED,
	CM_MSG_CLOSED,
};

/* connection.c */

struct soft_connection *connection_new(struct cm *cm, enum stage stage);
void connection_free(struct soft_connection *connection);
/* Closes the socket, and frees whatever was set up over it. */
void connection_close_socket(struct soft_connection *connection);
struct cm_msg connection_cm_msg(const struct soft_connection *connection, enum cm_msg_type type,
				struct private_data data);
/* Takes note of who sent a request or an accept. */
bool connection_note_peer(struct soft_connection *connection, const struct cm_msg *cm_msg);
/* Logs a step of the connection, with the peer's address. */
void connection_log(const struct soft_connection *connection, const char *step);
/* Starts the QP and tells the core, of success or failure. */
void connection_establish(struct soft_connection *connection, struct private_data data);

/* socket.c: sockets, and connection messages on them. */

/* The qualifier's port at that address. */
union address service_address(union address address, DAT_CONN_QUAL qualifier);
/* The Unix socket beside that port. It is in the abstract namespace, so it shares the port's network namespace. */
socklen_t local_service_address(struct sockaddr_un *local, const union address *service);
int local_socket_open(void);
/* The number that stands for the port of a requester on a Unix socket. The name must end in zeros. */
DAT_PORT_QUAL local_port_qualifier(const struct sockaddr_un *name);
/* Has TCP give up when the peer takes nothing for that long, even if its host answers. 0 is no limit. */
void tcp_limit_silence(int fd, uint64_t time);
/* Sets the options of a socket that will carry frames. Those that it accepts inherit them. */
void tcp_prepare(const struct device *device, int fd);
/* On a Unix socket, that many descriptors go along. False, with errno set, unless all of it has gone. */
bool cm_msg_send(const struct soft_connection *connection, enum cm_msg_type type, struct private_data data);
/* Reads no byte past the connection message. */
enum cm_msg_result cm_msg_recv(struct soft_connection *connection, struct cm_msg *cm_msg);

/* passing.c: trading the descriptors of shared memory on the Unix socket. */

/* Sends the invitation or the request, now or soon. A failure is handed to one of the two *_on_no_passing calls. */
void passing_send(struct soft_connection *connection);
/* Maps the memory that has come with the peer's message. False, with a line in the log, if that fails. */
bool passing_take(struct soft_connection *connection);
/* Closes the descriptors that have come, and stops waiting to send ours. */
void passing_cancel(struct soft_connection *connection);

/* connect.c and listen.c: the handlers of each stage. Any of them may free the connection. */

void connect_on_invitation(struct soft_connection *connection);
void connect_on_no_passing(struct soft_connection *connection, bool has_peer_left);
void connect_on_answer(struct soft_connection *connection);
void connect_try_again(struct soft_connection *connection);
void listen_on_no_passing(struct soft_connection *connection);
void listen_on_request(struct soft_connection *connection);
void listen_on_confirmation(struct soft_connection *connection);
/* Takes every confirmation that has arrived. */
void listen_catch_up(struct cm *cm);

/* liveness.c: telling a TCP peer whose host is gone from one that is only stopped. */

void liveness_watch(struct soft_connection *connection);

/* linger.c: closing a TCP socket without losing what is still on its way. */

/* Takes over the socket and the buffer. The output ends with our CLOSE, or that has gone already. */
void linger(struct cm *cm, int fd, struct buffer *output);
/* Waits, for a bounded time, until the peers have all our data. */
void linger_finish_all(struct cm *cm);
