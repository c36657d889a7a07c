#include "soft/wire/cm_msg.h"

#include <endian.h>
#include <sys/param.h>

/* The last byte is the version. */
static const uint8_t magic[] = { 'D', 'A', 'P', 'L', 'S', 1 };

struct wire_hello {
	uint8_t magic[sizeof(magic)];
	uint8_t type;
	uint8_t ip_version;
	uint32_t features; /* unknown ones are ignored */
	uint16_t datagram_port;
	uint16_t data_size;
	uint8_t address[16];
	uint8_t data[MAX_PRIVATE_DATA];
};

_Static_assert(sizeof(struct wire_hello) == HELLO_SIZE, "the wire has no padding");

void hello_encode(const struct hello *hello, uint8_t bytes[HELLO_SIZE])
{
	const bool is_v6 = hello->sender.any.sa_family == AF_INET6;
	struct wire_hello wire = {
		.type = (uint8_t)hello->type,
		.ip_version = is_v6 ? 6 : 4,
		.features = htole32(hello->features),
		.datagram_port = htole16(hello->datagram_port),
		.data_size = htole16((uint16_t)hello->data.size),
	};

	memcpy(wire.magic, magic, sizeof(magic));
	if (is_v6)
		memcpy(wire.address, &hello->sender.v6.sin6_addr, sizeof(hello->sender.v6.sin6_addr));
	else
		memcpy(wire.address, &hello->sender.v4.sin_addr, sizeof(hello->sender.v4.sin_addr));
	private_data_keep(wire.data, hello->data);
	memcpy(bytes, &wire, sizeof(wire));
}

bool hello_may_begin(const uint8_t *bytes, size_t size)
{
	return memcmp(bytes, magic, MIN(size, sizeof(magic))) == 0;
}

bool hello_decode(struct hello *hello, const uint8_t bytes[HELLO_SIZE])
{
	struct wire_hello wire;

	memcpy(&wire, bytes, sizeof(wire));
	*hello = (struct hello){
		.type = wire.type,
		.features = le32toh(wire.features),
		.datagram_port = le16toh(wire.datagram_port),
		.data = { bytes + offsetof(struct wire_hello, data), le16toh(wire.data_size) },
	};
	memset(&hello->sender, 0, sizeof(hello->sender));
	hello->sender.any.sa_family = wire.ip_version == 6 ? AF_INET6 : AF_INET;
	if (wire.ip_version == 6)
		memcpy(&hello->sender.v6.sin6_addr, wire.address, sizeof(hello->sender.v6.sin6_addr));
	else
		memcpy(&hello->sender.v4.sin_addr, wire.address, sizeof(hello->sender.v4.sin_addr));
	return hello_may_begin(bytes, HELLO_SIZE) && wire.type >= HELLO_REQUEST && wire.type <= HELLO_USE_TCP &&
	       (wire.ip_version == 4 || wire.ip_version == 6) && hello->data.size <= MAX_PRIVATE_DATA;
}
