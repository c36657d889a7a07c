/* The connection manager that trades QP details over a TCP socket, which then stays open to show the peer's end. */
#pragma once

#include "dapl/net/socket.h"
#include "dapl/net/tcp_connector.h"
#include "dapl/net/tcp_listener.h"
#include "openib_common/handshake/handshake.h"

struct cm {
	struct path_config path_config;
	struct sockaddr_in address;
	struct in_addr netmask;
	struct event_loop *loop;
	uint64_t timeout;	 /* for a client's request */
	struct list unconfirmed; /* the connections that await an RTU */
};

enum scm_stage {
	SCM_CONNECTING,
	SCM_AWAITING_ANSWER,
	SCM_RESOLVING_ACCEPTOR, /* the RTU waits for the path */
	SCM_AWAITING_REQUEST,	/* the core does not know of it yet */
	SCM_UNANSWERED,
	SCM_RESOLVING_REQUESTER, /* the answer waits for the path */
	SCM_AWAITING_RTU,
	SCM_CONNECTED,
	SCM_ENDED,
};

struct scm_connection {
	struct connection core;
	struct cm *cm;
	enum scm_stage stage;
	struct watch socket; /* -1 until TCP has connected */
	struct timer timer;
	struct handshake handshake;
	struct message request; /* ours, or the peer's */
	struct message answer;

	/* Of a requester. */
	struct tcp_connector connector;
	struct ibv_gid_entry better_gid;

	/* Of an acceptor. */
	struct pending_conn pending;  /* while it awaits the request */
	struct conn_param conn_param; /* their data is in `answer` */
	struct list unconfirmed;

	size_t input_size;
	uint8_t input[MESSAGE_MAX_SIZE + WORD_SIZE];
};

static inline struct scm_connection *scm_connection_of(struct connection *connection)
{
	return container_of(connection, struct scm_connection, core);
}

/* DAPL 2.1.10's mapping, which the wire fixes. */
static inline struct sockaddr_in scm_service_address(struct in_addr host, DAT_CONN_QUAL qualifier)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons((uint16_t)(qualifier + 1000)),
				     .sin_addr = host };
}

/* connection.c: what both roles share. */

/* The new connection has no socket yet. Null if memory runs out. */
struct scm_connection *scm_connection_new(struct cm *cm, enum scm_stage stage);
void scm_connection_free(struct scm_connection *connection);
/* Adds what has arrived to the input. False if the peer has closed, or sent more than any message. */
bool scm_receive(struct scm_connection *connection);
/* Each of these writes in one call, which DAPL 2.1.10 needs. On failure errno is set. */
bool scm_send(const struct scm_connection *connection, const struct message *message);
bool scm_send_word(const struct scm_connection *connection, uint16_t version, enum message_operation operation);
/* Both report to the core, which may release the connection. `taken` bytes of the input have been used. */
void scm_establish(struct scm_connection *connection, size_t taken, struct private_data data);
void scm_report_end(struct scm_connection *connection, enum connection_end end, struct private_data data);
/* Starts from the GID that DAPL 2.1.10 would use, if that is of the peer's kind, or the peer is null. */
bool scm_begin_handshake(struct scm_connection *connection, const union ibv_gid *peer);

/* connect.c: the requester's handler. */

void scm_on_answer(struct scm_connection *connection);

/* listen.c and accept.c: the acceptor's handlers. */

void scm_on_request(struct scm_connection *connection);
void scm_on_rtu(struct scm_connection *connection);
/* Takes the RTUs that have arrived from that host. */
void scm_catch_up(struct cm *cm, struct in_addr host);
void scm_refuse(struct scm_connection *connection, enum message_operation operation, struct private_data data);
