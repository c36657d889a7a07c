/* When soft asks a bare TCP peer for an acknowledgement, and when it gives one. */
#include "test/providers/soft/bare_peer.h"
#include "test/providers/soft/socket.h"
#include "test/support/process.h"
#include "test/support/suite.h"
#include "test/support/window.h"

#include <linux/tcp.h>

/* A test that is given a side, and the socket of the bare peer that it is connected to. */
#define BARE_PEER_TEST(name)                                                                                           \
	static void name##_body(struct side *side, int socket);                                                        \
	TEST(name)                                                                                                     \
	{                                                                                                              \
		struct side *side = open_listening_side();                                                             \
		name##_body(side, connect_bare_peer(side));                                                            \
	}                                                                                                              \
	static void name##_body(struct side *side, int socket)

/* Returns the flags of a frame that carries one slot. */
static uint8_t take_message(int socket, enum frame_type type)
{
	const struct bare_frame frame = get_frame(socket, type);
	uint8_t payload[SLOT_SIZE];

	assert_int_equal(frame.size, SLOT_SIZE);
	get_bytes(socket, payload, SLOT_SIZE);
	return frame.flags;
}

static void acknowledge(int socket, uint32_t done)
{
	put_frame(socket, (struct bare_frame){ .type = ACK, .value = done }, NULL);
}

static void put_empty_send(int socket, uint8_t flags)
{
	put_frame(socket, (struct bare_frame){ .type = SEND, .flags = flags }, NULL);
}

BARE_PEER_TEST(only_a_signalled_send_asks_and_one_acknowledgement_serves_those_before_it)
{
	assert_ok(post_send(side, 0, SUPPRESS));
	post_sends(side, 1, 3);
	assert_int_equal(take_message(socket, SEND), 0);
	assert_int_equal(take_message(socket, SEND), WANTS_ACK);
	assert_int_equal(take_message(socket, SEND), WANTS_ACK);
	acknowledge(socket, 2);
	expect_success(side->request_evd, 1);
	expect_silence(side->request_evd);
	acknowledge(socket, 3);
	expect_success(side->request_evd, 2);
}

BARE_PEER_TEST(a_send_that_asks_is_acknowledged_once_it_has_a_receive_though_no_reply_comes)
{
	put_empty_send(socket, WANTS_ACK);
	pause_for(QUIET_TIME);
	assert_false(is_readable(socket));
	post_receives(side, 0, 2);
	assert_int_equal(get_frame(socket, ACK).value, 1);

	/* The same where the program polls, and then stops. */
	post_sends(side, 0, 1);
	take_message(socket, SEND);
	for (int i = 0; i < 2000; i++)
		assert_empty(side->request_evd);
	put_empty_send(socket, WANTS_ACK);
	poll_event(side->recv_evd);
	poll_event(side->recv_evd);
	assert_int_equal(get_frame(socket, ACK).value, 2);
}

static uint32_t count_packets_with_data(int socket)
{
	struct tcp_info info = { 0 };

	require(getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) }) == 0);
	return info.tcpi_data_segs_in;
}

BARE_PEER_TEST(an_acknowledgement_rides_in_the_packet_of_the_next_request)
{
	const uint32_t packets = count_packets_with_data(socket);

	post_receives(side, 0, 1);
	put_empty_send(socket, 0);
	expect_success(side->recv_evd, 0);
	post_sends(side, 1, 2);
	assert_int_equal(get_frame(socket, ACK).value, 1);
	take_message(socket, SEND);
	assert_int_equal(count_packets_with_data(socket), packets + 1);
}

/* Nothing completes until the peer has answered the empty write that follows a suppressed send. */
static void answer_question_behind_send(const struct side *side, int socket)
{
	const struct bare_frame expected = { .type = WRITE, .flags = WANTS_ACK };

	assert_int_equal(take_message(socket, SEND), 0);

	const struct bare_frame question = get_frame(socket, WRITE);

	assert_memory_equal(&question, &expected, sizeof(question));
	expect_silence(side->request_evd);
	acknowledge(socket, 2);
}

BARE_PEER_TEST(a_signalled_bind_behind_a_suppressed_send_asks_with_an_empty_write)
{
	DAT_RMR_HANDLE rmr = create_window(side, DAT_RMR_SCOPE_PZ);
	DAT_RMR_CONTEXT key;

	assert_ok(post_send(side, 1, SUPPRESS));
	assert_ok(try_bind(side, rmr, local_slot(side, 2), REMOTE_RIGHTS, &key));
	answer_question_behind_send(side, socket);
	expect_bind(side, rmr, DAT_DTO_SUCCESS);
}

BARE_PEER_TEST(a_failing_request_behind_a_suppressed_send_asks_with_an_empty_write)
{
	const struct buffer freed = create_buffer(side, 8192, ALL_RIGHTS);
	DAT_LMR_TRIPLET local = local_segment(&freed, 0, 8192);

	assert_ok(dat_lmr_free(freed.lmr));
	assert_ok(post_send(side, 0, SUPPRESS));
	assert_ok(dat_ep_post_send(side->ep, 1, &local, cookie_of(1), SUPPRESS));
	answer_question_behind_send(side, socket);
	expect_completion(side->request_evd, 1, DAT_DTO_ERR_LOCAL_PROTECTION);
	expect_connection_event(side, BROKEN);
}

static void disconnect_behind_three_sends(const struct side *side, int socket)
{
	post_receives(side, 0, 1);
	assert_ok(post_send(side, 0, SUPPRESS));
	post_sends(side, 1, 3);
	for (int i = 0; i < 3; i++)
		take_message(socket, SEND);
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_ABRUPT_FLAG));
	assert_int_equal(ep_state(side), DAT_EP_STATE_DISCONNECT_PENDING);
	assert_flushed(side->recv_evd, 0, 1);
	assert_int_equal(get_frame(socket, CLOSE).syndrome, NO_FAULT);
}

BARE_PEER_TEST(an_abrupt_disconnect_learns_from_the_peers_close_which_requests_were_done)
{
	disconnect_behind_three_sends(side, socket);
	put_frame(socket, (struct bare_frame){ .type = CLOSE, .value = 2 }, NULL);
	expect_connection_event(side, DISCONNECTED);
	expect_success(side->request_evd, 1);
	assert_flushed(side->request_evd, 2, 3);
}

BARE_PEER_TEST(an_abrupt_disconnect_flushes_every_request_if_the_peers_close_never_comes)
{
	disconnect_behind_three_sends(side, socket);
	expect_connection_event(side, DISCONNECTED);
	assert_flushed(side->request_evd, 0, 3);
}
