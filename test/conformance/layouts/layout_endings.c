/* However a layout's pieces fail or its connection ends, the call gives one event. */
#include "test/support/child_peer.h"
#include "test/support/layout.h"

enum {
	PIECES = 5,
	RUN = BEYOND_INLINE_SIZE,
	STRIDE = RUN + 8,
	SIZE = PIECES * RUN,
	EXTENT = PIECES * STRIDE,
};

static const DAT_DTOS operations[] = { WRITE_LAYOUT, READ_LAYOUT };

/* Lists of PIECES runs with gaps between them. */
struct lists {
	struct image here, there;
	DATX_RUN local[PIECES], remote[PIECES];
};

static struct lists *create_lists(const struct side *client, const struct side *server)
{
	struct lists *lists = scratch(sizeof(*lists));

	lists->here = create_image(client, EXTENT, 1);
	lists->there = create_image(server, EXTENT, 2);
	for (size_t i = 0; i < PIECES; i++) {
		const struct buffer *here = &lists->here.buffer, *there = &lists->there.buffer;

		lists->local[i] = (DATX_RUN){ (uintptr_t)here->bytes + i * STRIDE, 0, RUN, here->lmr_context };
		lists->remote[i] = (DATX_RUN){ (uintptr_t)there->bytes + i * STRIDE, 0, RUN, there->rmr_context };
	}
	return lists;
}

static void start_lists(const struct side *client, DAT_DTOS operation, const struct lists *lists, uint64_t cookie,
			DAT_COMPLETION_FLAGS flags)
{
	assert_int_equal(start_layout(client, operation, (DATX_LAYOUT){ lists->local, PIECES, 1, 0 },
				      (DATX_LAYOUT){ lists->remote, PIECES, 1, 0 }, cookie, flags),
			 SIZE);
}

static bool has_moved(DAT_DTOS operation, const struct lists *lists)
{
	model_move(operation, (struct view){ &lists->here, { lists->local, PIECES, 1, 0 } },
		   (struct view){ &lists->there, { lists->remote, PIECES, 1, 0 } }, SIZE);
	return is_as_expected(&lists->here) && is_as_expected(&lists->there);
}

/* Any of the bytes may have landed, but none under the bad key and none in a gap. */
static void assert_spared(const struct image *image, size_t bad_piece)
{
	for (size_t i = 0; i < PIECES; i++) {
		const size_t from = i * STRIDE + (i == bad_piece ? 0 : RUN);

		assert_memory_equal(image->buffer.bytes + from, image->expected + from, (i + 1) * STRIDE - from);
	}
}

static DAT_DTO_COMPLETION_STATUS take_only_event(const struct side *client, DAT_DTOS operation, uint64_t cookie)
{
	DAT_EVENT event;

	assert_ok(dat_evd_dequeue(client->request_evd, &event));

	const DAT_DTO_COMPLETION_EVENT_DATA data = event.event_data.dto_completion_event_data;

	assert_int_equal(event.event_number, DAT_DTO_COMPLETION_EVENT);
	assert_ptr_equal(data.ep_handle, client->ep);
	assert_int_equal(data.user_cookie.as_64, cookie);
	assert_int_equal(data.operation, operation);
	assert_int_equal(data.transfered_length, data.status == DAT_DTO_SUCCESS ? SIZE : 0);
	assert_empty(client->request_evd);
	return data.status;
}

static void reconnect(const struct side *client, const struct side *server)
{
	assert_ok(dat_ep_reset(client->ep));
	assert_ok(dat_ep_reset(server->ep));
	connect_pair(client, server);
}

static struct buffer freed_region(const struct side *side, const struct image *image)
{
	const struct buffer region = register_memory(side, image->buffer.bytes, image->size, ALL_RIGHTS);

	assert_ok(dat_lmr_free(region.lmr));
	return region;
}

/* The failures alternate between asked for and suppressed, and the endpoints are used again after each. */
static void fail_each_piece(const struct side *client, const struct side *server, DAT_DTOS operation, bool is_local)
{
	for (size_t bad = 0; bad < PIECES; bad += PIECES / 2) {
		struct lists *lists = create_lists(client, server);
		/* Such a write may succeed, and then a suppressed one gives no event. */
		const bool is_unchecked =
			provider_of(client)->succeeds_before_delivery && operation == WRITE_LAYOUT && !is_local;

		if (is_local)
			lists->local[bad].key = freed_region(client, &lists->here).lmr_context;
		else
			lists->remote[bad].key = freed_region(server, &lists->there).rmr_context;
		start_lists(client, operation, lists, bad, bad == PIECES / 2 && !is_unchecked ? SUPPRESS : NO_FLAGS);
		if (provider_of(client)->succeeds_before_delivery)
			expect_connection_end(client);
		else
			expect_connection_event(client, BROKEN);
		expect_connection_end(server);

		const DAT_DTO_COMPLETION_STATUS status = take_only_event(client, operation, bad);

		/* Soft-RoCE reports only the flush after a wrong local key, and Soft-iWARP after a wrong remote one. */
		if (status == DAT_DTO_ERR_FLUSHED)
			assert_true(is_soft_iwarp(client) || (is_local && is_soft_roce(client)));
		else if (!is_unchecked)
			assert_int_equal(status,
					 is_local ? status_of_wrong_local_key(client) : DAT_DTO_ERR_REMOTE_ACCESS);
		assert_spared(&lists->here, bad);
		assert_spared(&lists->there, bad);
		reconnect(client, server);
	}

	const struct lists *lists = create_lists(client, server);

	start_lists(client, operation, lists, 0, NO_FLAGS);
	expect_moved(client, operation, 0, SIZE);
	assert_connection_works(client, server);
	assert_true(has_moved(operation, lists));
}

CONNECTED_TEST(a_write_with_a_bad_remote_key_in_any_piece_gives_one_event)
{
	fail_each_piece(client, server, WRITE_LAYOUT, false);
}

CONNECTED_TEST(a_read_with_a_bad_remote_key_in_any_piece_gives_one_event)
{
	fail_each_piece(client, server, READ_LAYOUT, false);
}

CONNECTED_TEST(a_write_with_a_bad_local_key_in_any_piece_gives_one_event)
{
	fail_each_piece(client, server, WRITE_LAYOUT, true);
}

CONNECTED_TEST(the_error_of_one_layout_is_not_that_of_its_neighbours)
{
	const struct lists *good = create_lists(client, server);
	struct lists *bad = create_lists(client, server);

	bad->remote[1].key = freed_region(server, &bad->there).rmr_context;
	stall_requests(client);
	start_lists(client, WRITE_LAYOUT, good, 1, NO_FLAGS);
	start_lists(client, WRITE_LAYOUT, bad, 2, NO_FLAGS);
	start_lists(client, READ_LAYOUT, good, 3, SUPPRESS);
	post_receives(server, 0, 1);
	expect_connection_event(client, BROKEN);
	expect_success(client->request_evd, 0);
	expect_moved(client, WRITE_LAYOUT, 1, SIZE);
	expect_completion(client->request_evd, 2, DAT_DTO_ERR_REMOTE_ACCESS);
	assert_int_equal(take_only_event(client, READ_LAYOUT, 3), DAT_DTO_ERR_FLUSHED);
	assert_true(has_moved(WRITE_LAYOUT, good));
}

/* A write and a suppressed read, with cookies 1 and 2. */
static const struct lists *stall_layouts(const struct side *client, const struct side *server)
{
	const struct lists *lists = create_lists(client, server);

	stall_requests(client);
	start_lists(client, WRITE_LAYOUT, lists, 1, NO_FLAGS);
	start_lists(client, READ_LAYOUT, lists, 2, SUPPRESS);
	return lists;
}

static void assert_layouts_flushed(const struct side *client, const struct lists *lists)
{
	assert_flushed(client->request_evd, 0, 3);
	assert_empty(client->request_evd);
	assert_true(is_as_expected(&lists->here) && is_as_expected(&lists->there));
}

CONNECTED_TEST(an_abrupt_disconnect_by_either_end_flushes_each_layout_once)
{
	const struct lists *lists = stall_layouts(client, server);

	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_layouts_flushed(client, lists);

	reconnect(client, server);
	lists = stall_layouts(client, server);
	disconnect_pair(server, client, DAT_CLOSE_ABRUPT_FLAG);
	assert_layouts_flushed(client, lists);
}

CONNECTED_TEST(freeing_an_endpoint_flushes_each_layout_once)
{
	const struct lists *lists = stall_layouts(client, server);

	assert_ok(dat_ep_free(client->ep));
	expect_connection_end(server);
	assert_layouts_flushed(client, lists);
}

CONNECTED_TEST(a_graceful_disconnect_waits_for_every_piece_and_takes_no_more)
{
	const struct lists *lists = stall_layouts(client, server);
	DAT_SEG_LENGTH length = SIZE;

	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	assert_bad_state(post_layout(client, WRITE_LAYOUT, &(DATX_LAYOUT){ lists->local, PIECES, 1, 0 },
				     &(DATX_LAYOUT){ lists->remote, PIECES, 1, 0 }, &length, 3, NO_FLAGS),
			 EP_DISCPENDING);
	expect_silence(client->connect_evd);
	post_receives(server, 0, 1);
	expect_connection_event(client, DISCONNECTED);
	expect_success(client->request_evd, 0);
	assert_int_equal(take_only_event(client, WRITE_LAYOUT, 1), DAT_DTO_SUCCESS);
	assert_true(has_moved(WRITE_LAYOUT, lists));
}

CONNECTED_TEST(a_graceful_disconnect_lets_a_suppressed_layout_land_in_silence)
{
	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		const struct lists *lists = create_lists(client, server);

		start_lists(client, operations[i], lists, 0, SUPPRESS);
		disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
		assert_empty(client->request_evd);
		assert_true(has_moved(operations[i], lists));
		reconnect(client, server);
	}
}

/* Which pieces have finished by then is left to chance. */
CONNECTED_TEST(a_disconnect_in_the_middle_of_a_layout_gives_one_event)
{
	for (size_t round = 0; round < (provider_of(client)->uses_verbs ? 2 : 16); round++) {
		const struct lists *lists = create_lists(client, server);
		const DAT_DTOS operation = operations[round % 2];

		start_lists(client, operation, lists, round, NO_FLAGS);
		assert_ok(dat_ep_disconnect((round / 2 % 2 ? server : client)->ep, DAT_CLOSE_ABRUPT_FLAG));
		expect_connection_end(client);
		expect_connection_end(server);

		const bool has_succeeded = take_only_event(client, operation, round) == DAT_DTO_SUCCESS;

		assert_spared(&lists->here, PIECES);
		assert_spared(&lists->there, PIECES);
		if (has_succeeded && !provider_of(client)->succeeds_before_delivery)
			assert_true(has_moved(operation, lists));
		reconnect(client, server);
	}
}

SIDE_TEST(a_layout_whose_target_dies_gives_one_event)
{
	if (provider_of(side)->uses_verbs)
		skip_on_this_provider("a device answers for a process that is stopped");

	const struct child_peer *peer = connect_to_child(side, "stay_connected");
	const struct buffer source = create_buffer(side, SIZE, ALL_RIGHTS);

	stop_child(peer->child);
	start_layout(side, WRITE_LAYOUT, local_column(&source, SIZE, 0, 1),
		     remote_column(&peer->side.buffer, RUN, STRIDE, PIECES), 0, NO_FLAGS);
	kill_child(peer->child);
	expect_connection_end(side);
	assert_int_not_equal(take_only_event(side, WRITE_LAYOUT, 0), DAT_DTO_SUCCESS);
}

PAIR_TEST(after_the_end_a_whole_layout_is_taken_and_flushed)
{
	const struct lists *lists = create_lists(client, server);

	connect_with_depth(client, server, 1);
	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		start_lists(client, operations[i], lists, i, i ? SUPPRESS : NO_FLAGS);
		assert_int_equal(take_only_event(client, operations[i], i), DAT_DTO_ERR_FLUSHED);
	}
	assert_true(is_as_expected(&lists->here) && is_as_expected(&lists->there));
}

CONNECTED_TEST(an_adapter_closes_abruptly_with_layouts_pending)
{
	const struct lists *lists = create_lists(client, server);
	DAT_SEG_LENGTH length = SIZE;

	if (!provider_of(client)->needs_receive_first)
		stall_requests(client);
	start_lists(client, WRITE_LAYOUT, lists, 1, NO_FLAGS);
	start_lists(client, READ_LAYOUT, lists, 2, SUPPRESS);
	assert_ok(close_adapter(client->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_error_type(post_layout(client, WRITE_LAYOUT, &(DATX_LAYOUT){ lists->local, PIECES, 1, 0 },
				      &(DATX_LAYOUT){ lists->remote, PIECES, 1, 0 }, &length, 3, NO_FLAGS),
			  DAT_INVALID_HANDLE);
	expect_connection_end(server);
}
