/* Credits, the budget, and progress while nobody polls. */
#include "test/support/process.h"
#include "test/support/tag.h"

enum {
	SMALL_EAGER_SIZE = 64,
	LEAST_BUDGET = 2 * (SMALL_EAGER_SIZE + 64),
	/* What the library may keep of a message beside its payload. */
	HEADER_MEMORY = 192,
};

static const DATX_TAGQ_ATTR tightest = { .slots = 2, .eager_size = SMALL_EAGER_SIZE, .budget = LEAST_BUDGET };

struct progress {
	const struct side *side;
	uint64_t sent, received;
};

/* A message is its own tag. Receive n is for tag count - 1 - n, and is posted when the last has ended. */
static void post_next_in_reverse(const struct progress *progress, uint64_t count)
{
	const DATX_BUFFER to = tag_buffer(progress->side, AREA_COUNT - 1, sizeof(uint64_t));

	if (progress->received < count)
		assert_ok(datx_tag_recv(progress->side->tagq, &to,
					&(DATX_MATCH){ .tag = count - 1 - progress->received },
					cookie_of(progress->received)));
}

static void take_events(struct progress *progress, uint64_t count)
{
	for (DAT_EVENT event; dat_evd_dequeue(progress->side->recv_evd, &event) == DAT_SUCCESS;) {
		const struct tag_event tagged = tag_event_of(&event);

		assert_int_equal(tagged.transfer.status, DAT_DTO_SUCCESS);
		if (tagged.is_send) {
			progress->sent++;
			continue;
		}
		assert_int_equal(tagged.info.tag, count - 1 - progress->received++);
		assert_memory_equal(area(progress->side, AREA_COUNT - 1), &tagged.info.tag, sizeof(uint64_t));
		post_next_in_reverse(progress, count);
	}
}

TEST(both_ends_receive_thousands_in_reverse_with_two_slots_and_the_least_budget)
{
	struct side *sides[] = { open_tagged_side(&tightest), open_tagged_side(&tightest) };
	/* An emulated adapter is slow. */
	const uint64_t count = provider_of(sides[0])->uses_verbs ? 500 : 10000;
	struct progress progress[] = { { .side = sides[0] }, { .side = sides[1] } };

	for (size_t i = 0; i < 2; i++) {
		add_tagged_ep(sides[i], (DAT_COUNT)count);
		assert_ok(dat_evd_resize(sides[i]->recv_evd, (DAT_COUNT)(2 * EVD_LENGTH)));
	}
	connect_pair(sides[0], sides[1]);

	const size_t heap = heap_in_use();
	size_t peak = heap;

	for (uint64_t n = 0; n < 2 * count; n++) {
		const struct side *side = sides[n % 2];
		const uint64_t tag = n / 2;
		const DATX_BUFFER from = { side->buffer.lmr, side->buffer.bytes + tag * sizeof(tag), sizeof(tag) };

		memcpy(from.address, &tag, sizeof(tag));
		assert_ok(datx_tag_send(side->ep, &from, tag, DAT_FALSE, cookie_of(tag), NO_FLAGS));
	}
	for (size_t i = 0; i < 2; i++)
		post_next_in_reverse(&progress[i], count);
	for (const uint64_t deadline = now() + 4 * (uint64_t)TEST_TIMEOUT;
	     progress[0].sent + progress[0].received + progress[1].sent + progress[1].received < 4 * count;) {
		const bool has_begun = progress[0].received || progress[1].received;

		require(now() < deadline);
		take_events(&progress[0], count);
		take_events(&progress[1], count);
		if (!has_begun && (progress[0].received || progress[1].received))
			peak = heap_in_use();
	}
	assert_in_range(peak, 0, heap + 2 * (count * HEADER_MEMORY + LEAST_BUDGET) + (64 << 10));
}

/* Its cost is 64 bytes more than its length. */
TEST(a_message_beyond_the_budget_stays_with_its_sender_until_it_is_matched)
{
	const struct side *client = open_tagged_side(NULL), *server = open_tagged_side(&tightest);

	connect_pair(client, server);
	for (uint64_t n = 0; n < 4; n++)
		send_tagged(client, n, n, SMALL_EAGER_SIZE);
	await_held(server, (DATX_MATCH){ .tag = 3 }, false);
	expect_sent(client, 0);
	expect_sent(client, 1);
	expect_silence(client->recv_evd);
	for (uint64_t n = 4; n-- > 0;) {
		receive_tagged(server, n, (DATX_MATCH){ .tag = n });
		expect_received(server, n, n, SMALL_EAGER_SIZE);
	}
	expect_sent(client, 3);
	expect_sent(client, 2);
}

TEST(each_direction_follows_its_receivers_attributes)
{
	const struct side *sides[] = { open_tagged_side(&tightest),
				       open_tagged_side(&(DATX_TAGQ_ATTR){ .slots = 100, .eager_size = LONG_SIZE }) };

	connect_pair(sides[0], sides[1]);
	send_tagged(sides[0], 0, 0, LONG_SIZE);
	expect_sent(sides[0], 0);
	send_tagged(sides[1], 1, 0, SMALL_EAGER_SIZE + 1);
	expect_silence(sides[1]->recv_evd);
	for (size_t i = 0; i < 2; i++) {
		receive_tagged(sides[1 - i], 2, (DATX_MATCH){ 0 });
		expect_received(sides[1 - i], 2, i, i ? SMALL_EAGER_SIZE + 1 : LONG_SIZE);
	}
	expect_sent(sides[1], 1);
}

TAGGED_TEST(more_messages_than_slots_and_a_large_one_reach_a_receiver_that_never_polls)
{
	receive_tagged(server, 0, (DATX_MATCH){ .tag = 1 });
	for (uint64_t n = 1; n < MAX_SENDS; n++)
		send_tagged(client, n, 0, 0);
	send_tagged(client, 0, 1, LONG_SIZE);
	for (uint64_t n = 1; n <= MAX_SENDS; n++)
		expect_sent(client, n % MAX_SENDS);
	assert_true(has_pattern(area(server, 0), LONG_SIZE, 0));
}

TAGGED_TEST(the_protocols_own_traffic_ends_no_wait_and_triggers_no_cno)
{
	DAT_CNO_HANDLE cno = create_cno(server);
	DAT_EVD_HANDLE evd;

	assert_ok(dat_evd_modify_cno(server->recv_evd, cno));
	for (uint64_t n = 0; n < MAX_SENDS; n++)
		send_tagged(client, n, 0, 0);
	assert_error_type(dat_cno_wait(cno, QUIET_TIME, &evd), DAT_QUEUE_EMPTY);
	assert_error_type(dat_evd_wait(server->recv_evd, QUIET_TIME, 1, &(DAT_EVENT){ 0 }, &(DAT_COUNT){ 0 }),
			  DAT_TIMEOUT_EXPIRED);
	receive_tagged(server, 0, (DATX_MATCH){ 0 });
	assert_ok(dat_cno_wait(cno, TEST_TIMEOUT, &evd));
	assert_ptr_equal(evd, server->recv_evd);
}
