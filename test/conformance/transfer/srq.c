/* Shared receive queues: making, posting, querying and resizing. */
#include "test/support/srq.h"
#include "test/support/suite.h"

static void assert_counts(DAT_SRQ_HANDLE srq, DAT_COUNT available, DAT_COUNT outstanding)
{
	const DAT_SRQ_PARAM param = query_srq(srq);

	assert_int_equal(param.available_dto_count, available);
	assert_int_equal(param.outstanding_dto_count, outstanding);
}

SIDE_TEST(a_shared_queue_and_its_endpoint_report_how_they_were_made)
{
	DAT_SRQ_HANDLE srq = create_srq(side, 8);
	const DAT_SRQ_PARAM param = query_srq(srq);

	assert_ptr_equal(param.ia_handle, side->ia);
	assert_ptr_equal(param.pz_handle, side->pz);
	assert_int_equal(param.srq_state, DAT_SRQ_STATE_OPERATIONAL);
	assert_int_equal(param.max_recv_dtos, 8);
	assert_int_equal(param.max_recv_iov, DEFAULT_SEGMENTS);
	assert_int_equal(param.low_watermark, DAT_SRQ_LW_DEFAULT);
	assert_counts(srq, 0, 0);
	assert_bad_argument(dat_srq_query(srq, DAT_SRQ_FIELD_ALL, NULL), 3);
	assert_ptr_equal(query_ep(srq_sibling_of(side, srq)).srq_handle, srq);
}

SIDE_TEST(making_a_shared_queue_refuses_bad_arguments_and_holds_nothing)
{
	DAT_SRQ_ATTR bad[] = { { 0, 1, 0 }, { -1, 1, 0 }, { 4, -1, 0 }, { 4, 1, -2 }, { 4, 1, 5 } }, good = { 4, 1, 0 };
	DAT_PZ_HANDLE pz = create_pz(side);
	DAT_SRQ_HANDLE srq;

	assert_ok(dat_srq_free(create_srq(side, 4)));
	prefill(srq);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_bad_argument(dat_srq_create(side->ia, pz, &bad[i], &srq), 3);
	assert_bad_argument(dat_srq_create(side->ia, pz, NULL, &srq), 3);
	assert_bad_argument(dat_srq_create(side->ia, pz, &good, NULL), 4);
	assert_bad_handle(dat_srq_create(side->ia, open_side()->pz, &good, &srq), PZ);
	assert_untouched(srq);
	assert_ok(dat_pz_free(pz));
}

SIDE_TEST(an_endpoint_needs_a_shared_queue_of_its_own_adapter)
{
	DAT_SRQ_HANDLE foreign = create_srq(open_side(), 4);
	DAT_EP_HANDLE ep;

	prefill(ep);
	assert_bad_handle(try_create_srq_ep(side, foreign, &ep), SRQ);
	assert_bad_handle(try_create_srq_ep(side, DAT_HANDLE_NULL, &ep), SRQ);
	assert_bad_handle(try_create_srq_ep(side, side->pz, &ep), SRQ);
	assert_untouched(ep);
}

SIDE_TEST(a_shared_queue_holds_its_zone_and_is_held_by_its_endpoints)
{
	side->pz = create_pz(side);

	DAT_SRQ_HANDLE srq = create_srq(side, 4);
	const struct side *user = srq_sibling_of(side, srq);

	assert_bad_state(dat_srq_free(srq), SRQ_IN_USE);
	assert_ok(dat_ep_free(user->ep));
	assert_bad_state(dat_pz_free(side->pz), PZ_IN_USE);
	assert_ok(dat_srq_free(srq));
	assert_ok(dat_pz_free(side->pz));
}

SIDE_TEST(an_endpoint_with_a_shared_queue_takes_no_receive_of_its_own)
{
	assert_bad_state(post_receive(srq_sibling_of(side, create_srq(side, 4)), 0), SRQ_IN_USE);
}

PAIR_TEST(an_endpoint_with_a_shared_queue_ignores_its_own_receive_limits)
{
	const DAT_COUNT limits[] = { -1, 0, INT32_MAX };
	DAT_SRQ_HANDLE srq = create_srq(server, 1);
	DAT_EP_ATTR attributes = ep_attributes(DEFAULT_DEPTH);

	for (uint64_t n = 0; n < COUNT_OF(limits); n++) {
		const struct side *sender = sibling_of(client);

		attributes.max_recv_dtos = attributes.max_recv_iov = limits[n];
		assert_ok(dat_ep_create_with_srq(server->ia, server->pz, server->recv_evd, server->request_evd,
						 server->connect_evd, srq, &attributes, &server->ep));
		connect_pair(sender, server);
		post_shared_receives(server, srq, n, n + 1);
		send_to_shared_receive(sender, server, n);
	}
}

PAIR_TEST(each_message_takes_the_oldest_shared_receive_and_completes_on_its_own_endpoints_evd)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	const struct srq_link first = connect_to_srq(client, server, srq);

	server->recv_evd = create_evd(server, EVD_LENGTH, DAT_EVD_DTO_FLAG);

	const struct srq_link links[] = { first, connect_to_srq(client, server, srq),
					  connect_to_srq(client, server, srq) };

	post_shared_receives(server, srq, 0, 4);
	for (uint64_t n = 0; n < 20; n++) {
		send_to_shared_receive(links[n % 3].client, links[n % 3].server, n);
		assert_ok(post_shared_receive(server, srq, n + 4));
	}
}

PAIR_TEST(a_shared_queue_holds_its_depth_and_counts_what_is_available_and_outstanding)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 5);
	const struct srq_link link = connect_to_srq(client, server, srq);

	post_shared_receives(server, srq, 0, 5);
	assert_error_type(post_shared_receive(server, srq, 5), DAT_INSUFFICIENT_RESOURCES);
	assert_counts(srq, 5, 5);
	send_to_shared_receive(link.client, link.server, 0);
	assert_counts(srq, 4, 4);
	post_shared_receives(server, srq, 5, 6);
	assert_error_type(post_shared_receive(server, srq, 6), DAT_INSUFFICIENT_RESOURCES);
}

/* The first receive stays undequeued on one EVD while the other slots are used again and again. */
PAIR_TEST(shared_slots_that_free_out_of_order_keep_their_cookies)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 3);
	const struct srq_link slow = connect_to_srq(client, server, srq);

	server->recv_evd = create_evd(server, EVD_LENGTH, DAT_EVD_DTO_FLAG);

	const struct srq_link fast = connect_to_srq(client, server, srq);

	post_shared_receives(server, srq, 0, 1);
	post_sends(slow.client, 0, 1);
	expect_success(client->request_evd, 0);
	assert_eventually(slots_arrived(server, 0, 1));
	for (uint64_t n = 1; n < 12; n++) {
		post_shared_receives(server, srq, n, n + 1);
		send_to_shared_receive(fast.client, fast.server, n);
	}
	assert_ptr_equal(expect_success(slow.server->recv_evd, 0).ep_handle, slow.server->ep);
}

PAIR_TEST(messages_wait_for_shared_receives_that_are_posted_late)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	const struct srq_link one = connect_to_srq(client, server, srq), other = connect_to_srq(client, server, srq);

	need_sends_that_wait(client);
	post_sends(one.client, 0, 1);
	post_sends(other.client, 1, 2);
	expect_silence(server->recv_evd);
	post_shared_receives(server, srq, 0, 1);

	DAT_EP_HANDLE first = expect_success(server->recv_evd, 0).ep_handle;

	assert_true(first == one.server->ep || first == other.server->ep);
	post_shared_receives(server, srq, 1, 2);
	assert_ptr_equal(expect_success(server->recv_evd, 1).ep_handle,
			 first == one.server->ep ? other.server->ep : one.server->ep);
}

PAIR_TEST(a_shared_receive_scatters_and_carries_immediate_data)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	const struct srq_link link = connect_to_srq(client, server, srq);
	const size_t half = SLOT_SIZE / 2;
	DAT_LMR_TRIPLET list[DEFAULT_SEGMENTS + 1] = { local_segment(&server->buffer, 0, half),
						       local_segment(&server->buffer, half, half) };
	DAT_LMR_TRIPLET local = local_slot(client, 1);
	const DAT_RMR_TRIPLET remote = remote_slot(server, 1);

	assert_bad_argument(dat_srq_post_recv(srq, COUNT_OF(list), list, cookie_of(0)), 2);
	assert_bad_argument(dat_srq_post_recv(srq, -1, list, cookie_of(0)), 2);
	assert_ok(dat_srq_post_recv(srq, 2, list, cookie_of(0)));
	assert_ok(dat_srq_post_recv(srq, 0, NULL, cookie_of(1)));
	send_to_shared_receive(link.client, link.server, 0);
	if (!must_have(client, FEATURE_IMMEDIATE_DATA))
		return;
	assert_ok(dat_ib_post_rdma_write_immed(link.client->ep, 1, &local, cookie_of(1), &remote, 77, NO_FLAGS));

	const struct completion announced =
		next_extension(link.server, server->recv_evd, 1, DAT_IB_DTO_RECV_IMMED, DAT_IB_RDMA_WRITE_IMMED_DATA);

	assert_moved(announced, SLOT_SIZE);
	assert_int_equal(announced.extension.val.immed.data, 77);
}

PAIR_TEST(a_shared_queue_grows_and_shrinks_with_receives_posted)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 2);
	const struct srq_link link = connect_to_srq(client, server, srq);

	post_shared_receives(server, srq, 0, 2);

	const DAT_RETURN grown = dat_srq_resize(srq, 40);

	need_feature(server, FEATURE_GROWING_SHARED_QUEUES, DAT_GET_TYPE(grown) != DAT_MODEL_NOT_SUPPORTED);
	assert_ok(grown);
	assert_int_equal(query_srq(srq).max_recv_dtos, 40);
	post_shared_receives(server, srq, 2, 40);
	assert_error_type(post_shared_receive(server, srq, 40), DAT_INSUFFICIENT_RESOURCES);
	for (uint64_t n = 0; n < 37; n++)
		send_to_shared_receive(link.client, link.server, n);
	assert_ok(dat_srq_resize(srq, 3));
	assert_error_type(post_shared_receive(server, srq, 40), DAT_INSUFFICIENT_RESOURCES);
	for (uint64_t n = 37; n < 46; n++) {
		send_to_shared_receive(link.client, link.server, n);
		post_shared_receives(server, srq, n + 3, n + 4);
	}
}

SIDE_TEST(a_shared_queue_does_not_shrink_below_its_receives_or_its_watermark)
{
	DAT_SRQ_HANDLE srq = create_srq(side, 8);

	post_shared_receives(side, srq, 0, 3);
	assert_error_type(dat_srq_resize(srq, 2), DAT_INVALID_STATE);
	assert_ok(dat_srq_set_lw(srq, 6));
	assert_error_type(dat_srq_resize(srq, 5), DAT_INVALID_STATE);
	assert_bad_argument(dat_srq_resize(srq, -1), 2);
	assert_int_equal(query_srq(srq).max_recv_dtos, 8);
}
