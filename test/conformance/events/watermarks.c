/* The low watermark of a shared queue, and the high ones of an endpoint. */
#include "test/support/srq.h"
#include "test/support/suite.h"

static void expect_low_watermark(const struct side *side, DAT_SRQ_HANDLE srq)
{
	assert_int_equal(expect_async_event(side, PROVIDER_INTERNAL_ERROR, srq), DAT_SRQ_LOW_WATERMARK_EVENT);
}

PAIR_TEST(the_low_watermark_gives_one_event_each_time_it_is_set)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 8);
	const struct srq_link link = connect_to_srq(client, server, srq);

	assert_true(server->attributes->provider.srq_watermarks_supported != 0);
	post_shared_receives(server, srq, 0, 6);
	for (uint64_t n = 0; n < 6; n += 3) {
		const DAT_COUNT mark = 5 - (DAT_COUNT)n;

		assert_ok(dat_srq_set_lw(srq, mark));
		assert_int_equal(query_srq(srq).low_watermark, mark);
		send_to_shared_receive(link.client, link.server, n);
		expect_silence(server->async_evd);
		send_to_shared_receive(link.client, link.server, n + 1);
		expect_low_watermark(server, srq);
		send_to_shared_receive(link.client, link.server, n + 2);
		expect_silence(server->async_evd);
	}
}

/* A program that refills the queue only when told must be told while it waits for that alone. */
PAIR_TEST(the_low_watermark_needs_no_completion_to_be_dequeued)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	const struct srq_link link = connect_to_srq(client, server, srq);

	post_shared_receives(server, srq, 0, 4);
	assert_ok(dat_srq_set_lw(srq, 2));
	post_sends(link.client, 0, 3);
	expect_low_watermark(server, srq);
}

SIDE_TEST(a_low_watermark_that_is_passed_already_gives_its_event_at_once)
{
	DAT_SRQ_HANDLE srq = create_srq(side, 4);

	post_shared_receives(side, srq, 0, 1);
	assert_ok(dat_srq_set_lw(srq, 2));
	expect_low_watermark(side, srq);
}

PAIR_TEST(a_low_watermark_can_be_withdrawn_and_must_fit_the_queue)
{
	DAT_SRQ_HANDLE srq = create_srq(server, 2);
	const struct srq_link link = connect_to_srq(client, server, srq);

	post_shared_receives(server, srq, 0, 2);
	assert_bad_argument(dat_srq_set_lw(srq, 3), 2);
	assert_bad_argument(dat_srq_set_lw(srq, -2), 2);
	assert_ok(dat_srq_set_lw(srq, 2));
	assert_ok(dat_srq_set_lw(srq, DAT_SRQ_LW_DEFAULT));
	send_to_shared_receive(link.client, link.server, 0);
	expect_silence(server->async_evd);
}

static DAT_COUNT receives_held(const struct side *side)
{
	DAT_COUNT allocated, span;

	prefill(allocated);
	prefill(span);
	assert_ok(dat_ep_recv_query(side->ep, &allocated, &span));
	assert_true(span == allocated || span == DAT_VALUE_UNKNOWN);
	return allocated;
}

CONNECTED_TEST(an_endpoint_counts_the_receives_that_it_has_not_completed)
{
	assert_true(server->attributes->provider.ep_recv_info_supported != 0);
	assert_int_equal(receives_held(server), 0);
	post_receives(server, 0, 3);
	assert_int_equal(receives_held(server), 3);
	post_sends(client, 0, 1);
	expect_success(server->recv_evd, 0);
	assert_int_equal(receives_held(server), 2);
	disconnect_pair(server, client, DAT_CLOSE_ABRUPT_FLAG);
	assert_flushed(server->recv_evd, 1, 3);
	assert_int_equal(receives_held(server), 0);
}

SIDE_TEST(an_idle_endpoint_holds_none_of_its_shared_queues_receives)
{
	DAT_SRQ_HANDLE srq = create_srq(side, 4);

	post_shared_receives(side, srq, 0, 3);

	const DAT_COUNT held = receives_held(srq_sibling_of(side, srq));

	assert_true(held == 0 || held == DAT_VALUE_UNKNOWN);
}

CONNECTED_TEST(passing_the_soft_high_watermark_gives_one_event_and_the_connection_goes_on)
{
	assert_ok(dat_ep_set_watermark(server->ep, 2, DAT_WATERMARK_INFINITE));
	assert_int_equal(query_ep(server).ep_attr.srq_soft_hw, 2);
	post_receives(server, 0, 2);
	expect_silence(server->async_evd);
	post_receives(server, 2, 5);
	assert_int_equal(expect_async_event(server, PROVIDER_INTERNAL_ERROR, server->ep),
			 DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
	expect_silence(server->async_evd);
	post_sends(client, 0, 5);
	expect_completions(server->recv_evd, 0, 5, DAT_DTO_SUCCESS);
}

CONNECTED_TEST(passing_the_hard_high_watermark_breaks_the_connection)
{
	assert_ok(dat_ep_set_watermark(server->ep, DAT_WATERMARK_INFINITE, 2));
	post_receives(server, 0, 2);
	expect_silence(server->connect_evd);
	post_receives(server, 2, 3);
	expect_connection_event(server, BROKEN);
	assert_flushed(server->recv_evd, 0, 3);
	expect_connection_end(client);
}

CONNECTED_TEST(high_watermarks_can_be_withdrawn_and_cannot_be_negative)
{
	assert_bad_argument(dat_ep_set_watermark(server->ep, -2, DAT_WATERMARK_INFINITE), 2);
	assert_bad_argument(dat_ep_set_watermark(server->ep, DAT_WATERMARK_INFINITE, -2), 3);
	assert_ok(dat_ep_set_watermark(server->ep, 1, 2));
	assert_ok(dat_ep_set_watermark(server->ep, DAT_WATERMARK_INFINITE, DAT_WATERMARK_INFINITE));
	post_receives(server, 0, DEFAULT_DEPTH);
	assert_error_type(post_receive(server, 0), DAT_INSUFFICIENT_RESOURCES);
	expect_silence(server->async_evd);
	assert_empty(server->connect_evd);
}
