/* Every kind of request and of endpoint may draw on a context. */
#include "test/support/datagram.h"
#include "test/support/srq.h"
#include "test/support/stx.h"
#include "test/support/window.h"

PAIR_TEST(an_atomic_takes_a_place)
{
	need_feature(client, FEATURE_ATOMICS, has_feature(client, DAT_IB_ATTR_FETCH_AND_ADD));

	DATX_STX_HANDLE stx = create_stx(client, 2);
	const struct side *first = connect_from_stx(client, server, stx, 2).client,
			  *second = connect_from_stx(client, server, stx, 2).client;
	DAT_LMR_TRIPLET old = local_segment(&client->buffer, 0, 8);
	const DAT_RMR_TRIPLET word = remote_segment(&server->buffer, 0, 8);

	assert_ok(dat_ib_post_fetch_and_add(first->ep, 5, &old, cookie_of(0), &word, SUPPRESS));
	assert_ok(dat_ib_post_cmp_and_swap(first->ep, 5, 7, &old, cookie_of(1), &word, NO_FLAGS));
	assert_eventually(outstanding(stx) == 1);
	assert_ok(dat_ib_post_fetch_and_add(first->ep, 1, &old, cookie_of(2), &word, NO_FLAGS));
	assert_full(dat_ib_post_fetch_and_add(second->ep, 100, &old, cookie_of(3), &word, NO_FLAGS));
	assert_moved(next_extension(first, client->request_evd, 1, DAT_IB_DTO_CMP_SWAP, DAT_IB_CMP_AND_SWAP), 8);
	assert_moved(next_extension(first, client->request_evd, 2, DAT_IB_DTO_FETCH_ADD, DAT_IB_FETCH_AND_ADD), 8);
	assert_int_equal(*(const uint64_t *)slot(server, 0), 8);
	assert_int_equal(outstanding(stx), 0);
}

PAIR_TEST(a_write_with_immediate_data_takes_a_place)
{
	need_immediate_data(client);

	DATX_STX_HANDLE stx = create_stx(client, 1);
	const struct stx_link link = connect_from_stx(client, server, stx, 1);
	DAT_LMR_TRIPLET local = local_slot(client, 0);
	DAT_RMR_TRIPLET remote = remote_slot(server, 0);

	post_receives(link.server, 1, 3);
	assert_ok(dat_ib_post_rdma_write_immed(link.client->ep, 1, &local, cookie_of(0), &remote, 1, SUPPRESS));
	assert_eventually(outstanding(stx) == 0);
	assert_ok(dat_ib_post_rdma_write_immed(link.client->ep, 1, &local, cookie_of(1), &remote, 2, NO_FLAGS));
	assert_int_equal(outstanding(stx), 1);
	assert_moved(next_extension(link.client, client->request_evd, 1, DAT_IB_DTO_RDMA_WRITE_IMMED,
				    DAT_IB_RDMA_WRITE_IMMED),
		     SLOT_SIZE);
	assert_int_equal(outstanding(stx), 0);
}

/* A second bind is two requests on some devices. */
PAIR_TEST(a_bind_takes_a_place_and_gives_back_what_it_took)
{
	DAT_RMR_HANDLE rmr = create_window(client, DAT_RMR_SCOPE_EP);
	DATX_STX_HANDLE stx = create_stx(client, 2);
	const struct side *binder = connect_from_stx(client, server, stx, 2).client,
			  *other = connect_from_stx(client, server, stx, 2).client;
	DAT_RMR_CONTEXT key;

	post_writes(other, server, 0, 2, NO_FLAGS);
	assert_full(try_bind(binder, rmr, local_slot(client, 0), REMOTE_RIGHTS, &key));
	expect_completions(client->request_evd, 0, 2, DAT_DTO_SUCCESS);
	for (uint64_t n = 0; n < 3; n++) {
		assert_ok(try_bind(binder, rmr, local_slot(client, n), REMOTE_RIGHTS, &key));
		assert_in_range(outstanding(stx), 1, 2);
		expect_bind(binder, rmr, DAT_DTO_SUCCESS);
		assert_int_equal(outstanding(stx), 0);
	}
	unbind(binder, rmr);
	assert_budget_is_whole(client, server, stx);
}

/* Some devices read into one segment at a time, and each of those reads may then complete. */
PAIR_TEST(a_read_into_several_segments_takes_one_place)
{
	need_segments(client, 2);

	DATX_STX_HANDLE stx = create_stx(client, 4);
	const struct side *reader = connect_from_stx(client, server, stx, 4).client;
	const size_t half = SLOT_SIZE / 2;

	for (uint64_t n = 0; n < 4; n++) {
		DAT_LMR_TRIPLET halves[] = { local_segment(&client->buffer, n * SLOT_SIZE, half),
					     local_segment(&client->buffer, n * SLOT_SIZE + half, half) };
		const DAT_RMR_TRIPLET remote = remote_slot(server, n);

		fill_pattern(slot(server, n), SLOT_SIZE, n);
		assert_ok(dat_ep_post_rdma_read(reader->ep, 2, halves, cookie_of(n), &remote, n ? NO_FLAGS : SUPPRESS));
	}
	assert_eventually(outstanding(stx) == 3);
	expect_completions(client->request_evd, 1, 4, DAT_DTO_SUCCESS);
	assert_true(slots_arrived(client, 0, 4));
	assert_budget_is_whole(client, server, stx);
}

TEST(a_keep_alive_takes_no_place)
{
	set_environment("DAPL_KEEPALIVE_MS", "5");

	const struct side *client = open_side(), *server = open_listening_side();
	DATX_STX_HANDLE stx = create_stx(client, 1);
	const struct side *sender = connect_from_stx(client, server, stx, 1).client;

	for (uint64_t n = 0; n < 4; n++) {
		pause_for(QUIET_TIME / 2);
		assert_int_equal(outstanding(stx), 0);
		post_writes(sender, server, n, n + 1, NO_FLAGS);
		pause_for(QUIET_TIME / 2);
		assert_int_equal(outstanding(stx), 1);
		expect_success(client->request_evd, n);
	}
	assert_empty(client->connect_evd);
}

PAIR_TEST(an_endpoint_may_share_its_receives_too_and_may_accept)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	DATX_STX_HANDLE stx = create_stx(server, 2);

	assert_ok(datx_stx_ep_create(stx, server->pz, server->recv_evd, server->connect_evd, srq, NULL, &server->ep));
	assert_ptr_equal(query_ep(server).srq_handle, srq);
	assert_error_type(dat_srq_free(srq), DAT_INVALID_STATE);
	connect_pair(client, server);
	post_shared_receives(server, srq, 0, 1);
	send_to_shared_receive(client, server, 0);
	post_receives(client, 1, 3);
	post_sends(server, 1, 3);
	assert_int_equal(outstanding(stx), 2);
	expect_completions(server->request_evd, 1, 3, DAT_DTO_SUCCESS);
	expect_completions(client->recv_evd, 1, 3, DAT_DTO_SUCCESS);
	assert_true(slots_arrived(client, 1, 3));
	assert_ok(dat_ep_free(server->ep));
	assert_ok(datx_stx_free(stx));
	assert_ok(dat_srq_free(srq));
}

UD_TEST(datagram_endpoints_share_the_budget_with_connected_ones)
{
	const DAT_EP_ATTR attributes = ud_attributes(3);
	DATX_STX_HANDLE stx = create_stx(client, 3);
	const struct side *connected = connect_from_stx(client, server, stx, 3).client;

	assert_ok(try_create_stx_ep(client, stx, &attributes, &client->ep));

	const struct exchange_ends ends = exchange_handles(client, server);
	const DAT_IB_ADDR_HANDLE *to = &ends.requester.address;

	assert_exchange_works(client, server, ends);
	post_writes(connected, server, 0, 3, NO_FLAGS);
	assert_full(post_datagram(client, to, 3, NO_FLAGS));
	expect_completions(client->request_evd, 0, 3, DAT_DTO_SUCCESS);
	for (uint64_t n = 0; n < 10; n++) {
		post_receives(server, n, n + 1);
		assert_eventually(post_datagram(client, to, n, SUPPRESS) == DAT_SUCCESS);
		expect_datagram(server, n, DATAGRAM_SIZE);
	}
	for (uint64_t n = 0; n < 3; n++)
		assert_eventually(post_datagram(client, to, n, NO_FLAGS) == DAT_SUCCESS);
	assert_full(post_write(connected, server, 0, NO_FLAGS));
	expect_datagram_sent(client, 0, DATAGRAM_SIZE);

	assert_ok(dat_ep_free(client->ep));
	assert_int_equal(outstanding(stx), 0);
	expect_datagram_sent(client, 1, DATAGRAM_SIZE);
	expect_datagram_sent(client, 2, DATAGRAM_SIZE);
	assert_budget_is_whole(client, server, stx);
}
