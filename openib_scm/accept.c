/* The acceptor's answer to a request. */
#include "openib_scm/scm.h"

/* Both ends of a path must use one version of RoCE. */
static const struct ibv_gid_entry *match_better_gid(const struct device *device, const struct message *request)
{
	if (!(request->features_offered & FEATURE_BETTER_GID) || !device_is_ethernet(device))
		return NULL;

	const struct ibv_gid_entry *gid = port_gid_in_kind(device, &request->better_gid);

	return gid && gid->gid_type == request->better_gid_type ? gid : NULL;
}

static void on_ready(struct handshake *handshake, bool ready);

static enum readiness prepare_answer(struct scm_connection *connection, const struct ibv_gid_entry *better)
{
	const struct message *asked = &connection->request;
	struct connection *request = &connection->core;
	struct message answer = {
		.version = asked->version,
		.operation = MESSAGE_REP,
		.sender = scm_service_address(connection->cm->address.sin_addr, request->ends.local_qualifier),
	};

	if (!scm_begin_handshake(connection, better ? NULL : &asked->source.gid))
		return PATH_FAILED;
	handshake_put_param(&connection->handshake, request, &connection->conn_param, &answer);
	if (better) {
		connection->handshake.gid = *better;
		answer.features_taken = FEATURE_BETTER_GID;
		answer.better_gid = better->gid;
		answer.better_gid_type = better->gid_type;
	}
	connection->answer = answer;
	connection->conn_param.data = message_data(&connection->answer);
	return handshake_connect(&connection->handshake, request, asked,
				 better ? &asked->better_gid : &asked->source.gid, &connection->answer, on_ready);
}

/* False if the accept has failed. */
static bool proceed(struct scm_connection *connection, enum readiness readiness)
{
	/* Two ports on one segment may have IP addresses with no route between them. */
	if (readiness == PATH_FAILED && (connection->answer.features_taken & FEATURE_BETTER_GID))
		readiness = prepare_answer(connection, NULL);
	if (readiness != PATH_READY)
		return readiness == PATH_PENDING;
	/* This wait has no limit: the requester may be stopped, and the socket shows if it is gone. */
	connection->stage = SCM_AWAITING_RTU;
	list_append(&connection->cm->unconfirmed, &connection->unconfirmed);
	return scm_send(connection, &connection->answer);
}

static void on_ready(struct handshake *handshake, bool ready)
{
	struct scm_connection *connection = container_of(handshake, struct scm_connection, handshake);

	/* The stage stays, so that the release refuses the request. */
	if (!proceed(connection, ready ? PATH_READY : PATH_FAILED))
		connection_report_end(&connection->core, END_FAILED, NO_PRIVATE_DATA);
}

bool cm_accept(struct connection *request, const struct conn_param *conn_param)
{
	struct scm_connection *connection = scm_connection_of(request);
	const struct ibv_gid_entry *better = match_better_gid(connection->cm->path_config.device, &connection->request);

	connection->stage = SCM_RESOLVING_REQUESTER;
	connection->conn_param = *conn_param;
	return proceed(connection, prepare_answer(connection, better));
}

void cm_note_traffic(struct connection *accepted)
{
	(void)accepted; /* TCP brings the RTU in any case */
}

void scm_on_rtu(struct scm_connection *connection)
{
	const bool open = scm_receive(connection);

	if (connection->input_size >= WORD_SIZE && word_operation(connection->input) == MESSAGE_RTU)
		scm_establish(connection, WORD_SIZE, NO_PRIVATE_DATA);
	else if (connection->input_size >= WORD_SIZE || !open)
		scm_report_end(connection, END_FAILED, NO_PRIVATE_DATA);
}

void scm_catch_up(struct cm *cm, struct in_addr host)
{
	list_for_each_safe(struct scm_connection, connection, &cm->unconfirmed, unconfirmed)
		if (connection->core.ends.remote_address.v4.sin_addr.s_addr == host.s_addr)
			scm_on_rtu(connection);
}

/* The request's own header goes back: DAPL 2.1.10 reads the kind of event to give from its QP type. */
void scm_refuse(struct scm_connection *connection, enum message_operation operation, struct private_data data)
{
	connection->request.operation = operation;
	message_set_data(&connection->request, data);
	scm_send(connection, &connection->request);
}

void cm_reject(struct connection *request, struct private_data data)
{
	scm_refuse(scm_connection_of(request), MESSAGE_REJ_USER, data);
	scm_connection_free(scm_connection_of(request));
}
