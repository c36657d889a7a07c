/* A peer that says anything on soft's TCP path, cut up in any way. */
#include "test/fuzz/victim.h"

#include <sys/param.h>

/* Not zero, so that it shows where it must not land. */
static uint8_t filler[MAX_FRAME_PAYLOAD];

void peer_attach(struct qp *qp, int qp_socket)
{
	if (!filler[0])
		memset(filler, 0xee, sizeof(filler));
	insist(qp_attach(qp, qp_socket, NULL, NULL));
}

/* What a full or closed socket does not take is one more way to cut a frame short. */
static void say(int socket, const void *bytes, size_t size)
{
	send(socket, bytes, size, MSG_NOSIGNAL);
}

static void say_frame(struct script *script, int socket, bool is_whole)
{
	const struct frame frame = script_frame(script), header = frame_reordered(frame);

	say(socket, &header, sizeof(header));
	if (is_whole)
		say(socket, filler, MIN(frame.size, sizeof(filler)));
}

void peer_move(struct script *script, int socket)
{
	static uint8_t bytes[MAX_FRAME_PAYLOAD];
	size_t size;

	switch (script_byte(script) % 8) {
	case 0:
		size = script_byte(script);
		size = MIN(size, script->size);
		script_bytes(script, bytes, size);
		say(socket, bytes, size);
		break;
	case 1:
		say(socket, filler, script_number(script) % sizeof(filler));
		break;
	case 2:
		recv(socket, bytes, sizeof(bytes), 0);
		break;
	case 3:
		shutdown(socket, script_byte(script) % 2 ? SHUT_RD : SHUT_WR);
		break;
	case 4:
		say_frame(script, socket, false);
		break;
	default:
		say_frame(script, socket, true);
		break;
	}
}
