/* The asynchronous EVD: what it keeps past its length, and opens that say that it exists already. */
#include "test/support/child.h"
#include "test/support/srq.h"
#include "test/support/suite.h"

enum {
	KEPT_PAST_LENGTH = 65536
};

/* An empty SRQ has passed any low watermark. */
static void cause_events(DAT_SRQ_HANDLE srq, DAT_COUNT count)
{
	for (DAT_COUNT i = 0; i < count; i++)
		assert_ok(dat_srq_set_lw(srq, 1));
}

static void expect_caused_events(const struct side *side, DAT_SRQ_HANDLE srq, DAT_COUNT count)
{
	for (DAT_COUNT i = 0; i < count; i++)
		expect_async_event(side, PROVIDER_INTERNAL_ERROR, srq);
}

SIDE_TEST(asynchronous_events_past_the_evds_length_are_kept_in_order)
{
	DAT_SRQ_HANDLE first = create_srq(side, 1), second = create_srq(side, 1);

	cause_events(first, 2 * EVD_LENGTH);
	cause_events(second, 1);
	expect_caused_events(side, first, 2 * EVD_LENGTH);
	expect_caused_events(side, second, 1);
	assert_empty(side->async_evd);
}

SIDE_TEST(one_overflow_event_stands_for_all_beyond_65536_past_the_length)
{
	const DAT_COUNT kept = query_evd(side->async_evd).evd_qlen + KEPT_PAST_LENGTH;
	DAT_SRQ_HANDLE srq = create_srq(side, 1);

	cause_events(srq, kept + 10);
	expect_caused_events(side, srq, kept);
	expect_async_event(side, EVD_OVERFLOW, side->async_evd);
	assert_empty(side->async_evd);
	cause_events(srq, 1);
	expect_caused_events(side, srq, 1);
}

static DAT_EVD_HANDLE reported_async_evd(const struct side *side)
{
	DAT_EVD_HANDLE evd;

	assert_ok(dat_ia_query(side->ia, &evd, 0, NULL, 0, NULL));
	return evd;
}

SIDE_TEST(an_open_with_async_exists_shares_the_evd_that_this_process_has)
{
	const struct side *second = open_side_on(provider_name, DAT_EVD_ASYNC_EXISTS);
	DAT_SRQ_HANDLE srq = create_srq(second, 1);

	assert_ptr_equal(second->async_evd, side->async_evd);
	assert_ptr_equal(reported_async_evd(second), side->async_evd);
	cause_events(srq, 1);
	expect_caused_events(side, srq, 1);
}

static void assert_works_out_of_scope(void)
{
	const struct side *side = open_side_on(provider_name, DAT_EVD_ASYNC_EXISTS);
	const struct side *server = open_listening_side();

	assert_ptr_equal(side->async_evd, DAT_EVD_OUT_OF_SCOPE);
	assert_ptr_equal(reported_async_evd(side), DAT_EVD_OUT_OF_SCOPE);
	cause_events(create_srq(side, 1), 1);
	connect_pair(side, server);
	assert_connection_works(side, server);
	assert_empty(server->async_evd);
}

CHILD_ROLE(open_first_with_async_exists)
{
	assert_works_out_of_scope();
}

SIDE_TEST(an_open_with_async_exists_is_out_of_scope_if_the_evd_is_another_processs_or_gone)
{
	need_feature(side, FEATURE_SHARED_RECEIVE_QUEUES, side->attributes->provider.srq_supported);
	expect_clean_exit(spawn_role("open_first_with_async_exists"));
	assert_ok(close_adapter(side->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_works_out_of_scope();
}
