/* A peer on a bare TCP socket. It follows docs/soft-wire.md, and shares no code with the provider. */
#pragma once

#include "test/support/side.h"

enum {
	CM_MSG_DATA = 256,
	LARGEST_PIECE = 256 * 1024,
	REQUEST_WINDOW = 4 * 1024 * 1024,
	SMALL_REQUEST_WINDOW = 512 * 1024,
};

enum cm_msg_type {
	REQUEST = 1,
	ACCEPT,
	REJECT,
	REFUSE,
	CONFIRM,
	/* Not for TCP. */
	INVITE,
	USE_TCP,
};

enum {
	SMALL_WINDOW_TO_ACCEPTOR = 0x1,
	SMALL_WINDOW_TO_REQUESTER = 0x2,
};

/* In both structures the numbers are the host's, and put and get convert them. */
struct bare_cm_msg {
	char magic[5];
	uint8_t version, type, ip_version;
	uint32_t features;
	uint16_t datagram_port, data_size;
	uint8_t address[16];
	uint8_t data[CM_MSG_DATA];
};

enum frame_type {
	SEND = 1,
	WRITE,
	READ,
	FETCH_AND_ADD,
	COMPARE_AND_SWAP,
	DATA,
	RESULT,
	ACK,
	CLOSE,
};

enum {
	WANTS_ACK = 0x01,
	IMMEDIATE = 0x04,
	INVALIDATES = 0x08,
	/* Not for TCP. */
	PULLED = 0x10,
};

enum syndrome {
	NO_FAULT,
	FORBIDDEN,
	FAILED,
};

struct bare_frame {
	uint8_t type, flags;
	uint16_t syndrome;
	uint32_t size, total, offset, key, value;
	uint64_t address;
};

/* From 127.0.0.1, with no data. */
struct bare_cm_msg cm_msg_of(enum cm_msg_type type);
/* Between the host's byte order and the wire's, either way. */
struct bare_cm_msg reorder_cm_msg(struct bare_cm_msg cm_msg);
struct bare_frame reorder_frame(struct bare_frame frame);

void put_cm_msg(int socket, struct bare_cm_msg cm_msg);
struct bare_cm_msg get_cm_msg(int socket, enum cm_msg_type type);
/* The payload may be null, to leave it out. */
void put_frame(int socket, struct bare_frame frame, const void *payload);
/* The next frame of this type, with no payload taken. Only acknowledgements may come before it. */
struct bare_frame get_frame(int socket, enum frame_type type);

/* Connects to the endpoint of a listening side, whose ESTABLISHED it takes. */
int connect_bare_peer(const struct side *server);
/* Starts a connect to a bare listener, and returns the socket that has the request waiting. */
int be_called_by(const struct side *client);
