/* The requester. */
#include "openib_ucm/address.h"
#include "openib_ucm/names.h"
#include "openib_ucm/roce_version.h"
#include "openib_ucm/ucm.h"

DAT_RETURN ucm_send_request(struct ucm_connection *connection, const DAT_SOCK_ADDR *address,
			    const struct conn_param *conn_param)
{
	struct cm *cm = connection->cm;
	const bool ethernet = device_is_ethernet(cm->path_config.device);
	struct ib_address peer;
	const DAT_RETURN ret = ucm_address_decode(address, ethernet, &peer);

	if (ret != DAT_SUCCESS)
		return ret;

	const struct ibv_gid_entry *gid = port_gid_in_kind(cm->path_config.device, &peer.gid);

	if (!gid)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);

	struct message *request = &connection->outgoing;

	connection->peer = peer;
	connection->core.ends.remote_address = ucm_address_encode(&peer, ethernet);
	request->version = MESSAGE_VERSION;
	request->features_offered = FEATURE_WAIT | roce_version_feature(gid);
	request->destination = peer;
	request->destination.qp_number = 0;
	request->source_port = request->sender_id;
	request->destination_port = ucm_service_id(connection->core.ends.remote_qualifier);
	request->sender_service_qp = cm->service.qp->qp_num;
	request->receiver_service_qp = peer.qp_number;
	handshake_init(&connection->handshake, &cm->path_config, path_config_next_lid(&cm->path_config), gid);
	handshake_put_param(&connection->handshake, &connection->core, conn_param, request);
	ucm_send_until_answered(connection, UCM_REQUESTING, MESSAGE_REQ, &cm->request_schedule);
	return DAT_SUCCESS;
}

DAT_RETURN cm_connect(struct cm *cm, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
		      const struct conn_param *conn_param, struct connection **connection)
{
	struct ucm_connection *made = ucm_connection_new(cm, NULL);

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	made->core.ends.remote_qualifier = qualifier;
	made->core.ends.local_qualifier = made->outgoing.sender_id;

	const DAT_RETURN ret = cm->uses_names && address->sa_family == AF_INET
				       ? ucm_look_up(made, address, conn_param)
				       : ucm_send_request(made, address, conn_param);

	if (ret == DAT_SUCCESS)
		*connection = &made->core;
	else
		ucm_connection_free(made);
	return ret;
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

	event_loop_cancel_timer(connection->cm->loop, &connection->timer);
	connection->stage = UCM_RESOLVING;
	connection->incoming = *answer;
	connection->origin = origin_of(answer);
	own->receiver_id = answer->sender_id;
	own->destination = answer->source;
	connection->handshake.gid =
		*gid_for_message(connection->cm->path_config.device, &connection->handshake.gid, answer);
	own->features_offered |= roce_version_feature(&connection->handshake.gid);

	const enum readiness readiness = handshake_connect(&connection->handshake, &connection->core, answer,
							   &answer->source.gid, own, on_ready);

	if (readiness != PATH_PENDING)
		on_ready(&connection->handshake, readiness == PATH_READY);
}
