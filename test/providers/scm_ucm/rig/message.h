/* The message of scm and ucm, by its offsets, so that no test relies on the providers' own codec. */
#pragma once

#include <infiniband/verbs.h>

#include "test/support/side.h"

enum offset {
	AT_VERSION = 0,
	AT_OPERATION = 2,
	AT_SOURCE_PORT = 4,
	AT_TARGET_PORT = 6,
	AT_SOURCE_SERVICE = 8,
	AT_TARGET_SERVICE = 12,
	AT_LENGTH = 16,
	AT_OFFERED = 18,
	AT_TAKEN_UP = 19,
	AT_SOURCE_ID = 20,
	AT_TARGET_ID = 24,
	AT_READ_DEPTH = 28,
	AT_SOURCE_PORT_HIGH = 29,
	AT_TARGET_PORT_HIGH = 30,
	AT_REPEAT = 31,
	AT_MTU = 32,
	AT_SOURCE = 36,
	AT_TARGET = 64,
	AT_BETTER_GID = 92,
	AT_BETTER_GID_TYPE = 108,
	HEADER_SIZE = 148,

	/* Within a fabric address. */
	ADDRESS_LID = 2,
	ADDRESS_QP = 4,
	ADDRESS_GID = 8,
	ADDRESS_TAIL = 24,
	ADDRESS_TYPE = 27,
	ADDRESS_SIZE = 28,
};

enum operation {
	REQ = 1,
	REP,
	REJ_USER,
	REJ_CM,
	RTU,
	DREQ,
	DREP,
	WAIT
};

enum {
	OFFERS_BETTER_GID = 0x1,
	OFFERS_WAIT = 0x2,
	MAX_DATA = 68,
	Q_KEY = 0x78654321,
	/* The endpoint that a bare peer claims to have. */
	PEER_QP = 0x123456,
};

struct message {
	size_t size;
	uint8_t bytes[1024];
};

/* How a message describes its sender. */
struct endpoint {
	uint16_t lid;
	uint32_t qp;
	union ibv_gid gid;
	enum ibv_qp_type type;
	uint8_t read_depth;
	enum ibv_mtu mtu;
};

void put16(void *bytes, size_t at, uint32_t value);
void put32(void *bytes, size_t at, uint32_t value);
uint16_t get16(const void *bytes, size_t at);
uint32_t get32(const void *bytes, size_t at);
union ibv_gid get_gid(const void *bytes, size_t at);
void put_address(void *address, const struct endpoint *endpoint);

/* An RC endpoint with default attributes on rxe0. */
struct endpoint plain_endpoint(uint32_t qp, union ibv_gid gid);
/* A header of version 9. */
struct message message_from(const struct endpoint *sender, enum operation operation);
/* Appends private data, and sets the length. */
struct message saying(struct message message, const char *text);
struct message with_byte(struct message message, size_t at, uint8_t value);
struct message with_word(struct message message, size_t at, uint16_t value);
/* Cuts it, or adds bytes that the length does not count. */
struct message resized(struct message message, size_t size);

#define assert_message(actual, expected) assert_message_at(HERE, actual, expected)
void assert_message_at(struct place place, struct message actual, struct message expected);

/* The lowest entry of the side's GID table. */
union ibv_gid first_gid(const struct side *side);
/* The number of a ucm adapter's service QP. */
uint32_t service_qp(const struct side *side);
/* Where that QP's last message went. */
struct ibv_ah_attr service_path(const struct side *side);
