/* How a call is cut into pieces, and how those take their places among other requests. */
#include "test/support/layout.h"
#include "test/support/task.h"

#include <sys/param.h>

enum {
	RUN = 8,
	STRIDE = 2 * RUN,
	DEPTH = 4,
};

static const DAT_DTOS operations[] = { WRITE_LAYOUT, READ_LAYOUT };

/* Each piece has RUN bytes. Returns how many were taken. */
static size_t start_pieces(const struct side *client, const struct side *server, DAT_DTOS operation, uint32_t count,
			   uint64_t cookie, DAT_COMPLETION_FLAGS flags)
{
	const size_t taken = start_layout(client, operation, local_column(&client->buffer, RUN, RUN, count),
					  remote_column(&server->buffer, RUN, STRIDE, count), cookie, flags);

	assert_int_equal(taken % RUN, 0);
	return taken / RUN;
}

static void expect_pieces(const struct side *client, DAT_DTOS operation, uint64_t cookie, size_t count)
{
	expect_moved(client, operation, cookie, count * RUN);
}

static void assert_queue_is_full(const struct side *client, const struct side *server, DAT_DTOS operation)
{
	const DATX_LAYOUT local = local_column(&client->buffer, RUN, 0, 1),
			  remote = remote_column(&server->buffer, RUN, 0, 1);
	DAT_SEG_LENGTH length = RUN;

	assert_error_type(post_layout(client, operation, &local, &remote, &length, 99, NO_FLAGS),
			  DAT_INSUFFICIENT_RESOURCES);
	assert_int_equal(length, RUN);
	assert_error_type(post_write(client, server, 9, NO_FLAGS), DAT_INSUFFICIENT_RESOURCES);
}

PAIR_TEST(each_piece_takes_a_place_until_the_event_is_dequeued)
{
	connect_with_depth(client, server, DEPTH);
	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		assert_ok(post_write(client, server, 8, NO_FLAGS));
		assert_int_equal(start_pieces(client, server, operations[i], 2, 0, NO_FLAGS), 2);
		assert_int_equal(start_pieces(client, server, operations[i], 10, 1, NO_FLAGS), 1);
		assert_queue_is_full(client, server, operations[i]);
		expect_success(client->request_evd, 8);
		expect_pieces(client, operations[i], 0, 2);
		assert_int_equal(start_pieces(client, server, operations[i], 10, 2, NO_FLAGS), 3);
		expect_pieces(client, operations[i], 1, 1);
		expect_pieces(client, operations[i], 2, 3);
	}
	expect_silence(client->request_evd);
}

PAIR_TEST(a_short_call_moves_no_more_than_it_took)
{
	const struct image here = create_image(client, SLOT_SIZE, 1), there = create_image(server, SLOT_SIZE, 2);
	const struct view local = { &here, local_column(&here.buffer, RUN, RUN, 10) },
			  remote = { &there, remote_column(&there.buffer, RUN, STRIDE, 10) };

	connect_with_depth(client, server, DEPTH);
	assert_int_equal(start_layout(client, WRITE_LAYOUT, local.layout, remote.layout, 0, NO_FLAGS), DEPTH * RUN);
	expect_pieces(client, WRITE_LAYOUT, 0, DEPTH);
	assert_connection_works(client, server);
	model_move(WRITE_LAYOUT, local, remote, (size_t)DEPTH * RUN);
	assert_true(is_as_expected(&there));
}

PAIR_TEST(only_a_short_call_gives_its_event_when_suppressed)
{
	connect_with_depth(client, server, DEPTH);
	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		assert_int_equal(start_pieces(client, server, operations[i], 2, 0, SUPPRESS), 2);
		assert_int_equal(start_pieces(client, server, operations[i], 3, 1, SUPPRESS), 2);
		expect_pieces(client, operations[i], 1, 2);

		assert_int_equal(start_pieces(client, server, operations[i], DEPTH - 1, 2, SUPPRESS), DEPTH - 1);
		assert_ok(post_write(client, server, 8, NO_FLAGS));
		expect_success(client->request_evd, 8);
	}
	assert_int_equal(start_pieces(client, server, WRITE_LAYOUT, DEPTH, 3, SUPPRESS), DEPTH);
	expect_silence(client->request_evd);
}

PAIR_TEST(neighbours_join_into_one_piece)
{
	const size_t size = (size_t)100 * RUN;
	const struct image here = create_image(client, 2 * size, 1), there = create_image(server, 2 * size, 2);
	const DAT_VADDR start = (uintptr_t)there.buffer.bytes;
	const DATX_RUN fields[] = { { start, RUN, 3, there.buffer.rmr_context },
				    { start + 3, RUN, RUN - 3, there.buffer.rmr_context } };

	connect_with_depth(client, server, 1);
	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		const struct view local = { &here, local_column(&here.buffer, 5, 5, size / 5) },
				  remote = { &there, { fields, 2, 101, i } };

		assert_int_equal(move_and_check(client, operations[i], local, remote, size), 1);
	}
}

PAIR_TEST(a_piece_has_as_many_local_segments_as_its_operation_allows)
{
	const DAT_COUNT to_write = default_segments(client),
			to_read = MIN(to_write, client->attributes->ia.max_iov_segments_per_rdma_read);
	const DATX_LAYOUT local = local_column(&client->buffer, RUN, STRIDE, 100),
			  remote = remote_column(&server->buffer, (size_t)100 * RUN, 0, 1);

	connect_with_depth(client, server, 2);
	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		const size_t segments = 2 * (size_t)(operations[i] == WRITE_LAYOUT ? to_write : to_read);

		assert_int_equal(start_layout(client, operations[i], local, remote, 0, NO_FLAGS), segments * RUN);
		expect_pieces(client, operations[i], 0, segments);
	}
}

CONNECTED_TEST(a_send_after_a_write_finds_all_of_it_there)
{
	const struct image here = create_image(client, IMAGE_SIZE, 1), there = create_image(server, IMAGE_SIZE, 2);

	for (uint64_t n = 0; n < 4; n++) {
		const size_t run = (size_t)4 << 3 * n;
		const struct view local = { &here, local_column(&here.buffer, 12 * run, 0, 1) },
				  remote = { &there, remote_column(&there.buffer, run, 2 * run + 1, 12) };

		model_move(WRITE_LAYOUT, local, remote, 12 * run);
		post_receives(server, n, n + 1);
		assert_int_equal(start_layout(client, WRITE_LAYOUT, local.layout, remote.layout, 99, SUPPRESS),
				 12 * run);
		post_sends(client, n, n + 1);
		expect_success(server->recv_evd, n);
		assert_true(is_as_expected(&there));
		expect_success(client->request_evd, n);
	}
}

/* The runs are short enough to be copied in the call, which a piece behind a fence must not be. */
CONNECTED_TEST(a_fenced_write_carries_what_the_read_before_it_fetched_in_every_piece)
{
	const struct image here = create_image(client, SLOT_SIZE, 1), source = create_image(server, SLOT_SIZE, 2),
			   target = create_image(server, SLOT_SIZE, 3);
	const struct view local = { &here, local_column(&here.buffer, RUN, STRIDE, DEPTH) },
			  fetched = { &source, remote_column(&source.buffer, RUN, RUN + 1, DEPTH) },
			  forwarded = { &target, remote_column(&target.buffer, RUN, RUN + 2, DEPTH) };
	const bool stalls = !provider_of(client)->needs_receive_first;

	if (stalls)
		stall_requests(client);
	start_layout(client, READ_LAYOUT, local.layout, fetched.layout, 1, NO_FLAGS);
	start_layout(client, WRITE_LAYOUT, local.layout, forwarded.layout, 2, DAT_COMPLETION_BARRIER_FENCE_FLAG);
	post_receives(server, 0, 1);
	expect_completions(client->request_evd, stalls ? 0 : 1, 3, DAT_DTO_SUCCESS);
	model_move(READ_LAYOUT, local, fetched, (size_t)DEPTH * RUN);
	model_move(WRITE_LAYOUT, local, forwarded, (size_t)DEPTH * RUN);
	assert_delivered(client, is_as_expected(&target));
}

CONNECTED_TEST(nothing_that_is_passed_is_used_after_the_call)
{
	const struct image here = create_image(client, SLOT_SIZE, 1), there = create_image(server, SLOT_SIZE, 2);
	DATX_RUN runs[] = { local_column(&here.buffer, 3, 5, 1).runs[0],
			    remote_column(&there.buffer, 6, 7, 1).runs[0] };
	DATX_LAYOUT layouts[] = { { &runs[0], 1, 10, 0 }, { &runs[1], 1, 5, 0 } };
	DAT_SEG_LENGTH length = 30;

	stall_requests(client);
	model_move(WRITE_LAYOUT, (struct view){ &here, layouts[0] }, (struct view){ &there, layouts[1] }, length);
	assert_ok(post_layout(client, WRITE_LAYOUT, &layouts[0], &layouts[1], &length, 1, NO_FLAGS));
	prefill(runs);
	prefill(layouts);
	prefill(length);
	post_receives(server, 0, 1);
	expect_success(client->request_evd, 0);
	expect_moved(client, WRITE_LAYOUT, 1, 30);
	assert_true(is_as_expected(&there));
	assert_untouched(length);
}

struct writer {
	const struct side *side;
	DATX_LAYOUT local, remote;
	uint64_t number;
};

static DAT_RETURN write_all(void *argument)
{
	struct writer *writer = argument;

	for (uint64_t left = layout_size(&writer->local); left;) {
		DAT_SEG_LENGTH length = (DAT_SEG_LENGTH)MIN(left, 3 * RUN + 1);
		const DAT_RETURN status = post_layout(writer->side, WRITE_LAYOUT, &writer->local, &writer->remote,
						      &length, writer->number, NO_FLAGS);

		if (DAT_GET_TYPE(status) == DAT_INSUFFICIENT_RESOURCES && keep_trying())
			continue;
		if (status != DAT_SUCCESS)
			return status;
		writer->local.skip += length;
		writer->remote.skip += length;
		left -= length;
	}
	return DAT_SUCCESS;
}

CONNECTED_TEST(threads_that_share_an_endpoint_each_get_events_for_their_own_bytes)
{
	enum {
		WRITERS = 3
	};
	const uint32_t repeat = provider_of(client)->uses_verbs ? 30 : 1000;
	const size_t size = (size_t)repeat * RUN;
	struct writer *writers = scratch(WRITERS * sizeof(*writers));
	struct image targets[WRITERS];
	struct task *tasks[WRITERS];
	size_t moved[WRITERS] = { 0 };

	for (size_t i = 0; i < WRITERS; i++) {
		const struct image source = create_image(client, size, i);

		targets[i] = create_image(server, 2 * size, WRITERS + i);
		writers[i] = (struct writer){ client, local_column(&source.buffer, size, 0, 1),
					      remote_column(&targets[i].buffer, RUN, STRIDE, repeat), i };
		model_move(WRITE_LAYOUT, (struct view){ &source, writers[i].local },
			   (struct view){ &targets[i], writers[i].remote }, size);
	}
	for (size_t i = 0; i < WRITERS; i++)
		tasks[i] = start_task(write_all, &writers[i]);
	for (size_t total = 0; total < WRITERS * size;) {
		const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(client->request_evd);

		require(data.status == DAT_DTO_SUCCESS && data.user_cookie.as_64 < WRITERS);
		moved[data.user_cookie.as_64] += data.transfered_length;
		total += data.transfered_length;
	}
	for (size_t i = 0; i < WRITERS; i++) {
		assert_ok(finish_task(tasks[i]));
		assert_int_equal(moved[i], size);
		assert_delivered(client, is_as_expected(&targets[i]));
	}
	assert_empty(client->request_evd);
}
