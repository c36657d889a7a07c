/* The requester. */
#include "openib_ucm/address.h"
#include "openib_ucm/roce_version.h"
#include "openib_ucm/ucm.h"

DAT_RETURN cm_connect(struct cm *cm, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
		      const struct connection_terms *terms, struct connection **connection)
{
	const bool ethernet = device_is_ethernet(cm->fabric.device);
	struct fabric_address peer;
	const DAT_RETURN ret = ucm_address_decode(address, ethernet, &peer);

	if (ret != DAT_SUCCESS)
		return ret;

	const struct ibv_gid_entry *gid = fabric_gid_in_kind(cm->fabric.device, &peer.gid);

	if (!gid)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);

	struct ucm_connection *made = ucm_connection_new(cm, NULL);

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);

	struct message *request = &made->outgoing;

	made->peer = peer;
	made->core.ends.remote_address = ucm_address_encode(&peer, ethernet);
	made->core.ends.remote_qualifier = qualifier;
	made->core.ends.local_qualifier = request->sender_id;
	request->version = MESSAGE_VERSION;
	request->features_offered = FEATURE_WAIT | roce_version_feature(gid);
	request->destination = peer;
	request->destination.qp_number = 0;
	request->source_port = request->sender_id;
	request->destination_port = ucm_service_id(qualifier);
	request->sender_service_qp = cm->service.qp->qp_num;
	request->receiver_service_qp = peer.qp_number;
	handshake_init(&made->handshake, &cm->fabric, fabric_next_lid(&cm->fabric), gid);
	handshake_state_terms(&made->handshake, &made->core, terms, request);
	ucm_send_until_answered(made, UCM_REQUESTING, MESSAGE_REQ, &cm->request_schedule);
	*connection = &made->core;
	return DAT_SUCCESS;
}

static void on_ready(struct handshake *handshake, bool ready)
{
	struct ucm_connection *connection = container_of(handshake, struct ucm_connection, handshake);
	const struct message answer = connection->incoming; /* the report may free the connection */

	if (ready)
		ucm_establish(connection, message_data(&answer));
	else
		connection_report_end(&connection->core, END_FAILED, NO_PRIVATE_DATA);
}

void ucm_on_accept(struct ucm_connection *connection, const struct message *answer)
{
	struct message *own = &connection->outgoing;

	progress_cancel_timer(connection->cm->progress, &connection->timer);
	connection->stage = UCM_RESOLVING;
	connection->incoming = *answer;
	connection->origin = origin_of(answer);
	own->receiver_id = answer->sender_id;
	own->destination = answer->source;
	connection->handshake.gid = *gid_for_message(connection->cm->fabric.device, &connection->handshake.gid, answer);
	own->features_offered |= roce_version_feature(&connection->handshake.gid);

	const enum readiness readiness = handshake_connect(&connection->handshake, &connection->core, answer,
							   &answer->source.gid, own, on_ready);

	if (readiness != PATH_PENDING)
		on_ready(&connection->handshake, readiness == PATH_READY);
}
