/* What a request or an accept has in common with its repeats, and with no other. */
#pragma once

#include "openib_common/handshake/message.h"

struct origin {
	uint32_t source_port;
	uint32_t destination_port;
	uint32_t service_qp;
	uint32_t qp_number;
	uint32_t accept_id; /* DAPL 2.1.10 may accept one request twice */
	uint16_t is_accept;
	uint16_t lid;
	uint8_t gid[sizeof(union ibv_gid)];
};

_Static_assert(sizeof(struct origin) == 40, "it is compared as bytes, so it may have no padding");

/* A requester's other messages have the origin of its request. */
static inline struct origin origin_of(const struct message *message)
{
	const bool is_accept = message->operation == MESSAGE_REP;
	struct origin origin = {
		.source_port = message->source_port,
		.destination_port = message->destination_port,
		.service_qp = message->sender_service_qp,
		.qp_number = message->source.qp_number,
		.accept_id = is_accept ? message->sender_id : 0,
		.is_accept = is_accept,
		.lid = message->source.lid,
	};

	memcpy(origin.gid, message->source.gid.raw, sizeof(origin.gid));
	return origin;
}

static inline int origin_compare(const struct origin *one, const struct origin *other)
{
	return memcmp(one, other, sizeof(*one));
}
