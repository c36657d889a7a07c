/* DAPL_KEEPALIVE_MS on a healthy connection: neither program notices it. deaths.c has the peer that is gone. */
#include "test/support/suite.h"

/* A test that is given connected sides which probe each other all the time. */
#define PROBING_TEST(name)                                                                                             \
	static void name##_body(struct side *client, struct side *server);                                             \
	TEST(name)                                                                                                     \
	{                                                                                                              \
		set_environment("DAPL_KEEPALIVE_MS", "2");                                                             \
		struct side *client = open_side(), *server = open_listening_side();                                    \
		connect_pair(client, server);                                                                          \
		name##_body(client, server);                                                                           \
	}                                                                                                              \
	static void name##_body(struct side *client, struct side *server)

static void assert_nothing_is_queued(const struct side *side)
{
	assert_empty(side->recv_evd);
	assert_empty(side->request_evd);
	assert_empty(side->connect_evd);
	assert_empty(side->async_evd);
}

PROBING_TEST(probes_give_no_event_take_no_receive_and_change_no_memory)
{
	post_receives(server, 0, 1);
	pause_for(4 * (uint64_t)QUIET_TIME);
	assert_nothing_is_queued(client);
	assert_nothing_is_queued(server);
	assert_true(bytes_are(server->buffer.bytes, (size_t)SLOT_COUNT * SLOT_SIZE, 0));
	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
	assert_flushed(server->recv_evd, 0, 1);
	assert_nothing_is_queued(client);
	assert_nothing_is_queued(server);
}

PROBING_TEST(a_queue_holds_its_depth_beside_the_probes_however_long_it_stays_full)
{
	for (uint64_t first = 0; first < 4 * (uint64_t)DEFAULT_DEPTH; first += DEFAULT_DEPTH) {
		for (uint64_t n = first; n < first + DEFAULT_DEPTH; n++) {
			post_writes(client, server, n, n + 1, NO_FLAGS);
			pause_for(MILLISECOND);
		}
		pause_for(QUIET_TIME);
		expect_completions(client->request_evd, first, first + DEFAULT_DEPTH, DAT_DTO_SUCCESS);
	}
	assert_nothing_is_queued(client);
}

PROBING_TEST(probes_behind_a_send_that_waits_break_nothing_and_are_not_flushed_as_work)
{
	stall_requests(client);
	pause_for(QUIET_TIME);
	post_writes(client, server, 1, DEFAULT_DEPTH, NO_FLAGS);
	expect_silence(client->connect_evd);
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_flushed(client->request_evd, 0, DEFAULT_DEPTH);
	assert_nothing_is_queued(client);
}
