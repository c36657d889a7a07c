/* The channel of a datagram QP: a UDP socket, whose port is the QP's number on the wire. */
#pragma once

#include "dapl/provider/adapter_info.h"
#include "dapl/provider/transport.h"

struct channel;

enum {
	MAX_DATAGRAM = 4096
};

struct udp {
	uint16_t port; /* 0 on any other channel */
	uint32_t drops;
};

/* Returns a socket that is bound to a free port at that address, or -1. */
int udp_open(struct udp *udp, union address address);
/* Sends the work's segments. A datagram that the socket does not take is lost, as any may be. */
void udp_send(const struct channel *channel, const union address *to, const struct work *work, uint32_t length);
void udp_receive(struct channel *channel);
