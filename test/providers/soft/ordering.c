/* The order in which bytes and operations land, and what a send with no receive holds back. */
#include "test/providers/soft/path.h"
#include "test/support/child.h"
#include "test/support/remote.h"
#include "test/support/task.h"

enum {
	LARGE = 3 << 20,
	DEEPEST = 65536,
	LAST_BYTE_ROUNDS = 600,
	/* Each round may cost a time slice on a busy machine. */
	LAST_BYTE_TIME = SECOND,
};

static size_t size_of_round(unsigned int round)
{
	static const size_t sizes[] = { 9, 33, 130, 1000, 2500, 8191, 40001, 300007 };

	return sizes[round / 2 % COUNT_OF(sizes)];
}

static uint8_t value_of_round(unsigned int round)
{
	return (uint8_t)(1 + round % 255);
}

static bool is_send(unsigned int round)
{
	return round % 2;
}

CHILD_ROLE(watch_the_last_byte)
{
	const struct remote_end target = open_target();
	const struct side *side = target.side;
	const uint64_t start = now();
	uint8_t *bytes = side->buffer.bytes;

	for (unsigned int round = 0; round < LAST_BYTE_ROUNDS && (round < 16 || now() - start < LAST_BYTE_TIME);
	     round++) {
		const size_t size = size_of_round(round);
		DAT_LMR_TRIPLET local = local_segment(&side->buffer, 0, size);

		memset(bytes, 0, size);
		if (is_send(round))
			assert_ok(dat_ep_post_recv(side->ep, 1, &local, cookie_of(round), NO_FLAGS));
		channel_send(PARENT_CHANNEL, &(bool){ true }, sizeof(bool));
		spin_until_changed(bytes + size - 1, 0);
		/* A copy may leave either its first bytes or some near its end for last. */
		assert_int_equal(bytes[0], value_of_round(round));
		assert_int_equal(bytes[size - 9], value_of_round(round));
		assert_true(bytes_are(bytes, size, value_of_round(round)));
		if (is_send(round))
			expect_success(side->recv_evd, round);
	}
	channel_send(PARENT_CHANNEL, &(bool){ false }, sizeof(bool));
	see_initiator_leave(&target);
}

static bool is_another_round_wanted(void)
{
	bool wanted;

	channel_receive(PARENT_CHANNEL, &wanted, sizeof(wanted));
	return wanted;
}

CHILD_ROLE(write_and_send_in_turn)
{
	const struct remote_end initiator = open_initiator();
	const struct side *side = initiator.side;

	for (unsigned int round = 0; is_another_round_wanted(); round++) {
		const size_t size = size_of_round(round);
		const DAT_RMR_TRIPLET remote = remote_segment(&initiator.peer_buffer, 0, size);
		DAT_LMR_TRIPLET local = local_segment(&side->buffer, 0, size);

		memset(side->buffer.bytes, value_of_round(round), size);
		if (is_send(round))
			assert_ok(dat_ep_post_send(side->ep, 1, &local, cookie_of(round), NO_FLAGS));
		else
			assert_ok(dat_ep_post_rdma_write(side->ep, 1, &local, cookie_of(round), &remote, NO_FLAGS));
		expect_success(side->request_evd, round);
	}
	leave_target(&initiator);
}

EACH_PATH_TEST(the_last_byte_of_a_send_or_a_write_lands_last)
{
	run_partners("watch_the_last_byte", "write_and_send_in_turn");
}

struct watched_read {
	const uint8_t *bytes;
	size_t size;
	uint8_t value;
};

static DAT_RETURN check_when_the_last_byte_lands(void *argument)
{
	const struct watched_read *read = argument;

	for (uint16_t looks = 1; !__atomic_load_n(read->bytes + read->size - 1, __ATOMIC_ACQUIRE); looks++)
		if (looks == 0 && !keep_trying())
			return TASK_FAILED;
	return read->bytes[read->size - 9] == read->value && bytes_are(read->bytes, read->size, read->value)
		       ? DAT_SUCCESS
		       : TASK_FAILED;
}

/* In shared memory the post itself may copy, so another thread watches. */
EACH_PATH_CONNECTED_TEST(the_last_byte_of_a_read_lands_last)
{
	const struct buffer source = create_buffer(server, LARGE, ALL_RIGHTS);
	const struct buffer sink = create_buffer(client, LARGE, ALL_RIGHTS);
	struct watched_read *read = scratch(sizeof(*read));

	for (unsigned int round = 0; round < 64; round++) {
		*read = (struct watched_read){ sink.bytes, size_of_round(round), value_of_round(round) };
		memset(source.bytes, read->value, read->size);
		memset(sink.bytes, 0, read->size);

		const DAT_RMR_TRIPLET remote = remote_segment(&source, 0, read->size);
		DAT_LMR_TRIPLET local = local_segment(&sink, 0, read->size);
		struct task *watcher = start_task(check_when_the_last_byte_lands, read);

		pause_for(100);
		assert_ok(dat_ep_post_rdma_read(client->ep, 1, &local, cookie_of(round), &remote, NO_FLAGS));
		expect_success(client->request_evd, round);
		assert_ok(finish_task(watcher));
	}
}

EACH_PATH_CONNECTED_TEST(a_send_with_no_receive_holds_back_later_requests)
{
	post_sends(client, 0, 1);
	post_writes(client, server, 1, 2, NO_FLAGS);
	assert_ok(post_read(client, server, 2, NO_FLAGS));
	expect_silence(client->request_evd);
	assert_true(bytes_are(slot(server, 1), SLOT_SIZE, 0));
	post_receives(server, 0, 1);
	expect_completions(client->request_evd, 0, 3, DAT_DTO_SUCCESS);
	assert_true(slots_arrived(server, 0, 2));
}

/* More is held than any ring or socket has room for. */
EACH_PATH_CONNECTED_TEST(held_sends_never_hold_back_replies_to_the_other_direction)
{
	const struct buffer held = create_buffer(client, LARGE, ALL_RIGHTS);
	const struct buffer exposed = create_buffer(client, LARGE, ALL_RIGHTS);
	const struct buffer inbox = create_buffer(server, LARGE, ALL_RIGHTS);
	const DAT_RMR_TRIPLET remote = remote_segment(&exposed, 0, LARGE);
	DAT_LMR_TRIPLET message = local_segment(&held, 0, LARGE), local = local_segment(&inbox, 0, LARGE);
	const uint64_t sends = 8;

	fill_pattern(held.bytes, LARGE, 1);
	fill_pattern(exposed.bytes, LARGE, 2);
	for (uint64_t n = 0; n < sends; n++)
		assert_ok(dat_ep_post_send(client->ep, 1, &message, cookie_of(n), NO_FLAGS));
	pause_for(QUIET_TIME);

	assert_ok(dat_ep_post_rdma_read(server->ep, 1, &local, cookie_of(0), &remote, NO_FLAGS));
	post_writes(server, client, 1, 2, NO_FLAGS);
	expect_completions(server->request_evd, 0, 2, DAT_DTO_SUCCESS);
	assert_true(has_pattern(inbox.bytes, LARGE, 2) && slots_arrived(client, 1, 2));

	for (uint64_t n = 0; n < sends; n++) {
		memset(inbox.bytes, 0, LARGE);
		assert_ok(dat_ep_post_recv(server->ep, 1, &local, cookie_of(n), NO_FLAGS));
		expect_success(server->recv_evd, n);
		assert_true(has_pattern(inbox.bytes, LARGE, 1));
	}
	expect_completions(client->request_evd, 0, sends, DAT_DTO_SUCCESS);
}

EACH_PATH_CONNECTED_TEST(both_ends_write_and_read_more_than_the_channel_holds_at_once)
{
	const struct side *sides[] = { client, server };
	struct buffer sources[2], targets[2], copies[2];

	for (size_t i = 0; i < 2; i++) {
		sources[i] = create_buffer(sides[i], LARGE, ALL_RIGHTS);
		targets[i] = create_buffer(sides[i], LARGE, ALL_RIGHTS);
		copies[i] = create_buffer(sides[i], LARGE, ALL_RIGHTS);
		fill_pattern(sources[i].bytes, LARGE, i);
	}
	for (uint64_t n = 0; n < DEFAULT_DEPTH; n++) {
		const size_t i = n % 2;
		const DAT_RMR_TRIPLET remote = remote_segment(&targets[!i], 0, LARGE);
		DAT_LMR_TRIPLET from = local_segment(&sources[i], 0, LARGE), back = local_segment(&copies[i], 0, LARGE);

		assert_ok(dat_ep_post_rdma_write(sides[i]->ep, 1, &from, cookie_of(n - i), &remote, NO_FLAGS));
		assert_ok(dat_ep_post_rdma_read(sides[i]->ep, 1, &back, cookie_of(n - i + 1), &remote, NO_FLAGS));
	}
	for (size_t i = 0; i < 2; i++) {
		expect_completions(sides[i]->request_evd, 0, DEFAULT_DEPTH, DAT_DTO_SUCCESS);
		assert_true(has_pattern(copies[i].bytes, LARGE, i));
	}
}

static DAT_LMR_TRIPLET word_at(const struct buffer *buffer, uint64_t n)
{
	return local_segment(buffer, n * sizeof(uint64_t), sizeof(uint64_t));
}

/* The sends come first, so that all of them wait. */
EACH_PATH_TEST(queues_65536_deep_fill_and_drain_in_order)
{
	struct side *client = open_side(), *server = open_listening_side();
	const DAT_EP_ATTR attributes = ep_attributes(DEEPEST);
	const size_t size = DEEPEST * sizeof(uint64_t);
	const struct buffer source = create_buffer(client, size, ALL_RIGHTS);
	const struct buffer target = create_buffer(server, size, ALL_RIGHTS);
	DAT_LMR_TRIPLET word;

	client->request_evd = create_evd(client, DEEPEST, DAT_EVD_DTO_FLAG);
	server->recv_evd = create_evd(server, DEEPEST, DAT_EVD_DTO_FLAG);
	renew_ep(client, &attributes);
	renew_ep(server, &attributes);
	connect_pair(client, server);
	fill_pattern(source.bytes, size, 1);
	for (uint64_t n = 0; n < DEEPEST; n++) {
		word = word_at(&source, n);
		assert_ok(dat_ep_post_send(client->ep, 1, &word, cookie_of(n), NO_FLAGS));
	}
	assert_error_type(post_send(client, 0, NO_FLAGS), DAT_INSUFFICIENT_RESOURCES);
	for (uint64_t n = 0; n < DEEPEST; n++) {
		word = word_at(&target, n);
		assert_ok(dat_ep_post_recv(server->ep, 1, &word, cookie_of(n), NO_FLAGS));
	}
	assert_error_type(post_receive(server, 0), DAT_INSUFFICIENT_RESOURCES);
	expect_completions(server->recv_evd, 0, DEEPEST, DAT_DTO_SUCCESS);
	expect_completions(client->request_evd, 0, DEEPEST, DAT_DTO_SUCCESS);
	assert_true(has_pattern(target.bytes, size, 1));
	assert_empty(client->async_evd);
	assert_empty(server->async_evd);
}

EACH_PATH_CONNECTED_TEST(no_write_touches_a_region_once_its_free_has_returned)
{
	const struct buffer source = create_buffer(client, LARGE, ALL_RIGHTS);
	const struct buffer target = create_buffer(server, LARGE, ALL_RIGHTS);
	const DAT_RMR_TRIPLET remote = remote_segment(&target, 0, LARGE);
	DAT_LMR_TRIPLET local = local_segment(&source, 0, LARGE);

	fill_pattern(source.bytes, LARGE, 1);
	for (uint64_t n = 1; n < DEFAULT_DEPTH; n++)
		assert_ok(dat_ep_post_rdma_write(client->ep, 1, &local, cookie_of(n), &remote, SUPPRESS));
	spin_until_changed(target.bytes, 0);
	assert_ok(dat_lmr_free(target.lmr));
	memset(target.bytes, 0, LARGE);
	assert_ok(dat_ep_post_rdma_write(client->ep, 1, &local, cookie_of(0), &remote, NO_FLAGS));
	expect_connection_event(client, BROKEN);
	assert_int_equal(next_completion(client->request_evd).status, DAT_DTO_ERR_REMOTE_ACCESS);
	expect_connection_end(server);
	assert_true(bytes_are(target.bytes, LARGE, 0));
}
