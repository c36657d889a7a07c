/* The connection manager that trades QP details in datagrams, which get lost, repeated and reordered. */
#pragma once

#include "dapl/name/config.h"
#include "openib_common/handshake/handshake.h"
#include "openib_ucm/ah_cache.h"
#include "openib_ucm/time_wait.h"

/* How often a message is sent until it is answered. The wait doubles from the second repeat on. */
struct schedule {
	uint64_t first_wait;
	uint32_t repeats;
};

struct cm {
	struct path_config path_config;
	struct event_loop *loop;
	struct service service;
	struct ah_cache ah_cache;

	struct schedule request_schedule;
	struct schedule accept_schedule;
	struct schedule disconnect_schedule;
	uint64_t time_wait;
	uint64_t long_time_wait; /* after an end that the peer may not have heard of, and goes on asking about */

	bool uses_names;
	struct name_config names;

	struct tree listeners;
	struct list connections;
	struct list failed; /* attempts move here for their time-wait, the oldest first */
	uint32_t failed_count;
	struct tree by_id;
	struct tree by_request; /* the acceptor's connections */
	uint32_t last_id;
	struct time_waits time_waits;
	/* Of the datagram peers that this end resolved, since nothing acknowledges their RTU. */
	struct time_waits resolve_time_waits;
};

enum ucm_stage {
	UCM_LOOKING_UP, /* nothing has been sent, since the peer is known only by its IP address */
	UCM_REQUESTING,
	UCM_UNANSWERED,
	UCM_RESOLVING, /* the REP or the RTU waits for the path to the peer */
	UCM_ACCEPTING,
	UCM_CONNECTED,
	/* The core has released the connection, or is about to. */
	UCM_DISCONNECTING,
	UCM_TIME_WAIT, /* only for attempts that failed; an established connection leaves a `time_wait_entry` instead */
};

struct ucm_connection {
	struct connection core;
	struct cm *cm;
	struct list link;
	enum ucm_stage stage;
	bool requested;	       /* by this end */
	bool was_connected;    /* so a repeated accept is confirmed, whatever has happened since */
	struct lookup *lookup; /* in UCM_LOOKING_UP */
	struct handshake handshake;
	struct ib_address peer;	 /* the port that messages go to */
	struct origin origin;	 /* of the peer's request or accept */
	struct message incoming; /* that message itself */
	struct message outgoing; /* the last that was sent to be answered, or the reject. Its sender id is ours */

	struct timer timer; /* of the next repeat, or of the time-wait's end */
	const struct schedule *schedule;
	uint32_t repeats_left;
	uint32_t doublings;
	uint64_t ended_at; /* 0 until the connection is on the list of failed attempts */
};

static inline struct ucm_connection *ucm_connection_of(struct connection *connection)
{
	return container_of(connection, struct ucm_connection, core);
}

/* Only the low 16 bits of a qualifier count: DAPL 2.1.10 compares no more. */
static inline uint16_t ucm_service_id(DAT_CONN_QUAL qualifier)
{
	return (uint16_t)qualifier;
}

/* connection.c: records, repeats and the end. */

/* The new connection has an id, and nothing to send yet. An acceptor passes the request. Null if memory runs out. */
struct ucm_connection *ucm_connection_new(struct cm *cm, const struct message *request);
void ucm_connection_free(struct ucm_connection *connection);
struct ucm_connection *ucm_find_by_id(const struct cm *cm, uint32_t id);
/* Finds an acceptor's connection by any message from its requester. */
struct ucm_connection *ucm_find_by_request(const struct cm *cm, const struct message *message);
/* The header of an answer to that message, from where it was sent to. */
struct message ucm_reply_to(const struct message *message, enum message_operation operation);
/* Sends `outgoing` as it is. */
void ucm_send_again(struct ucm_connection *connection);
/* Sends a message with no data, and leaves `outgoing` alone. */
void ucm_send_once(struct ucm_connection *connection, enum message_operation operation);
/* Sends `outgoing` as that operation, again and again until the stage changes. */
void ucm_send_until_answered(struct ucm_connection *connection, enum ucm_stage stage, enum message_operation operation,
			     const struct schedule *schedule);
/* The peer is alive: the count of repeats starts over. */
void ucm_keep_waiting(struct ucm_connection *connection);
/* The core must have released the connection, which this may free. */
void ucm_enter_time_wait(struct ucm_connection *connection);
/* Sends a reject, and remembers it for the peer's repeats. */
void ucm_refuse(struct ucm_connection *connection, enum message_operation operation, struct private_data data);
/* Both report to the core, which may release the connection. */
void ucm_establish(struct ucm_connection *connection, struct private_data data);
void ucm_report_end(struct ucm_connection *connection, enum connection_end end, struct private_data data);

/* connect.c */

/* Starts a requester's connection, which has its remote qualifier. On failure nothing changes. */
DAT_RETURN ucm_send_request(struct ucm_connection *connection, const DAT_SOCK_ADDR *address,
			    const struct conn_param *conn_param);

/* receive.c, connect.c and accept.c: what arrives. */

void ucm_on_message(struct service *service, const struct message *message);
void ucm_on_accept(struct ucm_connection *connection, const struct message *answer);
void ucm_on_new_request(struct cm *cm, const struct message *request);
