#include "test/providers/scm_ucm/rig/message.h"

#include "test/providers/scm_ucm/rig/fake_port.h"
#include "test/providers/scm_ucm/rig/records.h"
#include "test/support/connection.h"

void put16(void *bytes, size_t at, uint32_t value)
{
	((uint8_t *)bytes)[at] = (uint8_t)(value >> 8);
	((uint8_t *)bytes)[at + 1] = (uint8_t)value;
}

void put32(void *bytes, size_t at, uint32_t value)
{
	put16(bytes, at, value >> 16);
	put16(bytes, at + 2, value);
}

uint16_t get16(const void *bytes, size_t at)
{
	return (uint16_t)(((const uint8_t *)bytes)[at] << 8 | ((const uint8_t *)bytes)[at + 1]);
}

uint32_t get32(const void *bytes, size_t at)
{
	return (uint32_t)get16(bytes, at) << 16 | get16(bytes, at + 2);
}

union ibv_gid get_gid(const void *bytes, size_t at)
{
	union ibv_gid gid;

	memcpy(gid.raw, (const uint8_t *)bytes + at, sizeof(gid.raw));
	return gid;
}

void put_address(void *address, const struct endpoint *endpoint)
{
	put16(address, ADDRESS_LID, endpoint->lid);
	put32(address, ADDRESS_QP, endpoint->qp);
	memcpy((uint8_t *)address + ADDRESS_GID, endpoint->gid.raw, sizeof(endpoint->gid.raw));
	put32(address, ADDRESS_TAIL, endpoint->type);
}

struct endpoint plain_endpoint(uint32_t qp, union ibv_gid gid)
{
	return (struct endpoint){ 0, qp, gid, IBV_QPT_RC, DEFAULT_READS, IBV_MTU_1024 };
}

struct message message_from(const struct endpoint *sender, enum operation operation)
{
	struct message message = { .size = HEADER_SIZE };

	put16(message.bytes, AT_VERSION, 9);
	put16(message.bytes, AT_OPERATION, operation);
	message.bytes[AT_READ_DEPTH] = sender->read_depth;
	message.bytes[AT_MTU] = (uint8_t)sender->mtu;
	put_address(message.bytes + AT_SOURCE, sender);
	return message;
}

struct message saying(struct message message, const char *text)
{
	const size_t length = strlen(text);

	put16(message.bytes, AT_LENGTH, (uint32_t)length);
	memcpy(message.bytes + message.size, text, length + 1);
	message.size += length;
	return message;
}

struct message with_byte(struct message message, size_t at, uint8_t value)
{
	message.bytes[at] = value;
	return message;
}

struct message with_word(struct message message, size_t at, uint16_t value)
{
	put16(message.bytes, at, value);
	return message;
}

struct message resized(struct message message, size_t size)
{
	require(size <= sizeof(message.bytes));
	memset(message.bytes + size, 0, sizeof(message.bytes) - size);
	message.size = size;
	return message;
}

void assert_message_at(struct place place, struct message actual, struct message expected)
{
	for (size_t at = 0; at < actual.size && at < expected.size; at++)
		if (actual.bytes[at] != expected.bytes[at])
			fail_at(place, "byte %zu is %#x, not %#x", at, actual.bytes[at], expected.bytes[at]);
	if (actual.size != expected.size)
		fail_at(place, "the message has %zu bytes, not %zu", actual.size, expected.size);
}

union ibv_gid first_gid(const struct side *side)
{
	return gid_from(named_attribute(side->attributes, "DAT_IB_GID"));
}

uint32_t service_qp(const struct side *side)
{
	return get32(address_of(side), ADDRESS_QP);
}

struct ibv_ah_attr service_path(const struct side *side)
{
	return qp_numbered(service_qp(side)).attr.ah_attr;
}
