/* Any bytes as what soft first hears on a socket. */
#include "soft/wire/cm_msg.h"
#include "test/fuzz/fuzz.h"

#include <string.h>

/* What is accepted is in range, was never turned away half heard, and is read the same when we send it on. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	uint8_t heard[CM_MSG_SIZE] = { 0 }, first[CM_MSG_SIZE], second[CM_MSG_SIZE];
	struct cm_msg cm_msg, again;

	if (size > CM_MSG_SIZE)
		return 0;
	memcpy(heard, bytes, size);

	const bool may_begin = cm_msg_may_begin(bytes, size);

	if (!cm_msg_decode(&cm_msg, heard))
		return 0;
	insist(may_begin && cm_msg.type >= CM_MSG_REQUEST && cm_msg.type <= CM_MSG_USE_TCP);
	insist(cm_msg.data.size >= 0 && cm_msg.data.size <= MAX_PRIVATE_DATA);

	cm_msg_encode(&cm_msg, first);
	insist(cm_msg_decode(&again, first));
	insist(again.data.size == cm_msg.data.size &&
	       memcmp(again.data.bytes, cm_msg.data.bytes, (size_t)cm_msg.data.size) == 0);
	cm_msg_encode(&again, second);
	insist(memcmp(first, second, CM_MSG_SIZE) == 0);
	return 0;
}
