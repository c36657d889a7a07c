#include "dapl/name/wire.h"

#include <endian.h>
#include <string.h>

enum {
	TYPE_QUERY = 1,
	TYPE_ANSWER = 2,
	/* It is odd, so a name's ports all differ. */
	PORT_STEP = 509,
};

#define FNV_OFFSET_BASIS UINT32_C(2166136261)
#define FNV_PRIME UINT32_C(16777619)

/* It ends with the version. */
static const uint8_t mark[] = { 'D', 'A', 'P', 'L', 'N', 1 };

struct __attribute__((packed)) datagram {
	uint8_t mark[sizeof(mark)];
	uint8_t type;
	uint8_t provider;
	uint64_t nonce;
	char name[DATX_MAX_NAME_LENGTH];
	uint64_t qualifier;
	union address address; /* with 4 or 6 for its family, since systems number those differently */
};

_Static_assert(sizeof(struct datagram) == NAME_MESSAGE_SIZE, "the wire fixes the size");
_Static_assert(KIND_CMA == 0 && KIND_SCM == 1 && KIND_UCM == 2 && KIND_SOFT == 3, "the wire has these, plus one");

bool name_from_text(const char *text, struct name *name)
{
	const size_t length = strnlen(text, sizeof(name->text));

	if (length == 0 || length > DATX_MAX_NAME_LENGTH)
		return false;
	*name = (struct name){ 0 };
	memcpy(name->text, text, length);
	return true;
}

bool name_equals(const struct name *one, const struct name *other)
{
	return strcmp(one->text, other->text) == 0;
}

uint16_t name_port(const struct name *name, uint16_t base_port, uint32_t choice)
{
	uint32_t hash = FNV_OFFSET_BASIS;

	for (const char *at = name->text; *at; at++)
		hash = (hash ^ (uint8_t)*at) * FNV_PRIME;
	return (uint16_t)(base_port + (hash + PORT_STEP * choice) % NAME_PORT_SPAN);
}

static union address address_for_wire(const struct name_target *target)
{
	union address address = target->address;
	const bool is_ipv4 = address.any.sa_family == AF_INET;

	if (is_ipv4)
		memset(&address.v6.sin6_addr, 0, sizeof(address.v6.sin6_addr));
	/* A scope means nothing on another host. But a ucm address has bytes of its own there. */
	if (is_ipv4 || target->kind != KIND_UCM)
		address.v6.sin6_scope_id = 0;
	address.any.sa_family = htobe16(is_ipv4 ? 4 : 6);
	return address;
}

void name_message_encode(const struct name_message *message, uint8_t bytes[NAME_MESSAGE_SIZE])
{
	struct datagram datagram = {
		.type = message->is_answer ? TYPE_ANSWER : TYPE_QUERY,
		.provider = (uint8_t)(message->target.kind + 1),
		.nonce = htobe64(message->nonce),
	};

	memcpy(datagram.mark, mark, sizeof(mark));
	memcpy(datagram.name, message->name.text, sizeof(datagram.name));
	if (message->is_answer) {
		datagram.qualifier = htobe64(message->target.qualifier);
		datagram.address = address_for_wire(&message->target);
	}
	memcpy(bytes, &datagram, sizeof(datagram));
}

bool name_message_decode(struct name_message *message, const uint8_t *bytes, size_t size)
{
	struct datagram datagram;
	uint8_t again[NAME_MESSAGE_SIZE];

	if (size != sizeof(datagram))
		return false;
	memcpy(&datagram, bytes, size);
	if (datagram.provider < 1 || datagram.provider > KIND_COUNT || !datagram.name[0])
		return false;
	*message = (struct name_message){
		.is_answer = datagram.type == TYPE_ANSWER,
		.nonce = be64toh(datagram.nonce),
		.target = { datagram.provider - 1, be64toh(datagram.qualifier), datagram.address },
	};
	memcpy(message->name.text, datagram.name, strnlen(datagram.name, sizeof(datagram.name)));
	message->target.address.any.sa_family = be16toh(datagram.address.any.sa_family) == 4 ? AF_INET : AF_INET6;
	/* This checks the mark, the type, the family and all padding. */
	name_message_encode(message, again);
	return memcmp(again, bytes, size) == 0;
}
