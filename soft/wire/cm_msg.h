/* The messages that set a connection up, on TCP and on the Unix socket alike. docs/soft-wire.md specifies them. */
#pragma once

#include "dapl/provider/adapter_info.h"
#include "dapl/provider/private_data.h"

enum {
	CM_MSG_SIZE = 32 + MAX_PRIVATE_DATA
};

enum cm_msg_type {
	CM_MSG_REQUEST = 1,
	CM_MSG_ACCEPT,
	CM_MSG_REJECT, /* by the consumer */
	CM_MSG_REFUSE, /* by the provider */
	CM_MSG_CONFIRM,
	/* Only a listener sends these two, and only on the Unix socket. */
	CM_MSG_INVITE, /* the listener's first message: it will share memory */
	CM_MSG_USE_TCP,
};

/* A request offers them, and an accept takes some. */
enum feature {
	SMALL_WINDOW_TO_ACCEPTOR = 0x1,
	SMALL_WINDOW_TO_REQUESTER = 0x2,
};

struct cm_msg {
	enum cm_msg_type type;
	uint32_t features;
	union address sender;	/* the sender's adapter */
	uint16_t datagram_port; /* 0 unless it is a datagram endpoint */
	struct private_data data;
};

void cm_msg_encode(const struct cm_msg *cm_msg, uint8_t bytes[CM_MSG_SIZE]);
/* Whether that many bytes could be the start of a message. */
bool cm_msg_may_begin(const uint8_t *bytes, size_t size);
/* False if the bytes are no valid message. The message's data points into them. */
bool cm_msg_decode(struct cm_msg *cm_msg, const uint8_t bytes[CM_MSG_SIZE]);
