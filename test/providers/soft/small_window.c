/* An endpoint with an SRQ holds at most 512 KiB for a sender that has no receive yet. */
#include "test/providers/soft/bare_peer.h"
#include "test/providers/soft/path.h"
#include "test/providers/soft/socket.h"
#include "test/support/process.h"
#include "test/support/srq.h"

#include <stdlib.h>

enum {
	MESSAGE_SIZE = REQUEST_WINDOW / DEFAULT_DEPTH,
	SENDERS = 4,
};

static struct side *with_srq(const struct side *side)
{
	return srq_sibling_of(side, create_srq(side, 1));
}

/* Returns the socket. The accept must take exactly the expected features. */
static int connect_offering(const struct side *server, uint32_t offered, uint32_t expected)
{
	struct bare_cm_msg request = cm_msg_of(REQUEST);
	const int socket = tcp_connect(server);

	request.features = offered;
	put_cm_msg(socket, request);
	assert_ok(dat_cr_accept(expect_request(server), server->ep, 0, NULL));
	assert_int_equal(get_cm_msg(socket, ACCEPT).features, expected);
	put_cm_msg(socket, cm_msg_of(CONFIRM));
	expect_connection_event(server, ESTABLISHED);
	return socket;
}

/* The same where the side asks. */
static int accept_taking(const struct side *client, uint32_t expected, uint32_t taken)
{
	struct bare_cm_msg accept = cm_msg_of(ACCEPT);
	const int socket = be_called_by(client);

	assert_int_equal(get_cm_msg(socket, REQUEST).features, expected);
	accept.features = taken;
	put_cm_msg(socket, accept);
	get_cm_msg(socket, CONFIRM);
	expect_connection_event(client, ESTABLISHED);
	return socket;
}

TEST(each_end_asks_for_a_small_window_if_it_has_a_shared_queue_and_grants_the_others)
{
	const uint32_t both = SMALL_WINDOW_TO_ACCEPTOR | SMALL_WINDOW_TO_REQUESTER;
	const struct side *side = open_listening_side();

	connect_offering(sibling_of(side), UINT32_MAX, SMALL_WINDOW_TO_REQUESTER);
	connect_offering(with_srq(side), UINT32_MAX, both);
	connect_offering(with_srq(side), SMALL_WINDOW_TO_ACCEPTOR, SMALL_WINDOW_TO_ACCEPTOR);
	connect_offering(with_srq(side), 0, 0);
	accept_taking(sibling_of(side), SMALL_WINDOW_TO_ACCEPTOR, 0);
	accept_taking(with_srq(side), both, both);
}

static void post_a_large_window_of_sends(const struct side *side, const struct buffer *source)
{
	DAT_LMR_TRIPLET message = local_segment(source, 0, MESSAGE_SIZE);

	for (uint64_t n = 0; n < DEFAULT_DEPTH; n++)
		assert_ok(dat_ep_post_send(side->ep, 1, &message, cookie_of(n), NO_FLAGS));
}

/* With no credit, the side sends more than half of that window, and no more than all. */
static void assert_keeps_to(const struct side *side, int socket, size_t window)
{
	const struct buffer source = create_buffer(side, MESSAGE_SIZE, ALL_RIGHTS);
	uint8_t *payload = scratch(LARGEST_PIECE);
	size_t cost = 0;

	post_a_large_window_of_sends(side, &source);
	while (cost <= window / 2 || is_readable(socket) || (pause_for(QUIET_TIME), is_readable(socket))) {
		const struct bare_frame piece = get_frame(socket, SEND);

		assert_in_range(piece.size, 1, window / 4);
		get_bytes(socket, payload, piece.size);
		cost += piece.size + (piece.offset + piece.size == piece.total ? sizeof(piece) : 0);
	}
	assert_in_range(cost, window / 2, window);
}

TEST(a_sender_keeps_to_the_window_that_was_agreed_for_its_direction)
{
	const uint32_t to_acceptor = SMALL_WINDOW_TO_ACCEPTOR, to_requester = SMALL_WINDOW_TO_REQUESTER;
	const struct side *listener = open_listening_side();
	const struct side *sides[] = { sibling_of(listener), sibling_of(listener), with_srq(listener),
				       with_srq(listener) };

	assert_keeps_to(sides[0], connect_offering(sides[0], to_requester, to_requester), SMALL_REQUEST_WINDOW);
	assert_keeps_to(sides[1], accept_taking(sides[1], to_acceptor, to_acceptor), SMALL_REQUEST_WINDOW);
	assert_keeps_to(sides[2], connect_offering(sides[2], to_acceptor, to_acceptor), REQUEST_WINDOW);
	assert_keeps_to(sides[3], accept_taking(sides[3], to_acceptor | to_requester, to_requester), REQUEST_WINDOW);
}

TEST(a_peer_that_ignores_a_small_window_is_dropped_before_it_has_sent_a_large_one)
{
	const struct side *server = with_srq(open_listening_side());
	const int socket = connect_offering(server, SMALL_WINDOW_TO_ACCEPTOR, SMALL_WINDOW_TO_ACCEPTOR);
	const struct bare_frame send = { .type = SEND, .size = LARGEST_PIECE / 4, .total = LARGEST_PIECE / 4 };
	const uint8_t *payload = scratch(send.size);

	for (size_t sent = 0; sent < REQUEST_WINDOW / 2; sent += send.size)
		put_frame(socket, send, payload);
	expect_connection_event(server, BROKEN);
}

static size_t private_memory_size(void)
{
	FILE *file = fopen("/proc/self/status", "re");
	size_t kibibytes = 0;
	char line[256];

	require(file != NULL);
	while (fgets(line, sizeof(line), file))
		if (strncmp(line, "RssAnon:", strlen("RssAnon:")) == 0)
			kibibytes = strtoul(line + strlen("RssAnon:"), NULL, 10);
	fclose(file);
	require(kibibytes > 0);
	return kibibytes << 10;
}

/* Half of the senders are acceptors. */
EACH_PATH_TEST(a_shared_queues_process_holds_little_for_waiting_senders_and_its_own_sends_still_complete)
{
	skip_if_sanitized("its own memory would be counted");
	set_environment("DAPL_SOFT_CROSS_MEMORY", "0"); /* or only pointers would be held */

	const struct side *client = open_listening_side(), *server = open_listening_side();
	const struct buffer source = create_buffer(client, MESSAGE_SIZE, ALL_RIGHTS);
	const struct buffer sink = create_buffer(server, MESSAGE_SIZE, ALL_RIGHTS);
	DAT_LMR_TRIPLET room = local_segment(&sink, 0, MESSAGE_SIZE);
	DAT_SRQ_HANDLE srq = create_srq(server, 1);
	const size_t before = private_memory_size();

	fill_pattern(source.bytes, MESSAGE_SIZE, 1);
	for (uint64_t n = 0; n < SENDERS; n++) {
		const struct side *ends[] = { sibling_of(client), srq_sibling_of(server, srq) };

		connect_pair(ends[n % 2], ends[1 - n % 2]);
		post_a_large_window_of_sends(ends[0], &source);
		post_receives(ends[0], n, n + 1);
		post_sends(ends[1], n, n + 1);
		expect_success(server->request_evd, n);
	}
	pause_for(2 * (uint64_t)QUIET_TIME);
	/* Each end also has buffers for its socket. */
	assert_in_range(private_memory_size(), 0, before + 3 * (size_t)SENDERS * SMALL_REQUEST_WINDOW);
	for (uint64_t n = 0; n < (uint64_t)SENDERS * DEFAULT_DEPTH; n++) {
		memset(sink.bytes, 0, MESSAGE_SIZE);
		assert_ok(dat_srq_post_recv(srq, 1, &room, cookie_of(n)));
		expect_success(server->recv_evd, n);
		assert_true(has_pattern(sink.bytes, MESSAGE_SIZE, 1));
	}
}
