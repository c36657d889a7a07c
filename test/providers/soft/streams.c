/* Streams between two processes that poll, which go in batches and by other ways of copying than lone messages do. */
#include "test/providers/soft/path.h"
#include "test/support/child_peer.h"

enum {
	DEPTH = 64,
	LARGEST = 70 * 1024,
	MESSAGES = 6000,
	BURST = 12,
};

/* Long runs of one size, on both sides of each limit, and then a mixture. */
static size_t size_of(uint64_t n)
{
	static const size_t sizes[] = { 1, 24, 25, 44, 45, 56, 57, 200, 2048, 2049, 4096, 4097, 8193, 33001, LARGEST };

	return sizes[(n < MESSAGES / 2 ? n / 200 : n * n / 7) % COUNT_OF(sizes)];
}

/* Odd ones are not aligned. */
static size_t offset_of(uint64_t n)
{
	return n % DEPTH * (LARGEST + 1);
}

static void post_stream_receive(const struct side *side, uint64_t n)
{
	DAT_LMR_TRIPLET place = local_segment(&side->buffer, offset_of(n), LARGEST);

	assert_ok(dat_ep_post_recv(side->ep, 1, &place, cookie_of(n), NO_FLAGS));
}

static DAT_DTO_COMPLETION_EVENT_DATA poll_success(DAT_EVD_HANDLE evd, uint64_t n)
{
	const DAT_DTO_COMPLETION_EVENT_DATA completion = poll_event(evd).event_data.dto_completion_event_data;

	assert_int_equal(completion.status, DAT_DTO_SUCCESS);
	assert_int_equal(completion.user_cookie.as_64, n);
	return completion;
}

static struct side *open_deep_side(void)
{
	const DAT_EP_ATTR attributes = ep_attributes(DEPTH);
	struct side *side = open_listening_side();

	side->buffer = create_buffer(side, offset_of(DEPTH - 1) + LARGEST, ALL_RIGHTS);
	renew_ep(side, &attributes);
	return side;
}

CHILD_ROLE(check_stream)
{
	const struct side *side = open_deep_side();

	for (uint64_t n = 0; n < DEPTH; n++)
		post_stream_receive(side, n);
	introduce(side);
	assert_ok(dat_cr_accept(expect_request(side), side->ep, 0, NULL));
	tell_partner();
	for (uint64_t n = 0; n < MESSAGES; n++) {
		assert_int_equal(poll_success(side->recv_evd, n).transfered_length, size_of(n));
		assert_true(has_pattern(side->buffer.bytes + offset_of(n), size_of(n), n));
		post_stream_receive(side, n + DEPTH);
	}
	await_partner();
}

EACH_PATH_TEST(a_stream_of_every_size_arrives_whole_and_in_order)
{
	const struct side *side = open_deep_side();
	struct child *peer = connect_to_child(side, "check_stream")->child;

	for (uint64_t n = 0; n < MESSAGES + DEPTH; n++) {
		const size_t first = n % 3 ? size_of(n) : size_of(n) / 3;
		DAT_LMR_TRIPLET parts[] = { local_segment(&side->buffer, offset_of(n), first),
					    local_segment(&side->buffer, offset_of(n) + first, size_of(n) - first) };

		if (n >= DEPTH)
			poll_success(side->request_evd, n - DEPTH);
		if (n >= MESSAGES)
			continue;
		fill_pattern(side->buffer.bytes + offset_of(n), size_of(n), n);
		assert_ok(dat_ep_post_send(side->ep, n % 3 ? 1 : 2, parts, cookie_of(n), NO_FLAGS));
	}
	tell_child(peer);
	expect_clean_exit(peer);
}

/* Suppressed sends bring no acknowledgement, so nothing but the library's own timer can push the last ones out. */
EACH_PATH_CONNECTED_TEST(a_burst_arrives_though_its_sender_makes_no_further_call)
{
	for (int round = 0; round < 20; round++) {
		const DAT_EP_ATTR attributes = ep_attributes(BURST);

		post_receives(server, 0, BURST);
		for (uint64_t n = 0; n < BURST; n++)
			assert_ok(post_send(client, n, n == BURST - 1 && round % 2 ? NO_FLAGS : SUPPRESS));
		expect_completions(server->recv_evd, 0, BURST, DAT_DTO_SUCCESS);
		if (round % 2)
			expect_success(client->request_evd, BURST - 1);
		disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
		renew_ep(client, &attributes);
		renew_ep(server, &attributes);
		connect_pair(client, server);
	}
}
