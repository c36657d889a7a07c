#include "openib_common/handshake/handshake.h"

#include <errno.h>
#include <sys/param.h>

#include "dapl/util/log.h"
#include "openib_common/verbs/qp.h"

/* DAPL 2.1.10 does not exchange the first packet sequence number, so the wire fixes it. */
enum {
	FIRST_PSN = 1
};

void handshake_init(struct handshake *handshake, struct path_config *path_config, uint16_t lid,
		    const struct ibv_gid_entry *gid)
{
	*handshake =
		(struct handshake){ .path_config = path_config, .local = { .lid = lid, .gid = gid->gid }, .gid = *gid };
}

void handshake_put_param(struct handshake *handshake, struct connection *connection,
			 const struct conn_param *conn_param, struct message *message)
{
	const struct ibv_device_attr *device = &handshake->path_config->device->attr;

	handshake->qp = conn_param->qp;
	handshake->options = conn_param->path;
	handshake->own_mtu = device_present_mtu(handshake->path_config->device);
	handshake->reads_in = usable_read_depth(conn_param->reads_in, device->max_qp_rd_atom);
	handshake->reads_out = usable_read_depth(conn_param->reads_out, device->max_qp_init_rd_atom);
	handshake->local.qp_number = conn_param->qp->verbs->qp_num;
	handshake->local.qp_type = conn_param->qp->verbs->qp_type;
	connection->datagrams = handshake->local.qp_type == IBV_QPT_UD;

	message->source = handshake->local;
	message->read_depth = handshake->reads_in;
	message->mtu = handshake->own_mtu;
	message_set_data(message, conn_param->data);
}

bool handshake_is_sound(const struct message *request)
{
	return request->source.qp_type == IBV_QPT_RC || request->source.qp_type == IBV_QPT_UD;
}

static bool modify(const struct handshake *handshake, struct ibv_qp_attr *attr, int mask)
{
	errno = ibv_modify_qp(handshake->qp->verbs, attr, IBV_QP_STATE | mask);
	if (errno)
		log_message(LOG_CONNECTIONS, "%s: cannot connect QP %#x: %m",
			    device_name(handshake->path_config->device), handshake->local.qp_number);
	return errno == 0;
}

static bool connect_qp(const struct handshake *handshake)
{
	const struct path_config *path_config = handshake->path_config;
	struct ibv_qp_attr to_receive = {
		.qp_state = IBV_QPS_RTR,
		.ah_attr = handshake->path,
		.path_mtu = handshake->mtu,
		.dest_qp_num = handshake->peer_qp_number,
		.rq_psn = FIRST_PSN,
		.max_dest_rd_atomic = handshake->reads_in,
		.min_rnr_timer = path_config->rnr_timer,
	};
	struct ibv_qp_attr to_send = {
		.qp_state = IBV_QPS_RTS,
		.sq_psn = FIRST_PSN,
		.timeout = path_config->ack_timer,
		.retry_cnt = path_config->ack_retries,
		.rnr_retry = path_config->rnr_retries,
		.max_rd_atomic = handshake->reads_out,
	};

	return modify(handshake, &to_receive,
		      IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
			      IBV_QP_MIN_RNR_TIMER) &&
	       modify(handshake, &to_send,
		      IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

static void agree_on_reads(struct handshake *handshake, const struct message *message)
{
	if (message->version < MESSAGE_VERSION_WITH_READ_DEPTH)
		return;
	handshake->reads_out = usable_read_depth(message->read_depth, handshake->reads_out);
	/* DAPL 2.1.10's ucm requester goes by its own depth, whatever we answer. */
	if (message->operation == MESSAGE_REQ)
		handshake->reads_in = usable_read_depth(MAX(handshake->reads_in, message->read_depth),
							handshake->path_config->device->attr.max_qp_rd_atom);
}

static bool use_path(struct handshake *handshake)
{
	if (handshake->local.qp_type != IBV_QPT_UD)
		return connect_qp(handshake);
	handshake->peer_ah = ibv_create_ah(handshake->qp->verbs->pd, &handshake->path);
	if (!handshake->peer_ah)
		log_message(LOG_CONNECTIONS, "%s: ibv_create_ah: %m", device_name(handshake->path_config->device));
	return handshake->peer_ah != NULL;
}

static void on_resolved(struct resolution *resolution, bool resolved)
{
	struct handshake *handshake = container_of(resolution, struct handshake, resolution);

	handshake->on_ready(handshake, resolved && use_path(handshake));
}

enum readiness handshake_connect(struct handshake *handshake, struct connection *connection,
				 const struct message *message, const union ibv_gid *peer_gid, struct message *own,
				 handshake_handler *on_ready)
{
	struct path_config *path_config = handshake->path_config;
	/* The table may have changed since the GID was chosen. */
	const struct ibv_gid_entry *gid = gid_table_find(&path_config->device->gids, &handshake->gid);
	struct ib_address peer = message->source;

	if (!gid || peer.qp_type != handshake->local.qp_type || !path_config_can_reach(path_config, &peer))
		return PATH_FAILED;
	peer.gid = *peer_gid;
	handshake->path = path_config_route(path_config, &handshake->local, gid->gid_index, &peer);
	if (handshake->options.has_traffic_class)
		handshake->path.grh.traffic_class = handshake->options.traffic_class;
	if (handshake->options.flow_label)
		handshake->path.grh.flow_label = handshake->options.flow_label;
	handshake->peer_qp_number = peer.qp_number;
	handshake->mtu = own->mtu = MIN(message->mtu ? message->mtu : path_config->mtu_if_unnamed, handshake->own_mtu);
	if (!connection->datagrams) {
		agree_on_reads(handshake, message);
		connection->ends.max_reads_out = handshake->reads_out;
	}
	handshake->on_ready = on_ready;
	handshake->resolution.done = on_resolved;

	const enum readiness readiness =
		resolver_start(&path_config->resolver, &handshake->path, &handshake->resolution);

	return readiness == PATH_READY && !use_path(handshake) ? PATH_FAILED : readiness;
}

void handshake_finish(struct handshake *handshake, struct connection *connection)
{
	DAT_IB_ADDR_HANDLE *peer = &connection->datagram_peer;

	if (!connection->datagrams)
		return;
	peer->ah = handshake->peer_ah;
	peer->qpn = handshake->peer_qp_number;
	peer->ia_addr = connection->ends.remote_address.v6;
	handshake->peer_ah = NULL;
}

void handshake_release(struct handshake *handshake)
{
	resolver_cancel(&handshake->resolution);
	if (handshake->peer_ah)
		ibv_destroy_ah(handshake->peer_ah);
	handshake->peer_ah = NULL;
}
