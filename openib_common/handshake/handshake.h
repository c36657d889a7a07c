/* What a request and its answer agree on, whichever way they travel: addresses, MTU and read depths. */
#pragma once

#include "dapl/provider/cm.h"
#include "openib_common/handshake/path_config.h"

struct handshake;

typedef void handshake_handler(struct handshake *handshake, bool ready);

/* One end's state in the handshake. */
struct handshake {
	struct path_config *path_config;
	struct ib_address local;  /* the LID, the GID, and later the QP */
	struct ibv_gid_entry gid; /* the entry of the path's GID, which may be a better one than was sent */

	struct qp *qp;
	struct path_options options;
	enum ibv_mtu own_mtu;
	uint8_t reads_in;
	uint8_t reads_out;
	/* Known once the peer has spoken. */
	struct ibv_ah_attr path;
	uint32_t peer_qp_number;
	enum ibv_mtu mtu;
	struct resolution resolution;
	handshake_handler *on_ready;
	struct ibv_ah *peer_ah; /* between datagram endpoints, until it goes to the core */
};

/* Starts from that LID and GID of ours. */
void handshake_init(struct handshake *handshake, struct path_config *path_config, uint16_t lid,
		    const struct ibv_gid_entry *gid);
/* Takes the endpoint's parameters, and writes them into a request or an answer. */
void handshake_put_param(struct handshake *handshake, struct connection *connection,
			 const struct conn_param *conn_param, struct message *message);
/* Whether a request names a kind of QP that can be connected. */
bool handshake_is_sound(const struct message *request);
/*
 * Readies the QP for the peer that sent `message`, at that GID. An acceptor passes its answer, which gets the
 * agreed MTU; a requester passes its request. `on_ready` is called only if the result is PATH_PENDING.
 */
enum readiness handshake_connect(struct handshake *handshake, struct connection *connection,
				 const struct message *message, const union ibv_gid *peer_gid, struct message *own,
				 handshake_handler *on_ready);
/* Call just before reporting the connection established. Between datagram endpoints it hands over the handle. */
void handshake_finish(struct handshake *handshake, struct connection *connection);
/* Call when the core releases the connection, at any stage. A zeroed handshake is fine. */
void handshake_release(struct handshake *handshake);
