/* The acceptor's answer to a request. */
#include "openib_scm/scm.h"

/* Both ends of a path must use one version of RoCE. */
static const struct ibv_gid_entry *match_better_gid(const struct device *device, const struct message *request)
{
	if (!(request->features_offered & FEATURE_BETTER_GID) || !device_is_ethernet(device))
		return NULL;

	const struct ibv_gid_entry *gid = fabric_gid_in_kind(device, &request->better_gid);

	return gid && gid->gid_type == request->better_gid_type ? gid : NULL;
}

static bool answer_with(struct scm_connection *connection, const struct connection_terms *terms,
			const struct ibv_gid_entry *better)
{
	const struct message *asked = &connection->request;
	struct connection *request = &connection->core;
	struct message answer = {
		.version = asked->version,
		.operation = MESSAGE_REP,
		.sender = scm_service_address(connection->cm->address.sin_addr, request->ends.local_qualifier),
	};

	if (!scm_begin_handshake(connection, better ? NULL : &asked->source.gid))
		return false;
	handshake_state_terms(&connection->handshake, request, terms, &answer);
	if (better) {
		connection->handshake.gid = *better;
		answer.features_taken = FEATURE_BETTER_GID;
		answer.better_gid = better->gid;
		answer.better_gid_type = better->gid_type;
	}
	return handshake_connect(&connection->handshake, request, asked,
				 better ? &asked->better_gid : &asked->source.gid, &answer) &&
	       scm_send(connection, &answer);
}

/* The wait for the RTU has no limit: the requester may be stopped, and the socket shows if it is gone. */
bool cm_accept(struct connection *request, const struct connection_terms *terms)
{
	struct scm_connection *connection = scm_connection_of(request);
	struct cm *cm = connection->cm;
	const struct ibv_gid_entry *better = match_better_gid(cm->fabric.device, &connection->request);

	/* Two ports on one segment may have IP addresses with no route between them. */
	if (!(better && answer_with(connection, terms, better)) && !answer_with(connection, terms, NULL))
		return false;
	connection->stage = SCM_AWAITING_RTU;
	return true;
}

void cm_note_traffic(struct connection *accepted)
{
	(void)accepted; /* TCP will bring the RTU */
}

void scm_on_rtu(struct scm_connection *connection)
{
	const bool open = scm_receive(connection);

	if (connection->input_size >= WORD_SIZE && word_operation(connection->input) == MESSAGE_RTU)
		scm_establish(connection, WORD_SIZE, NO_PRIVATE_DATA);
	else if (connection->input_size >= WORD_SIZE || !open)
		scm_report_end(connection, END_FAILED, NO_PRIVATE_DATA);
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
