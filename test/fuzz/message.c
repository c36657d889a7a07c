/* Any bytes as ucm's datagram, and as what has arrived on scm's socket. */
#include "openib_common/handshake/message.h"
#include "test/fuzz/fuzz.h"

#include <string.h>

static bool decode(struct message *message, const uint8_t *bytes, size_t size, bool is_stream)
{
	size_t taken = 0;

	if (!is_stream)
		return message_decode_datagram(message, bytes, size);
	if (message_decode_stream(message, bytes, size, &taken) != STREAM_COMPLETE)
		return false;
	insist(taken >= (size_t)MESSAGE_HEADER_SIZE + message->data_size && taken <= size && taken <= MESSAGE_MAX_SIZE);
	return true;
}

/* What is accepted is in range, and is read the same when we send it on. */
static void inspect(const uint8_t *bytes, size_t size, bool is_stream)
{
	uint8_t first[MESSAGE_MAX_SIZE], second[MESSAGE_MAX_SIZE];
	struct message message, again;

	if (!decode(&message, bytes, size, is_stream))
		return;
	insist(message.version >= MESSAGE_OLDEST_VERSION && message.version <= MESSAGE_VERSION);
	insist(message.operation >= MESSAGE_REQ && message.operation <= MESSAGE_WAIT);
	insist(message.data_size <= MESSAGE_MAX_DATA && message.mtu <= IBV_MTU_4096);

	const size_t length = message_encode(&message, first);

	insist(decode(&again, first, length, is_stream));
	insist(message_encode(&again, second) == length && memcmp(first, second, length) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	inspect(bytes, size, false);
	inspect(bytes, size, true);
	return 0;
}
