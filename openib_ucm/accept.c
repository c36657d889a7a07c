/* The acceptor: listening, and answering a request. */
#include <stdlib.h>

#include "openib_ucm/address.h"
#include "openib_ucm/names.h"
#include "openib_ucm/roce_version.h"
#include "openib_ucm/ucm.h"

struct listener {
	uint16_t service_id;
	struct cm *cm;
	struct service_point *point;
	struct name_publisher *publisher; /* or null */
};

static int by_service_id(const void *left, const void *right)
{
	return COMPARE(((const struct listener *)left)->service_id, ((const struct listener *)right)->service_id);
}

static struct listener *find_listener(const struct cm *cm, DAT_CONN_QUAL qualifier)
{
	const struct listener key = { .service_id = ucm_service_id(qualifier) };

	return tree_find(&cm->listeners, &key, by_service_id);
}

DAT_RETURN cm_listen(struct cm *cm, struct service_point *point, DAT_CONN_QUAL qualifier, struct listener **listener)
{
	/* Service 0 counts as taken, so that a program goes on to the next. */
	if (!ucm_service_id(qualifier) || find_listener(cm, qualifier))
		return failure(DAT_CONN_QUAL_IN_USE, DAT_NO_SUBTYPE);

	struct listener *made = malloc(sizeof(*made));

	if (made)
		*made = (struct listener){ .service_id = ucm_service_id(qualifier), .cm = cm, .point = point };
	if (!made || !tree_add(&cm->listeners, made, by_service_id)) {
		free(made);
		return out_of(DAT_RESOURCE_MEMORY);
	}
	if (cm->uses_names)
		made->publisher = ucm_publish(cm, qualifier);
	*listener = made;
	return DAT_SUCCESS;
}

void cm_stop_listening(struct listener *listener)
{
	ucm_withdraw(listener->publisher);
	tree_remove(&listener->cm->listeners, listener, by_service_id);
	free(listener);
}

/* DAPL 2.1.10 takes an answer only from the LID that it asked, though a port may have several. */
static uint16_t lid_to_answer_from(struct path_config *path_config, const struct message *request)
{
	const uint16_t asked = request->destination.lid;

	return device_is_ethernet(path_config->device) || port_has_lid(path_config, asked)
		       ? asked
		       : path_config_next_lid(path_config);
}

void ucm_on_new_request(struct cm *cm, const struct message *request)
{
	const struct device *device = cm->path_config.device;
	const struct listener *listener = find_listener(cm, request->destination_port);
	const struct ibv_gid_entry *gid =
		gid_for_message(device, port_gid_in_kind(device, &request->source.gid), request);
	struct ucm_connection *connection = gid ? ucm_connection_new(cm, request) : NULL;

	if (!connection)
		return;
	handshake_init(&connection->handshake, &cm->path_config, lid_to_answer_from(&cm->path_config, request), gid);
	connection->stage = UCM_UNANSWERED;
	connection->peer = request->source;
	connection->peer.qp_number = request->sender_service_qp;
	connection->outgoing.source = connection->handshake.local;
	connection->outgoing.source.qp_type = request->source.qp_type;
	connection->outgoing.features_taken = (request->features_offered & FEATURE_WAIT) | roce_version_feature(gid);
	connection->core.datagrams = request->source.qp_type == IBV_QPT_UD;
	connection->core.ends.remote_address = ucm_address_encode(&connection->peer, device_is_ethernet(device));
	connection->core.ends.remote_qualifier = request->source_port;
	if (listener)
		service_point_report_request(listener->point, &connection->core, message_data(request));
	else
		cm_release(&connection->core);
}

static void send_accept(struct ucm_connection *connection)
{
	ucm_send_until_answered(connection, UCM_ACCEPTING, MESSAGE_REP, &connection->cm->accept_schedule);
}

static void on_ready(struct handshake *handshake, bool ready)
{
	struct ucm_connection *connection = container_of(handshake, struct ucm_connection, handshake);

	if (ready)
		send_accept(connection);
	else
		connection_report_end(&connection->core, END_FAILED, NO_PRIVATE_DATA);
}

bool cm_accept(struct connection *request, const struct conn_param *conn_param)
{
	struct ucm_connection *connection = ucm_connection_of(request);
	const struct message *asked = &connection->incoming;

	connection->stage = UCM_RESOLVING;
	handshake_put_param(&connection->handshake, request, conn_param, &connection->outgoing);

	const enum readiness readiness = handshake_connect(&connection->handshake, request, asked, &asked->source.gid,
							   &connection->outgoing, on_ready);

	if (readiness == PATH_READY)
		send_accept(connection);
	return readiness != PATH_FAILED;
}

void cm_note_traffic(struct connection *accepted)
{
	struct ucm_connection *connection = ucm_connection_of(accepted);

	if (connection->stage == UCM_ACCEPTING)
		ucm_establish(connection, NO_PRIVATE_DATA);
}

void cm_reject(struct connection *request, struct private_data data)
{
	ucm_refuse(ucm_connection_of(request), MESSAGE_REJ_USER, data);
}
