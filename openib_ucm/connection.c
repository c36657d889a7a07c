/* A connection's record: finding it, repeating its messages, and ending it. */
#include <stdlib.h>

#include "dapl/util/clock.h"
#include "openib_ucm/names.h"
#include "openib_ucm/roce_version.h"
#include "openib_ucm/ucm.h"

/* An id also serves as a port, which has 24 bits. */
enum {
	LARGEST_ID = 0xffffff
};
/* While the acceptor says that it is still deciding, the waits between repeats stay this short. */
enum {
	DOUBLINGS_WHILE_ANSWERED = 3
};
/* Failed attempts in time-wait are bounded, since anyone can make attempts fail at any rate. */
enum {
	MOST_FAILED = 4096
};
#define LONGEST_WAIT (3600 * SECOND)

static int by_id(const void *left, const void *right)
{
	return COMPARE(((const struct ucm_connection *)left)->outgoing.sender_id,
		       ((const struct ucm_connection *)right)->outgoing.sender_id);
}

static int by_request(const void *left, const void *right)
{
	return origin_compare(&((const struct ucm_connection *)left)->origin,
			      &((const struct ucm_connection *)right)->origin);
}

struct ucm_connection *ucm_find_by_id(const struct cm *cm, uint32_t id)
{
	struct ucm_connection key;

	key.outgoing.sender_id = id;
	return tree_find(&cm->by_id, &key, by_id);
}

struct ucm_connection *ucm_find_by_request(const struct cm *cm, const struct message *message)
{
	struct ucm_connection key;

	key.origin = origin_of(message);
	return tree_find(&cm->by_request, &key, by_request);
}

struct message ucm_reply_to(const struct message *message, enum message_operation operation)
{
	struct message reply = {
		.version = MESSAGE_VERSION,
		.operation = operation,
		.source = message->destination,
		.destination = message->source,
		.source_port = message->destination_port,
		.destination_port = message->source_port,
		.sender_service_qp = message->receiver_service_qp,
		.receiver_service_qp = message->sender_service_qp,
		.sender_id = message->receiver_id,
		.receiver_id = message->sender_id,
		.read_depth = message->read_depth,
		.mtu = message->mtu,
		.features_taken = message_needs_roce_v1(message) ? FEATURE_ROCE_V1 : 0,
	};

	/* DAPL 2.1.10 reads from a reject's QP type which kind of event to give. */
	reply.source.qp_type = message->source.qp_type;
	return reply;
}

void ucm_send_again(struct ucm_connection *connection)
{
	/* Never back to 0: DAPL 2.1.10 takes a request with that count for a new one. */
	if (connection->outgoing.repeat < UINT8_MAX)
		connection->outgoing.repeat++;
	ah_cache_send(&connection->cm->ah_cache, &connection->peer, &connection->outgoing);
}

void ucm_send_once(struct ucm_connection *connection, enum message_operation operation)
{
	struct message message = connection->outgoing;

	message.operation = operation;
	message.repeat = 0;
	message.data_size = 0;
	ah_cache_send(&connection->cm->ah_cache, &connection->peer, &message);
}

static void send_first(struct ucm_connection *connection, enum message_operation operation)
{
	connection->outgoing.operation = operation;
	connection->outgoing.repeat = 0;
	ah_cache_send(&connection->cm->ah_cache, &connection->peer, &connection->outgoing);
}

void ucm_send_until_answered(struct ucm_connection *connection, enum ucm_stage stage, enum message_operation operation,
			     const struct schedule *schedule)
{
	connection->stage = stage;
	connection->schedule = schedule;
	connection->repeats_left = schedule->repeats;
	connection->doublings = 0;
	send_first(connection, operation);
	event_loop_start_timer(connection->cm->loop, &connection->timer, schedule->first_wait);
}

void ucm_keep_waiting(struct ucm_connection *connection)
{
	connection->repeats_left = connection->schedule->repeats;
	connection->doublings = MIN(connection->doublings, DOUBLINGS_WHILE_ANSWERED);
}

static void repeat(struct ucm_connection *connection)
{
	uint64_t wait = connection->schedule->first_wait;

	for (uint32_t i = 0; i < connection->doublings && wait < LONGEST_WAIT; i++)
		wait *= 2;
	connection->doublings++;
	connection->repeats_left--;
	ucm_send_again(connection);
	event_loop_start_timer(connection->cm->loop, &connection->timer, wait);
}

void ucm_enter_time_wait(struct ucm_connection *connection)
{
	struct cm *cm = connection->cm;

	if (connection->was_connected) {
		time_wait_add(connection->requested && connection->core.datagrams ? &cm->resolve_time_waits
										  : &cm->time_waits,
			      &connection->origin);
		ucm_connection_free(connection);
		return;
	}

	/* Nothing acknowledges a reject. */
	const bool unacknowledged = !connection->requested && message_is_reject(&connection->outgoing);

	connection->stage = UCM_TIME_WAIT;
	connection->ended_at = clock_now();
	if (cm->failed_count == MOST_FAILED)
		ucm_connection_free(container_of(cm->failed.next, struct ucm_connection, link));
	list_remove(&connection->link);
	list_append(&cm->failed, &connection->link);
	cm->failed_count++;
	event_loop_start_timer(cm->loop, &connection->timer, unacknowledged ? cm->long_time_wait : cm->time_wait);
}

static void on_timer(struct timer *timer)
{
	struct ucm_connection *connection = container_of(timer, struct ucm_connection, timer);

	if (connection->stage == UCM_TIME_WAIT)
		ucm_connection_free(connection);
	else if (connection->repeats_left)
		repeat(connection);
	else if (connection->stage == UCM_DISCONNECTING)
		ucm_enter_time_wait(connection);
	else
		connection_report_end(&connection->core, END_UNREACHABLE, NO_PRIVATE_DATA);
}

void ucm_refuse(struct ucm_connection *connection, enum message_operation operation, struct private_data data)
{
	message_set_data(&connection->outgoing, data);
	send_first(connection, operation);
	ucm_enter_time_wait(connection);
}

void ucm_establish(struct ucm_connection *connection, struct private_data data)
{
	handshake_finish(&connection->handshake, &connection->core);
	if (connection->requested)
		ucm_send_once(connection, MESSAGE_RTU);
	event_loop_cancel_timer(connection->cm->loop, &connection->timer);
	connection->stage = UCM_CONNECTED;
	connection->was_connected = true;
	connection_report_established(&connection->core, data);
}

void ucm_report_end(struct ucm_connection *connection, enum connection_end end, struct private_data data)
{
	connection->stage = UCM_TIME_WAIT; /* so that its release tells the peer nothing */
	connection_report_end(&connection->core, end, data);
}

void cm_release(struct connection *released)
{
	struct ucm_connection *connection = ucm_connection_of(released);
	const struct schedule *schedule = &connection->cm->disconnect_schedule;
	/* After an accept the requester may be connected, though it has not said so yet. */
	const bool peer_may_be_connected = connection->stage == UCM_CONNECTED || connection->stage == UCM_ACCEPTING;

	handshake_release(&connection->handshake);
	if (connection->stage == UCM_LOOKING_UP) {
		ucm_cancel_lookup(connection);
		ucm_connection_free(connection);
	} else if (peer_may_be_connected && !released->datagrams) {
		message_set_data(&connection->outgoing, NO_PRIVATE_DATA);
		ucm_send_until_answered(connection, UCM_DISCONNECTING, MESSAGE_DREQ, schedule);
		if (!schedule->repeats)
			ucm_enter_time_wait(connection);
	} else if (connection->stage == UCM_CONNECTED || connection->stage == UCM_TIME_WAIT) {
		ucm_enter_time_wait(connection);
	} else {
		ucm_refuse(connection, MESSAGE_REJ_CM, NO_PRIVATE_DATA);
	}
}

struct ucm_connection *ucm_connection_new(struct cm *cm, const struct message *request)
{
	struct ucm_connection *connection = calloc(1, sizeof(*connection));

	if (!connection)
		return NULL;
	connection->cm = cm;
	connection->requested = !request;
	connection->timer.expired = on_timer;
	list_append(&cm->connections, &connection->link);
	if (request) {
		connection->origin = origin_of(request);
		connection->incoming = *request;
		connection->outgoing = ucm_reply_to(request, MESSAGE_REP);
	}
	do
		cm->last_id = cm->last_id % LARGEST_ID + 1;
	while (ucm_find_by_id(cm, cm->last_id));
	connection->outgoing.sender_id = cm->last_id;
	if (tree_add(&cm->by_id, connection, by_id) && (!request || tree_add(&cm->by_request, connection, by_request)))
		return connection;
	ucm_connection_free(connection);
	return NULL;
}

void ucm_connection_free(struct ucm_connection *connection)
{
	struct cm *cm = connection->cm;

	event_loop_cancel_timer(cm->loop, &connection->timer);
	tree_remove(&cm->by_id, connection, by_id);
	tree_remove(&cm->by_request, connection, by_request);
	list_remove(&connection->link);
	if (connection->ended_at)
		cm->failed_count--;
	free(connection);
}
