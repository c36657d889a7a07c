/* What becomes of shared receives when one of their endpoints goes. */
#include "test/support/srq.h"
#include "test/support/suite.h"

PAIR_TEST(each_ended_connection_on_a_shared_queue_gives_one_async_event_in_the_order_of_the_ends)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	struct srq_link links[4];

	for (size_t i = 0; i < COUNT_OF(links); i++)
		links[i] = connect_to_srq(client, server, srq);
	disconnect_pair(links[0].client, links[0].server, DAT_CLOSE_GRACEFUL_FLAG);
	disconnect_pair(links[1].server, links[1].client, DAT_CLOSE_GRACEFUL_FLAG);
	disconnect_pair(links[2].client, links[2].server, DAT_CLOSE_ABRUPT_FLAG);
	disconnect_pair(links[3].server, links[3].client, DAT_CLOSE_ABRUPT_FLAG);
	for (size_t i = 0; i < COUNT_OF(links); i++)
		expect_async_event(server, EP_BROKEN, links[i].server->ep);
	expect_silence(server->async_evd);
	assert_empty(client->async_evd);
}

PAIR_TEST(shared_receives_outlast_an_endpoints_disconnect_reset_and_free)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	const struct srq_link going = connect_to_srq(client, server, srq),
			      staying = connect_to_srq(client, server, srq);

	post_shared_receives(server, srq, 0, 4);
	send_to_shared_receive(going.client, going.server, 0);
	disconnect_pair(going.client, going.server, DAT_CLOSE_ABRUPT_FLAG);
	send_to_shared_receive(staying.client, staying.server, 1);
	assert_ok(dat_ep_reset(going.client->ep));
	assert_ok(dat_ep_reset(going.server->ep));
	connect_pair(going.client, going.server);
	send_to_shared_receive(going.client, going.server, 2);
	assert_ok(dat_ep_free(going.server->ep));
	send_to_shared_receive(staying.client, staying.server, 3);
	assert_empty(server->recv_evd);
}

PAIR_TEST(a_shared_completion_outlives_its_endpoint_and_its_queue)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	const struct srq_link link = connect_to_srq(client, server, srq);

	post_shared_receives(server, srq, 0, 4);
	post_sends(link.client, 0, 2);
	disconnect_pair(link.client, link.server, DAT_CLOSE_GRACEFUL_FLAG);
	assert_ok(dat_ep_free(link.server->ep));
	assert_ok(dat_srq_free(srq));
	expect_completions(server->recv_evd, 0, 2, DAT_DTO_SUCCESS);
	assert_empty(server->recv_evd);
}

PAIR_TEST(a_shared_receive_is_outstanding_until_it_is_dequeued_though_its_endpoint_has_gone)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 2);
	const struct srq_link link = connect_to_srq(client, server, srq);

	post_shared_receives(server, srq, 0, 2);
	post_sends(link.client, 0, 2);
	disconnect_pair(link.client, link.server, DAT_CLOSE_GRACEFUL_FLAG);
	assert_int_equal(query_srq(srq).outstanding_dto_count, 2);
	assert_ok(dat_ep_free(link.server->ep));
	assert_error_type(post_shared_receive(server, srq, 2), DAT_INSUFFICIENT_RESOURCES);
	for (uint64_t n = 0; n < 2; n++) {
		assert_int_equal(query_srq(srq).outstanding_dto_count, 2 - n);
		expect_success(server->recv_evd, n);
	}
	post_shared_receives(server, srq, 2, 4);
}

PAIR_TEST(freeing_an_evd_frees_the_places_of_the_shared_receives_that_it_held)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 2);

	server->recv_evd = create_evd(server, EVD_LENGTH, DAT_EVD_DTO_FLAG);

	const struct srq_link link = connect_to_srq(client, server, srq);

	post_shared_receives(server, srq, 0, 2);
	post_sends(link.client, 0, 2);
	disconnect_pair(link.client, link.server, DAT_CLOSE_GRACEFUL_FLAG);
	assert_ok(dat_ep_free(link.server->ep));
	assert_ok(dat_evd_free(server->recv_evd));
	assert_int_equal(query_srq(srq).outstanding_dto_count, 0);
}

PAIR_TEST(a_message_too_long_for_a_shared_receive_costs_that_receive_and_its_own_connection)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	const struct srq_link bad = connect_to_srq(client, server, srq), good = connect_to_srq(client, server, srq);
	DAT_LMR_TRIPLET small = local_segment(&server->buffer, 0, 8);

	assert_ok(dat_srq_post_recv(srq, 1, &small, cookie_of(0)));
	post_shared_receives(server, srq, 1, 2);
	post_sends(bad.client, 0, 1);
	expect_connection_event(bad.server, BROKEN);
	expect_connection_end(bad.client);

	const DAT_DTO_COMPLETION_EVENT_DATA failed = next_completion(server->recv_evd);

	assert_int_equal(failed.user_cookie.as_64, 0);
	assert_ptr_equal(failed.ep_handle, bad.server->ep);
	assert_int_not_equal(failed.status, DAT_DTO_SUCCESS);
	assert_int_equal(next_completion(client->request_evd).status == DAT_DTO_SUCCESS,
			 provider_of(client)->succeeds_before_delivery);
	send_to_shared_receive(good.client, good.server, 1);
	expect_async_event(server, EP_BROKEN, bad.server->ep);
	expect_silence(server->async_evd);
}

enum {
	POOL = 12,
	BURST = 8,
};

/* An endpoint is freed while long messages stream in. A second connection then uses up what is left. */
PAIR_TEST(no_shared_receive_is_lost_or_reported_twice_when_an_endpoint_goes_in_mid_message)
{
	const size_t size = provider_of(server)->uses_verbs ? 32 << 10 : 2 << 20;
	const struct buffer source = create_buffer(client, size, ALL_RIGHTS);
	const struct buffer sink = create_buffer(server, size, ALL_RIGHTS);
	DAT_LMR_TRIPLET message = local_segment(&source, 0, size), room = local_segment(&sink, 0, size);
	DAT_SRQ_HANDLE srq = create_srq(server, POOL);
	const struct srq_link going = connect_to_srq(client, server, srq),
			      staying = connect_to_srq(client, server, srq);
	bool seen[POOL] = { false };

	fill_pattern(source.bytes, size, 1);
	for (uint64_t n = 0; n < POOL; n++)
		assert_ok(dat_srq_post_recv(srq, 1, &room, cookie_of(n)));
	for (uint64_t n = 0; n < BURST; n++)
		assert_ok(dat_ep_post_send(going.client->ep, 1, &message, cookie_of(n), SUPPRESS));
	spin_until_changed(sink.bytes, 0);
	assert_ok(dat_ep_free(going.server->ep));
	for (uint64_t n = 0; n < POOL; n++)
		assert_ok(dat_ep_post_send(staying.client->ep, 0, NULL, cookie_of(n), SUPPRESS));
	for (uint64_t n = 0; n < POOL; n++) {
		const uint64_t cookie = next_completion(server->recv_evd).user_cookie.as_64;

		require(cookie < POOL && !seen[cookie]);
		seen[cookie] = true;
	}
	expect_silence(server->recv_evd);
	assert_int_equal(query_srq(srq).outstanding_dto_count, 0);
}

PAIR_TEST(a_shared_queue_stops_a_graceful_close_and_an_abrupt_one_frees_it)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	struct side bare = { .ia = open_adapter(provider_name, &async_evd), .attributes = server->attributes };
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	const struct srq_link link = connect_to_srq(client, server, srq);

	bare.pz = create_pz(&bare);
	create_srq(&bare, 4);
	assert_bad_state(close_adapter(bare.ia, DAT_CLOSE_GRACEFUL_FLAG), IA_IN_USE);
	post_shared_receives(server, srq, 0, 4);
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(link.client, DISCONNECTED);
	assert_bad_handle(post_shared_receive(server, srq, 0), SRQ);
}
