/* Any bytes as a datagram that asks for a name or answers. */
#include "dapl/name/wire.h"
#include "test/fuzz/fuzz.h"

#include <string.h>

/* What is accepted is in range, has a name that a program could give, and encodes back to the same bytes. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	uint8_t again[NAME_MESSAGE_SIZE];
	struct name_message message;
	struct name name;

	if (!name_message_decode(&message, bytes, size))
		return 0;

	const sa_family_t family = message.target.address.any.sa_family;

	insist(size == NAME_MESSAGE_SIZE && memcmp(bytes, "DAPLN\1", 6) == 0);
	insist(message.target.kind < KIND_COUNT && (family == AF_INET || family == AF_INET6));
	insist(message.is_answer || !message.target.qualifier);
	insist(name_from_text(message.name.text, &name) && memcmp(&name, &message.name, sizeof(name)) == 0);
	insist(name_port(&name, 0, NAME_PORT_CHOICES - 1) < NAME_PORT_SPAN);
	name_message_encode(&message, again);
	insist(memcmp(again, bytes, size) == 0);
	return 0;
}
