/* Waits that only a solicited message ends. */
#include "test/support/suite.h"
#include "test/support/task.h"

static void connect_for_solicited_waits(const struct side *client, struct side *server)
{
	DAT_EP_ATTR attributes = attributes_for(server, DEFAULT_DEPTH);

	attributes.recv_completion_flags = DAT_COMPLETION_SOLICITED_WAIT_FLAG;
	renew_ep(server, &attributes);
	connect_pair(client, server);
	post_receives(server, 0, 4);
}

static uint64_t cookie_taken(struct waiter *waiter)
{
	assert_ok(waiter_result(waiter));
	return waiter->event.event_data.dto_completion_event_data.user_cookie.as_64;
}

PAIR_TEST(only_a_solicited_message_wakes_a_solicited_waiter_who_then_gets_all_in_order)
{
	connect_for_solicited_waits(client, server);
	assert_int_equal(query_evd(server->recv_evd).evd_state & DAT_EVD_STATE_CONFIG_THRESHOLD,
			 DAT_EVD_STATE_CONFIG_SOLICITED);

	struct waiter *waiter = start_evd_waiter(server->recv_evd, 1);

	post_sends(client, 0, 2);
	assert_eventually(slots_arrived(server, 0, 2));
	pause_for(QUIET_TIME);
	assert_false(task_is_done(waiter->task));
	assert_ok(post_send(client, 2, DAT_COMPLETION_SOLICITED_WAIT_FLAG));
	assert_int_equal(cookie_taken(waiter), 0);
	expect_completions(server->recv_evd, 1, 3, DAT_DTO_SUCCESS);
}

PAIR_TEST(an_unsolicited_message_can_be_dequeued_and_a_flush_wakes_a_solicited_waiter)
{
	connect_for_solicited_waits(client, server);
	post_sends(client, 0, 1);
	assert_int_equal(poll_event(server->recv_evd).event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);

	struct waiter *waiter = start_evd_waiter(server->recv_evd, 1);

	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_int_equal(cookie_taken(waiter), 1);
}

/* DAPL 2.1.10 ended a wait at every message, so some programs never solicit. */
PAIR_TEST(a_solicited_wait_ends_if_messages_wait_unsolicited_and_the_evd_then_wakes_for_each)
{
	connect_for_solicited_waits(client, server);
	for (uint64_t n = 0; n < 2; n++) {
		struct waiter *waiter = start_evd_waiter(server->recv_evd, 1);

		post_sends(client, n, n + 1);
		assert_int_equal(cookie_taken(waiter), n);
		assert_int_not_equal(query_evd(server->recv_evd).evd_state & DAT_EVD_STATE_CONFIG_THRESHOLD,
				     DAT_EVD_STATE_CONFIG_SOLICITED);
	}
}
