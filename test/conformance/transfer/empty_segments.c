/* Receives with no segments, or with empty ones. Some devices refuse those, and some read a length of 0 as 2 GiB. */
#include "test/support/srq.h"
#include "test/support/suite.h"

enum {
	HALF = SLOT_SIZE / 2
};

/* To the shared queue if there is one, and else to the endpoint. */
static void post_list(const struct side *side, DAT_SRQ_HANDLE srq, DAT_COUNT count, DAT_LMR_TRIPLET *list, uint64_t n)
{
	assert_ok(srq ? dat_srq_post_recv(srq, count, list, cookie_of(n))
		      : dat_ep_post_recv(side->ep, count, list, cookie_of(n), NO_FLAGS));
}

static void assert_empty_receives_work(const struct side *client, const struct side *server, DAT_SRQ_HANDLE srq)
{
	DAT_LMR_TRIPLET empty[] = { local_segment(&server->buffer, 0, 0), local_segment(&server->buffer, 8, 0) };

	for (DAT_COUNT count = 0; count <= 2 && count <= default_segments(server); count++) {
		const uint64_t n = (uint64_t)count;

		post_list(server, srq, count, count ? empty : NULL, n);
		assert_ok(dat_ep_post_send(client->ep, 0, NULL, cookie_of(n), NO_FLAGS));
		assert_int_equal(expect_success(server->recv_evd, n).transfered_length, 0);
		expect_success(client->request_evd, n);
	}
	assert_true(bytes_are(slot(server, 0), SLOT_SIZE, 0));
}

/* Two of the four segments have room, in each of the six ways. Segment i begins at slot i. */
static void assert_empty_segments_are_passed_over(const struct side *client, const struct side *server,
						  DAT_SRQ_HANDLE srq)
{
	static const size_t with_room[][2] = { { 0, 1 }, { 0, 2 }, { 0, 3 }, { 1, 2 }, { 1, 3 }, { 2, 3 } };

	need_segments(server, DEFAULT_SEGMENTS);
	for (size_t n = 0; n < COUNT_OF(with_room); n++) {
		uint8_t expected[DEFAULT_SEGMENTS][SLOT_SIZE] = { 0 };
		DAT_LMR_TRIPLET list[DEFAULT_SEGMENTS];

		memset(server->buffer.bytes, 0, sizeof(expected));
		for (size_t i = 0; i < COUNT_OF(list); i++)
			list[i] = local_segment(&server->buffer, i * SLOT_SIZE,
						i == with_room[n][0] || i == with_room[n][1] ? HALF : 0);
		post_list(server, srq, COUNT_OF(list), list, n);
		post_sends(client, n, n + 1);
		assert_int_equal(expect_success(server->recv_evd, n).transfered_length, SLOT_SIZE);
		expect_success(client->request_evd, n);
		memcpy(expected[with_room[n][0]], slot(client, n), HALF);
		memcpy(expected[with_room[n][1]], slot(client, n) + HALF, HALF);
		assert_memory_equal(server->buffer.bytes, expected, sizeof(expected));
	}
}

CONNECTED_TEST(a_receive_with_no_room_takes_an_empty_message)
{
	assert_empty_receives_work(client, server, DAT_HANDLE_NULL);
}

PAIR_TEST(a_shared_receive_with_no_room_takes_an_empty_message)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	const struct srq_link link = connect_to_srq(client, server, srq);

	assert_empty_receives_work(link.client, link.server, srq);
}

CONNECTED_TEST(a_message_passes_over_the_empty_segments_of_a_receive)
{
	assert_empty_segments_are_passed_over(client, server, DAT_HANDLE_NULL);
}

PAIR_TEST(a_message_passes_over_the_empty_segments_of_a_shared_receive)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	const struct srq_link link = connect_to_srq(client, server, srq);

	assert_empty_segments_are_passed_over(link.client, link.server, srq);
}
