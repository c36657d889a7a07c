/* RDMA writes and reads. The target makes no call in any of these tests. */
#include "test/support/suite.h"

CONNECTED_TEST(a_write_and_a_read_report_every_field_and_tell_the_target_nothing)
{
	post_receives(server, 5, 6);
	post_writes(client, server, 0, 1, NO_FLAGS);
	assert_ok(post_read(client, server, 1, NO_FLAGS));

	const DAT_DTO_COMPLETION_EVENT_DATA written = expect_success(client->request_evd, 0);
	const DAT_DTO_COMPLETION_EVENT_DATA read = expect_success(client->request_evd, 1);

	assert_ptr_equal(written.ep_handle, client->ep);
	assert_int_equal(written.operation, DAT_DTO_RDMA_WRITE);
	assert_int_equal(written.transfered_length, SLOT_SIZE);
	assert_ptr_equal(read.ep_handle, client->ep);
	assert_int_equal(read.operation, DAT_DTO_RDMA_READ);
	assert_int_equal(read.transfered_length, SLOT_SIZE);
	expect_silence(server->recv_evd);
	assert_empty(server->request_evd);
}

CONNECTED_TEST(writes_and_reads_of_every_size_move_exactly_their_bytes)
{
	const size_t sizes[] = { 1, 8, 64, 65, 201, 1024, 1025, 65537, (1 << 20) + 3 };
	const size_t room = sizes[COUNT_OF(sizes) - 1] + 2;
	const struct buffer source = create_buffer(client, room, ALL_RIGHTS);
	const struct buffer target = create_buffer(server, room, ALL_RIGHTS);
	const struct buffer copy = create_buffer(client, room, ALL_RIGHTS);

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		DAT_LMR_TRIPLET from = local_segment(&source, 0, sizes[i]), back = local_segment(&copy, 0, sizes[i]);
		const DAT_RMR_TRIPLET remote = remote_segment(&target, 1, sizes[i]);

		fill_pattern(source.bytes, sizes[i] + 1, i);
		assert_ok(dat_ep_post_rdma_write(client->ep, 1, &from, cookie_of(1), &remote, NO_FLAGS));
		assert_ok(dat_ep_post_rdma_read(client->ep, 1, &back, cookie_of(2), &remote, NO_FLAGS));
		assert_int_equal(expect_success(client->request_evd, 1).transfered_length, sizes[i]);
		assert_int_equal(expect_success(client->request_evd, 2).transfered_length, sizes[i]);
		assert_true(has_pattern(target.bytes + 1, sizes[i], i) && has_pattern(copy.bytes, sizes[i], i));
		assert_true(target.bytes[0] == 0 && target.bytes[sizes[i] + 1] == 0 && copy.bytes[sizes[i]] == 0);
	}
}

CONNECTED_TEST(a_write_gathers_and_a_read_scatters_whatever_the_remote_length)
{
	need_segments(client, 3);

	DAT_LMR_TRIPLET gather[] = { local_slot(client, 7), local_slot(client, 2), local_slot(client, 4) };
	DAT_LMR_TRIPLET scatter[] = { local_slot(client, 12), local_slot(client, 11), local_slot(client, 10) };
	const DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, 0, 1);

	fill_pattern(slot(client, 7), SLOT_SIZE, 0);
	fill_pattern(slot(client, 2), SLOT_SIZE, 1);
	fill_pattern(slot(client, 4), SLOT_SIZE, 2);
	assert_ok(dat_ep_post_rdma_write(client->ep, 3, gather, cookie_of(1), &remote, NO_FLAGS));
	assert_ok(dat_ep_post_rdma_read(client->ep, 3, scatter, cookie_of(2), &remote, NO_FLAGS));
	assert_int_equal(expect_success(client->request_evd, 1).transfered_length, 3 * SLOT_SIZE);
	assert_int_equal(expect_success(client->request_evd, 2).transfered_length, 3 * SLOT_SIZE);
	assert_true(slots_arrived(server, 0, 3));
	for (uint64_t n = 0; n < 3; n++)
		assert_true(has_pattern(slot(client, 12 - n), SLOT_SIZE, n));
}

CONNECTED_TEST(with_no_segments_the_remote_triplet_is_not_read)
{
	assert_ok(dat_ep_post_rdma_write(client->ep, 0, NULL, cookie_of(1), NULL, NO_FLAGS));
	assert_ok(dat_ep_post_rdma_read(client->ep, 0, NULL, cookie_of(2), NULL, NO_FLAGS));
	assert_int_equal(expect_success(client->request_evd, 1).transfered_length, 0);
	assert_int_equal(expect_success(client->request_evd, 2).transfered_length, 0);
}

CONNECTED_TEST(writes_land_while_neither_end_polls)
{
	for (uint64_t n = 0; n < 4; n++) {
		post_writes(client, server, n, n + 1, SUPPRESS);
		assert_eventually(slots_arrived(server, n, n + 1));
		post_writes(server, client, n + 8, n + 9, SUPPRESS);
		assert_eventually(slots_arrived(client, n + 8, n + 9));
	}
}

CONNECTED_TEST(writes_have_landed_when_a_later_send_is_received)
{
	post_receives(server, 8, 9);
	post_writes(client, server, 0, 8, SUPPRESS);
	post_sends(client, 8, 9);
	expect_success(server->recv_evd, 8);
	assert_true(slots_arrived(server, 0, 9));
}

CONNECTED_TEST(more_reads_than_may_be_in_flight_complete_in_order)
{
	for (uint64_t n = 0; n < DEFAULT_DEPTH; n++) {
		fill_pattern(slot(client, n), SLOT_SIZE, n);
		assert_ok(post_read(server, client, n, NO_FLAGS));
	}
	expect_completions(server->request_evd, 0, DEFAULT_DEPTH, DAT_DTO_SUCCESS);
	assert_true(slots_arrived(server, 0, DEFAULT_DEPTH));
}

CONNECTED_TEST(a_fenced_send_carries_what_the_read_before_it_fetched)
{
	fill_pattern(slot(server, 0), SLOT_SIZE, 9);
	post_receives(server, 1, 2);
	assert_ok(post_read(client, server, 0, SUPPRESS));
	assert_ok(post_send(client, 0, DAT_COMPLETION_BARRIER_FENCE_FLAG));
	expect_success(server->recv_evd, 1);
	assert_true(has_pattern(slot(server, 1), SLOT_SIZE, 9));
	assert_int_equal(expect_success(client->request_evd, 0).operation, DAT_DTO_SEND);
}

enum {
	/* Odd, so that no segment is aligned. Each is followed by a byte that must stay zero. */
	PIECE_SIZE = 37,
	PIECE_ROOM = PIECE_SIZE + 1,
};

/* Against the order of memory, so that a read which ignores its list cannot come out right. */
static size_t place_of_piece(size_t piece, size_t pieces)
{
	return (pieces - 1 - piece) * PIECE_ROOM;
}

/* Many devices take fewer segments for a read than for a send, and then the provider has to split it. */
PAIR_TEST(a_full_queue_of_reads_scatters_into_as_many_segments_as_the_endpoint_allows)
{
	const DAT_COUNT count = client->attributes->ia.max_iov_segments_per_dto;
	const size_t segments = (size_t)count, size = segments * PIECE_SIZE, pieces = DEFAULT_DEPTH * segments;
	const struct buffer source = create_buffer(server, pieces * PIECE_SIZE, ALL_RIGHTS);
	const struct buffer sink = create_buffer(client, pieces * PIECE_ROOM, ALL_RIGHTS);
	DAT_LMR_TRIPLET *list = scratch(segments * sizeof(*list));
	DAT_EP_ATTR attributes = attributes_for(client, DEFAULT_DEPTH);

	attributes.max_request_iov = attributes.max_rdma_read_iov = count;
	renew_ep(client, &attributes);
	connect_pair(client, server);
	/* In the second round only the last read gives a completion. */
	for (uint64_t round = 0; round < 2; round++) {
		fill_pattern(source.bytes, pieces * PIECE_SIZE, round);
		for (size_t n = 0; n < DEFAULT_DEPTH; n++) {
			const DAT_RMR_TRIPLET remote = remote_segment(&source, n * size, size);

			for (size_t i = 0; i < segments; i++)
				list[i] = local_segment(&sink, place_of_piece(n * segments + i, pieces), PIECE_SIZE);
			assert_ok(dat_ep_post_rdma_read(client->ep, count, list, cookie_of(n), &remote,
							round && n < DEFAULT_DEPTH - 1 ? SUPPRESS : NO_FLAGS));
		}
		assert_error_type(post_read(client, server, 0, NO_FLAGS), DAT_INSUFFICIENT_RESOURCES);
		for (size_t n = round ? DEFAULT_DEPTH - 1 : 0; n < DEFAULT_DEPTH; n++)
			assert_int_equal(expect_success(client->request_evd, n).transfered_length, size);
		for (size_t piece = 0; piece < pieces; piece++) {
			const uint8_t *bytes = sink.bytes + place_of_piece(piece, pieces);

			assert_memory_equal(bytes, source.bytes + piece * PIECE_SIZE, PIECE_SIZE);
			assert_int_equal(bytes[PIECE_SIZE], 0);
		}
	}
	expect_silence(client->request_evd);
}

CONNECTED_TEST(a_fenced_read_lands_after_the_read_before_it)
{
	DAT_LMR_TRIPLET halves[] = { local_segment(&client->buffer, 0, SLOT_SIZE / 2),
				     local_segment(&client->buffer, SLOT_SIZE / 2, SLOT_SIZE / 2) };

	fill_pattern(slot(server, 0), SLOT_SIZE, 0);
	for (DAT_COUNT count = 1; count <= 2 && count <= default_segments(client); count++) {
		const DAT_RMR_TRIPLET remote = remote_slot(server, 1);
		const size_t size = (size_t)count * SLOT_SIZE / 2;

		fill_pattern(slot(server, 1), SLOT_SIZE, size);
		assert_ok(post_read(client, server, 0, NO_FLAGS));
		assert_ok(dat_ep_post_rdma_read(client->ep, count, halves, cookie_of(1), &remote,
						DAT_COMPLETION_BARRIER_FENCE_FLAG));
		expect_success(client->request_evd, 0);
		assert_int_equal(expect_success(client->request_evd, 1).transfered_length, size);
		assert_true(has_pattern(slot(client, 0), size, size));
	}
	assert_connection_works(client, server);
}

CONNECTED_TEST(an_empty_read_moves_nothing_and_keeps_its_place_in_the_queue)
{
	const DAT_RMR_TRIPLET remote = remote_slot(server, 0);
	DAT_LMR_TRIPLET empty = local_segment(&client->buffer, 0, 0);

	fill_pattern(slot(server, 0), SLOT_SIZE, 0);
	fill_pattern(slot(server, 2), SLOT_SIZE, 2);
	assert_ok(dat_ep_post_rdma_read(client->ep, 0, NULL, cookie_of(0), &remote, NO_FLAGS));
	assert_ok(dat_ep_post_rdma_read(client->ep, 1, &empty, cookie_of(1), &remote, NO_FLAGS));
	assert_ok(post_read(client, server, 2, NO_FLAGS));
	assert_int_equal(expect_success(client->request_evd, 0).transfered_length, 0);
	assert_int_equal(expect_success(client->request_evd, 1).transfered_length, 0);
	expect_success(client->request_evd, 2);
	assert_true(bytes_are(slot(client, 0), SLOT_SIZE, 0) && slots_arrived(client, 2, 3));
}

/* A later completion is a program's only sign that a suppressed read has finished. */
CONNECTED_TEST(a_request_behind_a_long_read_completes_after_it)
{
	const size_t size = 1 << 20;
	const struct buffer source = create_buffer(server, size, ALL_RIGHTS);
	const struct buffer sink = create_buffer(client, size, ALL_RIGHTS);
	const DAT_RMR_TRIPLET remote = remote_segment(&source, 0, size);
	DAT_LMR_TRIPLET local = local_segment(&sink, 0, size);

	for (uint64_t round = 0; round < 4; round++) {
		const bool suppressed = round % 2;

		fill_pattern(source.bytes, size, round);
		assert_ok(dat_ep_post_rdma_read(client->ep, 1, &local, cookie_of(0), &remote,
						suppressed ? SUPPRESS : NO_FLAGS));
		post_writes(client, server, 1, 2, NO_FLAGS);
		expect_completions(client->request_evd, suppressed, 2, DAT_DTO_SUCCESS);
		assert_true(has_pattern(sink.bytes, size, round));
	}
}
