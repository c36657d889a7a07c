/* A request needs a place in its endpoint and one in the context. */
#include "test/support/layout.h"
#include "test/support/stx.h"
#include "test/support/stx_crowd.h"

PAIR_TEST(completions_name_their_endpoints_and_keep_the_order_of_each)
{
	enum {
		LINKS = 3,
		EACH = 4,
		TOTAL = LINKS * EACH
	};
	DATX_STX_HANDLE stx = create_stx(client, TOTAL);
	struct stx_link links[LINKS];
	uint64_t taken[LINKS] = { 0 };

	for (size_t i = 0; i < LINKS; i++)
		links[i] = connect_from_stx(client, server, stx, EACH);
	for (uint64_t n = 0; n < TOTAL; n++) {
		post_receives(links[n % LINKS].server, n, n + 1);
		post_sends(links[n % LINKS].client, n, n + 1);
		assert_int_equal(outstanding(stx), n + 1);
	}
	for (int left = TOTAL; left > 0; left--) {
		const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(client->request_evd);
		const size_t link = data.user_cookie.as_64 % LINKS;

		assert_true(data.status == DAT_DTO_SUCCESS && data.operation == DAT_DTO_SEND);
		assert_int_equal(data.transfered_length, SLOT_SIZE);
		assert_ptr_equal(data.ep_handle, links[link].client->ep);
		assert_int_equal(data.user_cookie.as_64, link + LINKS * taken[link]++);
		assert_int_equal(outstanding(stx), left - 1);
		assert_int_equal(next_completion(server->recv_evd).status, DAT_DTO_SUCCESS);
	}
	assert_true(slots_arrived(server, 0, TOTAL));
}

PAIR_TEST(a_place_is_free_only_once_its_event_is_dequeued)
{
	DATX_STX_HANDLE stx = create_stx(client, 3);
	const struct stx_link busy = connect_from_stx(client, server, stx, 3),
			      idle = connect_from_stx(client, server, stx, 3);

	post_writes(busy.client, server, 0, 3, NO_FLAGS);
	assert_eventually(slots_arrived(server, 0, 3));
	pause_for(QUIET_TIME);
	fill_pattern(slot(client, 9), SLOT_SIZE, 9);
	for (int i = 0; i < 5; i++) {
		assert_full(post_write(idle.client, server, 9, NO_FLAGS));
		assert_full(post_send(idle.client, 9, SUPPRESS));
		assert_full(post_read(idle.client, server, 9, NO_FLAGS));
		assert_int_equal(outstanding(stx), 3);
	}
	expect_success(client->request_evd, 0);
	post_writes(idle.client, server, 3, 4, NO_FLAGS);
	assert_full(post_write(busy.client, server, 9, NO_FLAGS));
	expect_completions(client->request_evd, 1, 4, DAT_DTO_SUCCESS);
	assert_connection_works(idle.client, idle.server);
	assert_true(bytes_are(slot(server, 9), SLOT_SIZE, 0) && has_pattern(slot(client, 9), SLOT_SIZE, 9));
	assert_budget_is_whole(client, server, stx);
}

PAIR_TEST(a_post_that_its_endpoint_refuses_takes_no_place)
{
	DATX_STX_HANDLE stx = create_stx(client, 4);
	const struct side *sender = connect_from_stx(client, server, stx, 2).client;
	DAT_LMR_TRIPLET local = local_slot(client, 0);

	assert_bad_state(post_send(stx_sibling_of(client, stx, 2), 0, NO_FLAGS), EP_UNCONNECTED);
	assert_bad_argument(dat_ep_post_send(sender->ep, -1, &local, cookie_of(0), NO_FLAGS), 2);
	assert_bad_argument(dat_ep_post_send(sender->ep, 1, NULL, cookie_of(0), NO_FLAGS), 3);
	assert_bad_argument(dat_ep_post_rdma_write(sender->ep, 1, &local, cookie_of(0), NULL, NO_FLAGS), 5);
	assert_int_equal(outstanding(stx), 0);
	post_writes(sender, server, 0, 2, NO_FLAGS);
	assert_full(post_write(sender, server, 2, NO_FLAGS));
	assert_int_equal(outstanding(stx), 2);
	expect_completions(client->request_evd, 0, 2, DAT_DTO_SUCCESS);
	assert_budget_is_whole(client, server, stx);
}

PAIR_TEST(a_stalled_peer_stops_no_other)
{
	need_sends_that_wait(client);

	DATX_STX_HANDLE stx = create_stx(client, 4);
	const struct stx_link stalled = connect_from_stx(client, server, stx, 3),
			      lively = connect_from_stx(client, server, stx, 3);

	post_sends(stalled.client, 0, 3);
	for (uint64_t n = 8; n < 28; n++) {
		assert_full(post_send(stalled.client, 3, NO_FLAGS));
		post_writes(lively.client, server, n, n + 1, NO_FLAGS);
		assert_full(post_write(lively.client, server, n, NO_FLAGS));
		expect_success(client->request_evd, n);
	}
	assert_int_equal(outstanding(stx), 3);
	post_receives(stalled.server, 0, 3);
	expect_completions(client->request_evd, 0, 3, DAT_DTO_SUCCESS);
	assert_true(slots_arrived(server, 0, 3) && slots_arrived(server, 8, 28));
	assert_int_equal(outstanding(stx), 0);
}

PAIR_TEST(each_piece_of_a_layout_holds_a_place_while_it_is_under_way)
{
	need_sends_that_wait(client);

	DATX_STX_HANDLE stx = create_stx(client, 6);
	const struct stx_link stalled = connect_from_stx(client, server, stx, 6),
			      other = connect_from_stx(client, server, stx, 6);
	const DATX_LAYOUT local = local_column(&client->buffer, 8, 8, 3),
			  remote = remote_column(&server->buffer, 8, 16, 3);
	DAT_SEG_LENGTH length = 8;

	stall_requests(stalled.client);
	assert_int_equal(start_layout(stalled.client, WRITE_LAYOUT, local, remote, 1, NO_FLAGS), 24);
	assert_int_equal(outstanding(stx), 4);
	assert_int_equal(start_layout(stalled.client, READ_LAYOUT, local, remote, 2, NO_FLAGS), 16);
	assert_full(post_layout(other.client, WRITE_LAYOUT, &local, &remote, &length, 3, NO_FLAGS));
	assert_int_equal(outstanding(stx), 6);
	post_receives(stalled.server, 0, 1);
	expect_completions(client->request_evd, 0, 3, DAT_DTO_SUCCESS);
	assert_budget_is_whole(client, server, stx);
}

PAIR_TEST(a_layout_takes_as_many_pieces_as_the_context_has_places)
{
	DATX_STX_HANDLE stx = create_stx(client, 5);
	const struct side *first = connect_from_stx(client, server, stx, 5).client,
			  *second = connect_from_stx(client, server, stx, 5).client;
	const struct image here = create_image(client, IMAGE_SIZE, 1), there = create_image(server, IMAGE_SIZE, 2);
	const DATX_LAYOUT local = local_column(&client->buffer, 8, 8, 3),
			  remote = remote_column(&server->buffer, 8, 16, 3);
	uint64_t seed = 1;

	post_writes(first, server, 1, 4, NO_FLAGS);
	assert_int_equal(start_layout(second, READ_LAYOUT, local, remote, 0, SUPPRESS), 16);
	for (int i = 0; i < 4; i++) {
		const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(client->request_evd);

		assert_int_equal(data.transfered_length, data.ep_handle == second->ep ? 16 : SLOT_SIZE);
	}
	assert_int_equal(start_layout(first, WRITE_LAYOUT, local, remote, 0, SUPPRESS), 24);
	assert_eventually(outstanding(stx) == 0);
	for (int left = provider_of(client)->uses_verbs ? 3 : 50; left > 0; left--) {
		const struct move move = draw_move(&seed, &here, &there);

		move_and_check(first, move.operation, move.local, move.remote, move.length);
	}
	assert_budget_is_whole(client, server, stx);
}

PAIR_TEST(other_users_of_the_evd_draw_nothing_from_a_context)
{
	client->recv_evd = client->request_evd;

	DATX_STX_HANDLE stx = create_stx(client, 1), other = create_stx(client, 2);
	const struct stx_link full = connect_from_stx(client, server, stx, 1),
			      neighbour = connect_from_stx(client, server, other, 2);

	connect_pair(client, server);
	post_writes(full.client, server, 0, 1, NO_FLAGS);
	post_writes(neighbour.client, server, 1, 3, NO_FLAGS);
	post_writes(client, server, 3, 6, NO_FLAGS);
	post_receives(full.client, 6, 7);
	assert_eventually(slots_arrived(server, 0, 6));
	post_sends(full.server, 6, 7);
	expect_success(server->request_evd, 6);
	assert_true(outstanding(stx) == 1 && outstanding(other) == 2);
	for (int i = 0; i < 7; i++)
		assert_int_equal(next_completion(client->request_evd).status, DAT_DTO_SUCCESS);
	assert_true(outstanding(stx) == 0 && outstanding(other) == 0);
}

/* The scale suite has a thousand. With queues this deep, Soft-iWARP's library fails a much earlier one than the 72nd.
 */
SIDE_TEST(exactly_the_budget_is_posted_on_many_endpoints_which_may_all_end_at_once)
{
	crowd_one_context(is_soft_iwarp(side) ? 5 : 12);
}
