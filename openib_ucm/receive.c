/* What each message does to the connection that it belongs to. */
#include "dapl/util/clock.h"
#include "openib_ucm/ucm.h"

/* No network holds a datagram back for longer. */
#define LONGEST_DELAY (2 * SECOND)

static void on_repeated_request(struct ucm_connection *connection)
{
	const bool was_refused = connection->stage == UCM_TIME_WAIT && message_is_reject(&connection->outgoing);
	const bool is_unanswered = connection->stage == UCM_UNANSWERED || connection->stage == UCM_RESOLVING;

	if (connection->stage == UCM_ACCEPTING || was_refused)
		ucm_send_again(connection);
	else if (is_unanswered && (connection->incoming.features_offered & FEATURE_WAIT))
		ucm_send_once(connection, MESSAGE_WAIT);
	else if (connection->stage == UCM_TIME_WAIT)
		ucm_send_once(connection, MESSAGE_REJ_CM);
}

/* A request that is no repeat, and comes long after the end, is from a new process that has the old one's numbers. */
static bool is_successor(const struct message *request, uint64_t ended_at)
{
	return request->repeat == 0 && clock_now() - ended_at > LONGEST_DELAY;
}

static void on_request(struct cm *cm, const struct message *request)
{
	struct ucm_connection *connection = ucm_find_by_request(cm, request);
	const struct time_wait_entry *ended = connection ? NULL : time_wait_find(&cm->time_waits, request);

	if (connection && !(connection->stage == UCM_TIME_WAIT && is_successor(request, connection->ended_at))) {
		on_repeated_request(connection);
		return;
	}
	if (ended && !is_successor(request, ended->ended_at))
		return;
	if (connection)
		ucm_connection_free(connection);
	if (handshake_is_sound(request))
		ucm_on_new_request(cm, request);
}

static bool is_from_peer(const struct ucm_connection *connection, const struct message *message)
{
	const struct message *own = &connection->outgoing;

	return connection->stage != UCM_LOOKING_UP && message->sender_service_qp == own->receiver_service_qp &&
	       ucm_service_id(message->source_port) == ucm_service_id(own->destination_port) &&
	       (!own->receiver_id || !message->sender_id || message->sender_id == own->receiver_id);
}

static struct ucm_connection *find(const struct cm *cm, const struct message *message)
{
	struct ucm_connection *connection;

	if (message->receiver_id)
		connection = ucm_find_by_id(cm, message->receiver_id);
	else if (message->sender_id) /* a requester that gives up before it has an answer */
		connection = ucm_find_by_request(cm, message);
	else /* DAPL 2.1.10, when nobody listens; a requester's port is its id */
		connection = ucm_find_by_id(cm, message->destination_port);
	return connection && is_from_peer(connection, message) ? connection : NULL;
}

static void on_repeated_accept(struct ucm_connection *connection, const struct message *answer)
{
	struct message reply = ucm_reply_to(answer, MESSAGE_REJ_CM);

	if (connection->was_connected)
		ucm_send_once(connection, MESSAGE_RTU);
	else
		ah_cache_send(&connection->cm->ah_cache, &connection->peer, &reply);
}

static void on_disconnect(struct ucm_connection *connection, const struct message *message)
{
	const struct message reply = ucm_reply_to(message, MESSAGE_DREP);

	ah_cache_send(&connection->cm->ah_cache, &connection->peer, &reply);
	if (connection->stage == UCM_DISCONNECTING)
		ucm_enter_time_wait(connection);
	else if (connection->stage == UCM_RESOLVING) /* the core would take a disconnect as proof of a connection */
		ucm_report_end(connection, END_REFUSED, NO_PRIVATE_DATA);
	else if (connection->stage != UCM_TIME_WAIT)
		ucm_report_end(connection, END_DISCONNECTED, NO_PRIVATE_DATA);
}

static void dispatch(struct ucm_connection *connection, const struct message *message)
{
	const enum ucm_stage stage = connection->stage;

	switch (message->operation) {
	case MESSAGE_REP:
		if (stage == UCM_REQUESTING)
			ucm_on_accept(connection, message);
		else if (connection->requested && stage != UCM_RESOLVING)
			on_repeated_accept(connection, message);
		break;
	case MESSAGE_RTU:
		if (stage == UCM_ACCEPTING)
			ucm_establish(connection, NO_PRIVATE_DATA);
		break;
	case MESSAGE_REJ_USER:
	case MESSAGE_REJ_CM:
		if (stage < UCM_CONNECTED)
			ucm_report_end(connection, message->operation == MESSAGE_REJ_USER ? END_REJECTED : END_REFUSED,
				       message_data(message));
		break;
	case MESSAGE_WAIT:
		if (stage == UCM_REQUESTING)
			ucm_keep_waiting(connection);
		break;
	case MESSAGE_DREQ:
		on_disconnect(connection, message);
		break;
	default:
		if (stage == UCM_DISCONNECTING)
			ucm_enter_time_wait(connection);
		break;
	}
}

/* Answers a message of no known connection, if its sender would otherwise go on repeating it. */
static void on_stray(struct cm *cm, const struct message *message)
{
	enum message_operation answer = MESSAGE_DREP;

	if (message->operation == MESSAGE_REP)
		answer = time_wait_find(&cm->time_waits, message) || time_wait_find(&cm->resolve_time_waits, message)
				 ? MESSAGE_RTU
				 : MESSAGE_REJ_CM;
	else if (message->operation != MESSAGE_DREQ)
		return;

	const struct message reply = ucm_reply_to(message, answer);

	ah_cache_send(&cm->ah_cache, &message->source, &reply);
}

void ucm_on_message(struct service *service, const struct message *message)
{
	struct cm *cm = container_of(service, struct cm, service);

	log_message(LOG_CONNECTIONS, "operation %u, repeat %u, from id %u of QP %#x to id %u", message->operation,
		    message->repeat, message->sender_id, message->sender_service_qp, message->receiver_id);
	if (!path_config_can_reach(&cm->path_config, &message->source))
		return;
	if (message->operation == MESSAGE_REQ) {
		on_request(cm, message);
		return;
	}

	struct ucm_connection *connection = find(cm, message);

	if (connection)
		dispatch(connection, message);
	else
		on_stray(cm, message);
}
