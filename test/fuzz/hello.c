/* Any bytes as what soft first hears on a socket. */
#include "soft/wire/cm_msg.h"
#include "test/fuzz/fuzz.h"

#include <string.h>

/* What is accepted is in range, was never turned away half heard, and is read the same when we send it on. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	uint8_t heard[HELLO_SIZE] = { 0 }, first[HELLO_SIZE], second[HELLO_SIZE];
	struct hello hello, again;

	if (size > HELLO_SIZE)
		return 0;
	memcpy(heard, bytes, size);

	const bool may_begin = hello_may_begin(bytes, size);

	if (!hello_decode(&hello, heard))
		return 0;
	insist(may_begin && hello.type >= HELLO_REQUEST && hello.type <= HELLO_CONFIRM);
	insist(hello.data.size >= 0 && hello.data.size <= MAX_PRIVATE_DATA);

	hello_encode(&hello, first);
	insist(hello_decode(&again, first));
	insist(again.data.size == hello.data.size &&
	       memcmp(again.data.bytes, hello.data.bytes, (size_t)hello.data.size) == 0);
	hello_encode(&again, second);
	insist(memcmp(first, second, HELLO_SIZE) == 0);
	return 0;
}
