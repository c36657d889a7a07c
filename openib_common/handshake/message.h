/* The message of scm and ucm, as docs/wire.md specifies it. There is no I/O here, and no device. */
#pragma once

#include <infiniband/verbs.h>
#include <netinet/in.h>
#include <stdbool.h>

#include "dapl/provider/private_data.h"

enum {
	MESSAGE_VERSION = 9,
	MESSAGE_OLDEST_VERSION = 6,
	MESSAGE_VERSION_WITH_READ_DEPTH = 7,
	MESSAGE_VERSION_WITH_LONG_PORTS = 8,
	MESSAGE_VERSION_WITH_MTU = 9,

	MESSAGE_HEADER_SIZE = 148,
	/* On scm, before version 8 and in a faulty request of DAPL 2.1.10's. */
	MESSAGE_PADDED_HEADER_SIZE = 150,
	MESSAGE_MAX_DATA = 68,
	MESSAGE_MAX_SIZE = MESSAGE_PADDED_HEADER_SIZE + MESSAGE_MAX_DATA,
	IB_ADDRESS_SIZE = 28,
	WORD_SIZE = 4,
};

enum message_operation {
	MESSAGE_REQ = 1,
	MESSAGE_REP,
	MESSAGE_REJ_USER,
	MESSAGE_REJ_CM,
	MESSAGE_RTU,
	MESSAGE_DREQ,
	MESSAGE_DREP,
	MESSAGE_WAIT, /* Dapple's addition: the consumer is still deciding */
	WORD_DISCONNECT = 0xdead,
};

enum message_feature {
	FEATURE_BETTER_GID = 0x1,
	FEATURE_WAIT = 0x2,
	FEATURE_ROCE_V1 = 0x4,
};

struct ib_address {
	uint16_t lid;
	uint32_t qp_number;
	union ibv_gid gid;
	enum ibv_qp_type qp_type;
};

struct message {
	uint16_t version;
	enum message_operation operation;
	struct ib_address source;
	uint8_t read_depth;
	enum ibv_mtu mtu; /* 0 if the sender names none */

	/* Only scm sends this. */
	struct sockaddr_in sender;

	/* Only ucm sends this. */
	struct ib_address destination;
	uint32_t source_port;
	uint32_t destination_port;
	uint32_t sender_service_qp;
	uint32_t receiver_service_qp;
	uint32_t sender_id;
	uint32_t receiver_id;
	uint8_t repeat;

	/* Two fields, so that a peer which echoes a request does not seem to take up its offer. */
	uint8_t features_offered;
	uint8_t features_taken;
	union ibv_gid better_gid;
	enum ibv_gid_type better_gid_type;

	uint8_t data_size;
	uint8_t data[MESSAGE_MAX_DATA];
};

/* Whether a port can have that LID. Higher ones are multicast. */
static inline bool lid_is_unicast(uint16_t lid)
{
	return lid > 0 && lid < 0xc000;
}

static inline bool message_is_reject(const struct message *message)
{
	return message->operation == MESSAGE_REJ_USER || message->operation == MESSAGE_REJ_CM;
}

void message_set_data(struct message *message, struct private_data data);
struct private_data message_data(const struct message *message);
/* Returns the size. A message with a `sender` is scm's. */
size_t message_encode(const struct message *message, uint8_t bytes[MESSAGE_MAX_SIZE]);

/* ucm: false unless the datagram is a message. */
bool message_decode_datagram(struct message *message, const uint8_t *bytes, size_t size);

enum stream_state {
	STREAM_INCOMPLETE,
	STREAM_COMPLETE,
	STREAM_GARBAGE,
};

/* scm: reads the message at the start of all that has arrived, and says how many bytes it took. */
enum stream_state message_decode_stream(struct message *message, const uint8_t *bytes, size_t size, size_t *taken);

/* scm: after the two messages its socket carries only words, which are the first two fields of a header. */
void word_encode(uint16_t version, enum message_operation operation, uint8_t bytes[WORD_SIZE]);
enum message_operation word_operation(const uint8_t bytes[WORD_SIZE]);

/* The family in the first two bytes is left alone. */
void ib_address_encode(const struct ib_address *address, uint8_t bytes[IB_ADDRESS_SIZE]);
struct ib_address ib_address_decode(const uint8_t bytes[IB_ADDRESS_SIZE]);
