/* Each call for a resource fails in turn under shared transmit contexts. No place in the budget may be lost by it. */
#include "test/support/stx.h"
#include "test/stress/failures/attempt.h"
#include "test/stress/failures/trials.h"

enum {
	/* More than the EVD was made for, so that its CQ has to grow. */
	BUDGET = 2 * EVD_LENGTH,
	DEPTH = 4,
};

/* Each free is refused if a failed call has left an object behind. */
static void creating(void)
{
	struct side *side = open_listening_side();
	DATX_STX_HANDLE stx;
	DAT_EP_HANDLE eps[2];

	begin_trial(0);
	make(stx, datx_stx_create(side->request_evd, BUDGET, &stx));
	for (size_t i = 0; i < COUNT_OF(eps); i++)
		make(eps[i], try_create_stx_ep(side, stx, NULL, &eps[i]));
	assert_int_equal(outstanding(stx), 0);
	for (size_t i = 0; i < COUNT_OF(eps); i++)
		assert_ok(dat_ep_free(eps[i]));
	assert_ok(datx_stx_free(stx));
	assert_ok(dat_ep_free(side->ep));
	close_side_gracefully(side);
}

TEST(while_creating_transmit_contexts)
{
	fail_each_call_of(creating);
	require(was_ever_failed("reallocarray"));
}

/* Returns the number of events. */
static size_t take_events(const struct side *side)
{
	size_t count = 0;

	for (DAT_EVENT event; dat_evd_dequeue(side->request_evd, &event) == DAT_SUCCESS; count++)
		assert_int_equal(event.event_data.dto_completion_event_data.user_cookie.as_64, count);
	return count;
}

static void connecting(void)
{
	const struct side *client = open_side(), *server = open_listening_side();
	DATX_STX_HANDLE stx = create_stx(client, DEPTH);
	const struct side *sender = stx_sibling_of(client, stx, DEPTH), *receiver = sibling_of(server);

	/* A failed attempt may leave events that nobody takes. */
	struct side *next_client = sibling_of(client), *next_server = open_listening_side();

	next_client->connect_evd = create_evd(client, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);

	/* Each trial is slow on an emulated adapter, so there only the end is tried. */
	const bool is_connected = provider_of(client)->uses_verbs;

	if (is_connected)
		connect_pair(sender, receiver);
	begin_trial(0);
	if (is_connected || connects(sender, receiver, CONNECT_TIMEOUT)) {
		post_writes(sender, server, 0, DEPTH, NO_FLAGS);
		assert_ok(dat_ep_disconnect(sender->ep, DAT_CLOSE_GRACEFUL_FLAG));
		expect_connection_end(sender);
		assert_int_equal(outstanding(stx), 0);
		assert_int_equal(take_events(sender), DEPTH);
	} else {
		require(call_has_failed());
	}
	stop_failing();
	assert_budget_is_whole(next_client, next_server, stx);
}

TEST(while_connecting_and_ending_an_endpoint_of_a_context)
{
	fail_each_call_of(connecting);
}

/*
 * A drain finds more completions than the EVD was made for. Where its list cannot grow, an event is dropped and that is
 * reported, and the place must come back all the same.
 */
static void draining(void)
{
	const struct side *client = open_side(), *server = open_listening_side();
	DATX_STX_HANDLE stx = create_stx(client, BUDGET);
	const struct stx_link link = connect_from_stx(client, server, stx, BUDGET);
	size_t events = 0;
	DAT_EVENT event;

	begin_trial(0);
	for (uint64_t n = 0; n < BUDGET - 1; n++)
		assert_ok(post_write(link.client, server, n, NO_FLAGS));
	/* Its place comes back only when all the others' completions have been drained. */
	assert_ok(post_write(link.client, server, BUDGET - 1, SUPPRESS));
	assert_eventually(outstanding(stx) < BUDGET);
	assert_eventually((events += dat_evd_dequeue(client->request_evd, &event) == DAT_SUCCESS, !outstanding(stx)));
	stop_failing();
	if (ep_state(link.client) != DAT_EP_STATE_CONNECTED) {
		/* The transport has lacked a buffer. Then the suppressed write may be flushed too. */
		require(call_has_failed());
		expect_connection_end(link.client);
		expect_connection_end(link.server);
		while (dat_evd_dequeue(client->request_evd, &event) == DAT_SUCCESS)
			events++;
		assert_in_range(events, BUDGET - 1, BUDGET);
	} else if (events != BUDGET - 1) {
		require(call_has_failed() && events == BUDGET - 2);
		expect_event(client->async_evd, DAT_ASYNC_ERROR_EVD_OVERFLOW);
	}
	assert_empty(client->request_evd);
	assert_budget_is_whole(client, server, stx);
}

TEST(while_a_full_context_drains)
{
	fail_each_call_of(draining);
}
