/* A connected TCP peer that breaks the protocol or the rules of access. Only its own connection ends. */
#include "test/providers/soft/bare_peer.h"
#include "test/providers/soft/bystanders.h"
#include "test/providers/soft/socket.h"
#include "test/support/suite.h"

enum {
	LARGE = 64 * 1024
};

static const uint8_t *payload(void)
{
	static uint8_t bytes[LARGEST_PIECE];

	fill_pattern(bytes, sizeof(bytes), 1);
	return bytes;
}

/* Without payload if there could not be so much. */
static void put_whole_frame(int socket, struct bare_frame frame)
{
	put_frame(socket, frame, frame.size <= LARGEST_PIECE ? payload() : NULL);
}

static void assert_each_breaks(const struct bystanders *bystanders, const struct bare_frame *frames, size_t count,
			       enum syndrome syndrome)
{
	const struct side *server = bystanders->server;

	for (size_t i = 0; i < count; i++) {
		const int socket = connect_bare_peer(server);

		post_receives(server, 0, 1);
		put_whole_frame(socket, frames[i]);
		expect_connection_event(server, BROKEN);
		assert_flushed(server->recv_evd, 0, 1);
		assert_int_equal(get_frame(socket, CLOSE).syndrome, syndrome);
		expect_hang_up(socket);
		assert_true(bytes_are(server->buffer.bytes, SLOT_SIZE, 0));
		assert_bystanders_are_well(bystanders);
	}
}

TEST(a_frame_that_makes_no_sense_breaks_its_connection)
{
	const struct bystanders bystanders = gather_bystanders();
	const struct bare_frame frames[] = {
		{ .type = 0 },
		{ .type = CLOSE + 1 },
		{ .type = UINT8_MAX },
		{ .type = SEND, .flags = 0x80 },
		{ .type = SEND, .flags = PULLED, .size = 16, .total = 100 },
		{ .type = SEND, .size = 9, .total = 8 },
		{ .type = SEND, .size = 0, .total = 8 },
		{ .type = SEND, .size = 8, .total = 16, .offset = 8 },
		{ .type = SEND, .size = 8, .total = 16, .offset = UINT32_MAX - 3 },
		{ .type = SEND, .size = LARGEST_PIECE + 1, .total = LARGEST_PIECE + 1 },
		{ .type = SEND, .size = UINT32_MAX, .total = UINT32_MAX },
		{ .type = READ, .size = 8, .total = 8 },
		{ .type = FETCH_AND_ADD, .size = 8 },
		{ .type = DATA, .size = 8, .total = 8 },
		{ .type = DATA, .size = LARGE, .total = LARGE },
		{ .type = RESULT },
		{ .type = ACK, .value = 1 },
	};

	assert_each_breaks(&bystanders, frames, COUNT_OF(frames), FAILED);
}

TEST(a_wrong_key_or_an_access_out_of_bounds_breaks_its_connection_and_touches_nothing)
{
	const struct bystanders bystanders = gather_bystanders();
	const uint32_t key = bystanders.server->buffer.rmr_context;
	const uint64_t start = (uintptr_t)bystanders.server->buffer.bytes;
	const struct bare_frame frames[] = {
		{ .type = WRITE, .size = 8, .total = 8, .key = 0, .address = start },
		{ .type = WRITE, .size = 8, .total = 8, .key = UINT32_MAX, .address = start },
		{ .type = WRITE, .size = 8, .total = 8, .key = key ^ 1, .address = start },
		{ .type = WRITE, .size = 8, .total = 8, .key = key ^ UINT32_C(1) << 31, .address = start },
		{ .type = WRITE, .size = 8, .total = 8, .key = key, .address = start - 1 },
		{ .type = WRITE, .size = 8, .total = 8, .key = key, .address = start + SLOT_SIZE - 7 },
		{ .type = WRITE, .size = 8, .total = 8, .key = key, .address = UINT64_MAX - 3 },
		{ .type = WRITE, .size = 8, .total = SLOT_SIZE + 1, .key = key, .address = start },
		{ .type = WRITE, .size = LARGE, .total = LARGE, .key = key, .address = start },
		{ .type = READ, .total = SLOT_SIZE + 1, .key = key, .address = start },
		{ .type = READ, .total = 8, .key = key, .address = start - 8 },
		{ .type = FETCH_AND_ADD, .size = 16, .key = key, .address = start + SLOT_SIZE },
		{ .type = COMPARE_AND_SWAP, .size = 16, .key = ~key, .address = start },
	};

	assert_each_breaks(&bystanders, frames, COUNT_OF(frames), FORBIDDEN);
}

TEST(a_message_longer_than_its_receive_fails_it_whatever_its_first_piece_holds)
{
	const struct bystanders bystanders = gather_bystanders();
	const struct side *server = bystanders.server;
	const struct bare_frame frames[] = {
		{ .type = SEND, .size = SLOT_SIZE + 1, .total = SLOT_SIZE + 1 },
		{ .type = SEND, .size = 8, .total = SLOT_SIZE + 1 },
		{ .type = SEND, .size = LARGE, .total = LARGE },
	};

	for (size_t i = 0; i < COUNT_OF(frames); i++) {
		const int socket = connect_bare_peer(server);

		post_receives(server, 0, 1);
		put_whole_frame(socket, frames[i]);
		expect_connection_event(server, BROKEN);
		expect_completion(server->recv_evd, 0, DAT_DTO_ERR_LOCAL_LENGTH);
		assert_bystanders_are_well(&bystanders);
	}
}

/* The first piece is a sound one, of a send that fits. */
TEST(a_later_piece_cannot_change_its_message)
{
	const struct bystanders bystanders = gather_bystanders();
	const struct side *server = bystanders.server;
	const struct bare_frame seconds[] = {
		{ .type = SEND, .size = SLOT_SIZE, .total = SLOT_SIZE + 8, .offset = 8 },
		{ .type = SEND, .size = 8, .total = SLOT_SIZE, .offset = SLOT_SIZE - 8 },
		{ .type = WRITE,
		  .size = 8,
		  .total = 16,
		  .offset = 8,
		  .key = server->buffer.rmr_context,
		  .address = (uintptr_t)server->buffer.bytes + SLOT_SIZE - 8 },
		{ .type = READ,
		  .total = 8,
		  .key = server->buffer.rmr_context,
		  .address = (uintptr_t)server->buffer.bytes },
	};

	for (size_t i = 0; i < COUNT_OF(seconds); i++) {
		const int socket = connect_bare_peer(server);

		post_receives(server, 0, 1);
		put_whole_frame(socket, (struct bare_frame){ .type = SEND, .size = 8, .total = SLOT_SIZE });
		put_whole_frame(socket, seconds[i]);
		expect_connection_event(server, BROKEN);
		assert_int_not_equal(next_completion(server->recv_evd).status, DAT_DTO_SUCCESS);
		assert_bystanders_are_well(&bystanders);
	}
}

TEST(a_stream_that_ends_inside_a_frame_breaks_its_connection_and_completes_no_receive)
{
	const struct bystanders bystanders = gather_bystanders();
	const struct side *server = bystanders.server;
	const struct {
		struct bare_frame header;
		uint8_t payload[SLOT_SIZE];
	} frame = { .header =
			    reorder_frame((struct bare_frame){ .type = SEND, .size = SLOT_SIZE, .total = SLOT_SIZE }) };
	const size_t lengths[] = { 1, sizeof(frame.header) - 1, sizeof(frame.header), sizeof(frame) - 1 };

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		const int socket = connect_bare_peer(server);

		post_receives(server, 0, 1);
		put_bytes(socket, &frame, lengths[i]);
		shutdown(socket, SHUT_WR);
		expect_connection_event(server, BROKEN);
		assert_flushed(server->recv_evd, 0, 1);
		assert_bystanders_are_well(&bystanders);
	}
}

TEST(a_reply_that_does_not_fit_its_read_fails_it)
{
	const struct bystanders bystanders = gather_bystanders();
	const struct side *server = bystanders.server;
	const struct bare_frame replies[] = {
		{ .type = DATA, .size = SLOT_SIZE + 1, .total = SLOT_SIZE + 1 },
		{ .type = DATA, .size = LARGE, .total = LARGE },
		{ .type = DATA, .size = 8, .total = 8 },
		{ .type = DATA, .size = 8, .total = SLOT_SIZE, .offset = SLOT_SIZE - 8 },
		{ .type = RESULT },
	};

	for (size_t i = 0; i < COUNT_OF(replies); i++) {
		const int socket = connect_bare_peer(server);

		assert_ok(post_read(server, server, 0, NO_FLAGS));
		get_frame(socket, READ);
		put_whole_frame(socket, replies[i]);
		expect_connection_event(server, BROKEN);
		expect_completion(server->request_evd, 0, DAT_DTO_ERR_BAD_RESPONSE);
		assert_bystanders_are_well(&bystanders);
	}
}

TEST(a_peer_that_ignores_the_window_is_dropped_before_it_fills_the_memory)
{
	const struct bystanders bystanders = gather_bystanders();
	const int socket = connect_bare_peer(bystanders.server);

	for (size_t sent = 0; sent < 4 * (size_t)REQUEST_WINDOW; sent += LARGEST_PIECE)
		put_whole_frame(socket,
				(struct bare_frame){ .type = SEND, .size = LARGEST_PIECE, .total = LARGEST_PIECE });
	expect_connection_event(bystanders.server, BROKEN);
	assert_bystanders_are_well(&bystanders);
}
