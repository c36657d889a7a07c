#include "openib_common/handshake/message.h"

#include <sys/param.h>

enum offset {
	AT_VERSION = 0,
	AT_OPERATION = 2,
	AT_SOURCE_PORT = 4,
	AT_DESTINATION_PORT = 6,
	AT_SENDER_SERVICE_QP = 8,
	AT_RECEIVER_SERVICE_QP = 12,
	AT_DATA_SIZE = 16,
	AT_FEATURES_OFFERED = 18,
	AT_FEATURES_TAKEN = 19,
	AT_SENDER_ID = 20,
	AT_RECEIVER_ID = 24,
	AT_READ_DEPTH = 28,
	AT_SOURCE_PORT_HIGH = 29,
	AT_DESTINATION_PORT_HIGH = 30,
	AT_REPEAT = 31,
	AT_MTU = 32,
	AT_SOURCE = 36,
	AT_DESTINATION = 64,
	AT_BETTER_GID = 92,
	AT_BETTER_GID_TYPE = 108,
};

enum address_offset {
	AT_LID = 2,
	AT_QP_NUMBER = 4,
	AT_GID = 8,
	AT_QP_TYPE = 27,
};

enum {
	QP_NUMBER_MASK = 0xffffff
};

static void put(uint8_t *bytes, size_t size, uint32_t value)
{
	for (size_t i = size; i-- > 0; value >>= 8)
		bytes[i] = (uint8_t)value;
}

static uint32_t get(const uint8_t *bytes, size_t size)
{
	uint32_t value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[i];
	return value;
}

void ib_address_encode(const struct ib_address *address, uint8_t bytes[IB_ADDRESS_SIZE])
{
	put(bytes + AT_LID, 2, address->lid);
	put(bytes + AT_QP_NUMBER, 4, address->qp_number);
	memcpy(bytes + AT_GID, address->gid.raw, sizeof(address->gid.raw));
	bytes[AT_QP_TYPE] = (uint8_t)address->qp_type;
}

struct ib_address ib_address_decode(const uint8_t bytes[IB_ADDRESS_SIZE])
{
	struct ib_address address = {
		.lid = (uint16_t)get(bytes + AT_LID, 2),
		.qp_number = get(bytes + AT_QP_NUMBER, 4) & QP_NUMBER_MASK,
		.qp_type = bytes[AT_QP_TYPE],
	};

	memcpy(address.gid.raw, bytes + AT_GID, sizeof(address.gid.raw));
	return address;
}

void word_encode(uint16_t version, enum message_operation operation, uint8_t bytes[WORD_SIZE])
{
	put(bytes + AT_VERSION, 2, version);
	put(bytes + AT_OPERATION, 2, operation);
}

enum message_operation word_operation(const uint8_t bytes[WORD_SIZE])
{
	return get(bytes + AT_OPERATION, 2);
}

void message_set_data(struct message *message, struct private_data data)
{
	message->data_size = (uint8_t)MIN(data.size, MESSAGE_MAX_DATA);
	if (message->data_size)
		memmove(message->data, data.bytes, message->data_size);
}

struct private_data message_data(const struct message *message)
{
	return (struct private_data){ message->data, message->data_size };
}

static size_t stream_header_size(uint16_t version)
{
	return version < MESSAGE_VERSION_WITH_LONG_PORTS ? MESSAGE_PADDED_HEADER_SIZE : MESSAGE_HEADER_SIZE;
}

size_t message_encode(const struct message *message, uint8_t bytes[MESSAGE_MAX_SIZE])
{
	const bool is_stream = message->sender.sin_family != AF_UNSPEC;
	const size_t header_size = is_stream ? stream_header_size(message->version) : MESSAGE_HEADER_SIZE;

	memset(bytes, 0, header_size);
	word_encode(message->version, message->operation, bytes);
	put(bytes + AT_SOURCE_PORT, 2, message->source_port);
	put(bytes + AT_DESTINATION_PORT, 2, message->destination_port);
	put(bytes + AT_SENDER_SERVICE_QP, 4, message->sender_service_qp);
	put(bytes + AT_RECEIVER_SERVICE_QP, 4, message->receiver_service_qp);
	put(bytes + AT_DATA_SIZE, 2, message->data_size);
	bytes[AT_FEATURES_OFFERED] = message->features_offered;
	bytes[AT_FEATURES_TAKEN] = message->features_taken;
	put(bytes + AT_SENDER_ID, 4, message->sender_id);
	put(bytes + AT_RECEIVER_ID, 4, message->receiver_id);
	bytes[AT_READ_DEPTH] = message->read_depth;
	bytes[AT_SOURCE_PORT_HIGH] = (uint8_t)(message->source_port >> 16);
	bytes[AT_DESTINATION_PORT_HIGH] = (uint8_t)(message->destination_port >> 16);
	bytes[AT_REPEAT] = message->repeat;
	bytes[AT_MTU] = (uint8_t)message->mtu;
	ib_address_encode(&message->source, bytes + AT_SOURCE);
	if (is_stream)
		memcpy(bytes + AT_DESTINATION, &message->sender, offsetof(struct sockaddr_in, sin_zero));
	else
		ib_address_encode(&message->destination, bytes + AT_DESTINATION);
	memcpy(bytes + AT_BETTER_GID, message->better_gid.raw, sizeof(message->better_gid.raw));
	bytes[AT_BETTER_GID_TYPE] = (uint8_t)message->better_gid_type;
	memcpy(bytes + header_size, message->data, message->data_size);
	return header_size + message->data_size;
}

/* Checks what the first `size` bytes already show, so that a stray client is dropped as early as possible. */
static bool is_plausible(const uint8_t *bytes, size_t size)
{
	if (size >= AT_VERSION + 2 && get(bytes + AT_VERSION, 2) < MESSAGE_OLDEST_VERSION)
		return false;
	if (size >= AT_OPERATION + 2 && get(bytes + AT_OPERATION, 2) - MESSAGE_REQ > MESSAGE_WAIT - MESSAGE_REQ)
		return false;
	return size < AT_DATA_SIZE + 2 || get(bytes + AT_DATA_SIZE, 2) <= MESSAGE_MAX_DATA;
}

static void decode_header(struct message *message, const uint8_t bytes[MESSAGE_HEADER_SIZE])
{
	const uint16_t version = (uint16_t)MIN(get(bytes + AT_VERSION, 2), MESSAGE_VERSION);

	*message = (struct message){
		.version = version,
		.operation = get(bytes + AT_OPERATION, 2),
		.source = ib_address_decode(bytes + AT_SOURCE),
		.read_depth = bytes[AT_READ_DEPTH],
		.source_port = get(bytes + AT_SOURCE_PORT, 2),
		.destination_port = get(bytes + AT_DESTINATION_PORT, 2),
		.sender_service_qp = get(bytes + AT_SENDER_SERVICE_QP, 4) & QP_NUMBER_MASK,
		.receiver_service_qp = get(bytes + AT_RECEIVER_SERVICE_QP, 4) & QP_NUMBER_MASK,
		.sender_id = get(bytes + AT_SENDER_ID, 4),
		.receiver_id = get(bytes + AT_RECEIVER_ID, 4),
		.data_size = (uint8_t)get(bytes + AT_DATA_SIZE, 2),
	};
	if (version >= MESSAGE_VERSION_WITH_LONG_PORTS) {
		message->source_port |= (uint32_t)bytes[AT_SOURCE_PORT_HIGH] << 16;
		message->destination_port |= (uint32_t)bytes[AT_DESTINATION_PORT_HIGH] << 16;
		message->repeat = bytes[AT_REPEAT];
	}
	if (version >= MESSAGE_VERSION_WITH_MTU) {
		message->mtu = MIN(bytes[AT_MTU], IBV_MTU_4096);
		message->features_offered = bytes[AT_FEATURES_OFFERED];
		message->features_taken = bytes[AT_FEATURES_TAKEN];
		memcpy(message->better_gid.raw, bytes + AT_BETTER_GID, sizeof(message->better_gid.raw));
		message->better_gid_type = bytes[AT_BETTER_GID_TYPE];
	}
}

bool message_decode_datagram(struct message *message, const uint8_t *bytes, size_t size)
{
	if (size < MESSAGE_HEADER_SIZE || size > MESSAGE_HEADER_SIZE + MESSAGE_MAX_DATA || !is_plausible(bytes, size))
		return false;
	decode_header(message, bytes);
	message->destination = ib_address_decode(bytes + AT_DESTINATION);
	/* DAPL 2.1.10 repeats the request's length in messages that have no data. */
	message->data_size = (uint8_t)MIN(message->data_size, size - MESSAGE_HEADER_SIZE);
	memcpy(message->data, bytes + MESSAGE_HEADER_SIZE, message->data_size);
	return true;
}

enum stream_state message_decode_stream(struct message *message, const uint8_t *bytes, size_t size, size_t *taken)
{
	if (!is_plausible(bytes, size))
		return STREAM_GARBAGE;
	if (size < MESSAGE_HEADER_SIZE)
		return STREAM_INCOMPLETE;
	decode_header(message, bytes);

	/* DAPL 2.1.10's second attempt at a request has two stray bytes before its data. */
	const bool is_padded =
		message->operation == MESSAGE_REQ && size == MESSAGE_PADDED_HEADER_SIZE + (size_t)message->data_size;
	const size_t header_size = is_padded ? MESSAGE_PADDED_HEADER_SIZE : stream_header_size(message->version);

	*taken = header_size + message->data_size;
	if (size < *taken)
		return STREAM_INCOMPLETE;
	memcpy(&message->sender, bytes + AT_DESTINATION, offsetof(struct sockaddr_in, sin_zero));
	message->sender.sin_family = AF_INET; /* sent in the peer's byte order */
	memcpy(message->data, bytes + header_size, message->data_size);
	return STREAM_COMPLETE;
}
