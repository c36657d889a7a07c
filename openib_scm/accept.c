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

bool cm_accept(struct connection *request, const struct connection_terms *terms)
{
	struct scm_connection *connection = scm_connection_of(request);
	struct cm *cm = connection->cm;
	const struct message *asked = &connection->request;
	const struct ibv_gid_entry *better = match_better_gid(cm->fabric.device, asked);
	struct message answer = { .version = asked->version, .operation = MESSAGE_REP };

	if (!scm_begin_handshake(connection, better ? NULL : &asked->source.gid))
		return false;
	answer.sender = scm_service_address(cm->address.sin_addr, request->ends.local_qualifier);
	handshake_state_terms(&connection->handshake, request, terms, &answer);
	if (better) {
		connection->handshake.gid = *better;
		answer.features_taken = FEATURE_BETTER_GID;
		answer.better_gid = better->gid;
		answer.better_gid_type = better->gid_type;
	}
	if (!handshake_connect(&connection->handshake, request, asked, better ? &asked->better_gid : &asked->source.gid,
			       &answer) ||
	    !scm_send(connection, &answer))
		return false;
	connection->stage = SCM_AWAITING_RTU;
	progress_start_timer(cm->progress, &connection->timer, cm->patience);
	return true;
}

void scm_on_rtu(struct scm_connection *connection)
{
	const bool open = scm_receive(connection);
	const uint8_t *word = connection->input;

	if (connection->input_size >= SCM_WORD_SIZE && (word[2] << 8 | word[3]) == MESSAGE_RTU)
		scm_establish(connection, SCM_WORD_SIZE, NO_PRIVATE_DATA);
	else if (connection->input_size >= SCM_WORD_SIZE || !open)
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
