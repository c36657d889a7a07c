#include "soft/wire/cm_msg.h"

#include <endian.h>
#include <sys/param.h>

/* The last byte is the version. */
static const uint8_t magic[] = { 'D', 'A', 'P', 'L', 'S', 1 };

struct wire_cm_msg {
	uint8_t magic[sizeof(magic)];
	uint8_t type;
	uint8_t ip_version;
	uint32_t features; /* unknown ones are ignored */
	uint16_t datagram_port;
	uint16_t data_size;
	uint8_t address[16];
	uint8_t data[MAX_PRIVATE_DATA];
};

_Static_assert(sizeof(struct wire_cm_msg) == CM_MSG_SIZE, "the wire has no padding");

void cm_msg_encode(const struct cm_msg *cm_msg, uint8_t bytes[CM_MSG_SIZE])
{
	const bool is_v6 = cm_msg->sender.any.sa_family == AF_INET6;
	struct wire_cm_msg wire = {
		.type = (uint8_t)cm_msg->type,
		.ip_version = is_v6 ? 6 : 4,
		.features = htole32(cm_msg->features),
		.datagram_port = htole16(cm_msg->datagram_port),
		.data_size = htole16((uint16_t)cm_msg->data.size),
	};

	memcpy(wire.magic, magic, sizeof(magic));
	if (is_v6)
		memcpy(wire.address, &cm_msg->sender.v6.sin6_addr, sizeof(cm_msg->sender.v6.sin6_addr));
	else
		memcpy(wire.address, &cm_msg->sender.v4.sin_addr, sizeof(cm_msg->sender.v4.sin_addr));
	private_data_keep(wire.data, cm_msg->data);
	memcpy(bytes, &wire, sizeof(wire));
}

bool cm_msg_may_begin(const uint8_t *bytes, size_t size)
{
	return memcmp(bytes, magic, MIN(size, sizeof(magic))) == 0;
}

bool cm_msg_decode(struct cm_msg *cm_msg, const uint8_t bytes[CM_MSG_SIZE])
{
	struct wire_cm_msg wire;

	memcpy(&wire, bytes, sizeof(wire));
	*cm_msg = (struct cm_msg){
		.type = wire.type,
		.features = le32toh(wire.features),
		.datagram_port = le16toh(wire.datagram_port),
		.data = { bytes + offsetof(struct wire_cm_msg, data), le16toh(wire.data_size) },
	};
	memset(&cm_msg->sender, 0, sizeof(cm_msg->sender));
	cm_msg->sender.any.sa_family = wire.ip_version == 6 ? AF_INET6 : AF_INET;
	if (wire.ip_version == 6)
		memcpy(&cm_msg->sender.v6.sin6_addr, wire.address, sizeof(cm_msg->sender.v6.sin6_addr));
	else
		memcpy(&cm_msg->sender.v4.sin_addr, wire.address, sizeof(cm_msg->sender.v4.sin_addr));
	return cm_msg_may_begin(bytes, CM_MSG_SIZE) && wire.type >= CM_MSG_REQUEST && wire.type <= CM_MSG_USE_TCP &&
	       (wire.ip_version == 4 || wire.ip_version == 6) && cm_msg->data.size <= MAX_PRIVATE_DATA;
}
