/* A suppressed request gives its place back by itself, and gives no event unless it fails. */
#include "test/support/stx.h"
#include "test/support/task.h"

/* No call but the post itself takes the completions in. */
static void post_when_there_is_room(const struct side *side, uint64_t n)
{
	const uint64_t start = now();
	DAT_RETURN status;

	while (DAT_GET_TYPE(status = post_send(side, n, SUPPRESS)) == DAT_INSUFFICIENT_RESOURCES) {
		require(now() - start < TEST_TIMEOUT);
		pause_for(10);
	}
	assert_ok(status);
}

static void send_suppressed(const struct side *client, const struct side *server, DAT_COUNT budget, DAT_COUNT depth)
{
	DATX_STX_HANDLE stx = create_stx(client, budget);
	const struct stx_link links[] = { connect_from_stx(client, server, stx, depth),
					  connect_from_stx(client, server, stx, depth) };
	const uint64_t total = provider_of(client)->uses_verbs ? 96 : 4800;

	for (uint64_t first = 0; first < total; first += DEFAULT_DEPTH) {
		for (uint64_t n = first; n < first + DEFAULT_DEPTH; n++) {
			post_receives(links[n % 2].server, n, n + 1);
			fill_pattern(slot(client, n), SLOT_SIZE, n);
			post_when_there_is_room(links[n % 2].client, n);
		}
		for (int i = 0; i < DEFAULT_DEPTH; i++)
			assert_int_equal(next_completion(server->recv_evd).status, DAT_DTO_SUCCESS);
		assert_true(slots_arrived(server, first, first + DEFAULT_DEPTH));
	}
	assert_eventually(outstanding(stx) == 0);
	assert_empty(client->request_evd);
}

PAIR_TEST(suppressed_sends_alone_run_for_ever_on_a_full_context)
{
	send_suppressed(client, server, 3, 3);
}

PAIR_TEST(suppressed_sends_alone_run_for_ever_on_full_endpoints)
{
	send_suppressed(client, server, 16, 2);
}

PAIR_TEST(a_quiet_endpoint_keeps_no_places)
{
	DATX_STX_HANDLE stx = create_stx(client, 4);
	const struct stx_link quiet = connect_from_stx(client, server, stx, 4),
			      other = connect_from_stx(client, server, stx, 4);

	post_writes(quiet.client, server, 0, 3, SUPPRESS);
	assert_ok(post_read(quiet.client, server, 3, SUPPRESS));
	for (uint64_t n = 4; n < 8; n++)
		assert_eventually(post_write(other.client, server, n, NO_FLAGS) == DAT_SUCCESS);
	assert_int_equal(outstanding(stx), 4);
	expect_completions(client->request_evd, 4, 8, DAT_DTO_SUCCESS);
	assert_empty(client->request_evd);
	assert_budget_is_whole(client, server, stx);
}

PAIR_TEST(suppressed_requests_around_an_undequeued_event_lose_no_place)
{
	DATX_STX_HANDLE stx = create_stx(client, 6);
	const struct side *sender = connect_from_stx(client, server, stx, 6).client;

	post_writes(sender, server, 0, 2, SUPPRESS);
	post_writes(sender, server, 2, 3, NO_FLAGS);
	post_writes(sender, server, 3, 6, SUPPRESS);
	assert_eventually(outstanding(stx) == 1);
	expect_success(client->request_evd, 2);
	assert_empty(client->request_evd);
	post_writes(sender, server, 6, 12, NO_FLAGS);
	expect_completions(client->request_evd, 6, 12, DAT_DTO_SUCCESS);
	assert_budget_is_whole(client, server, stx);
}

PAIR_TEST(a_suppressed_request_ends_no_wait_and_a_drain_hides_no_event_from_a_waiter)
{
	DATX_STX_HANDLE stx = create_stx(client, 2);
	const struct side *sender = connect_from_stx(client, server, stx, 2).client;
	struct waiter *waiter = start_evd_waiter(client->request_evd, 1);

	for (uint64_t n = 0; n < 8; n++)
		assert_eventually(post_write(sender, server, n, SUPPRESS) == DAT_SUCCESS);
	assert_eventually(outstanding(stx) == 0);
	assert_false(task_is_done(waiter->task));
	post_writes(sender, server, 8, 9, NO_FLAGS);
	assert_eventually(outstanding(stx) == 0);
	assert_ok(waiter_result(waiter));
	assert_int_equal(waiter->event.event_data.dto_completion_event_data.user_cookie.as_64, 8);
}

PAIR_TEST(a_suppressed_request_triggers_no_cno)
{
	DAT_CNO_HANDLE cno = create_cno(client);
	DATX_STX_HANDLE stx = create_stx(client, 2);
	const struct side *sender = connect_from_stx(client, server, stx, 2).client;
	DAT_EVD_HANDLE triggered;

	assert_ok(dat_evd_modify_cno(client->request_evd, cno));
	post_writes(sender, server, 0, 2, SUPPRESS);
	assert_error_type(dat_cno_wait(cno, QUIET_TIME, &triggered), DAT_QUEUE_EMPTY);
	assert_eventually(post_write(sender, server, 2, NO_FLAGS) == DAT_SUCCESS);
	assert_ok(dat_cno_wait(cno, TEST_TIMEOUT, &triggered));
	assert_ptr_equal(triggered, client->request_evd);
	expect_success(client->request_evd, 2);
}

PAIR_TEST(a_suppressed_request_that_fails_is_reported)
{
	DATX_STX_HANDLE stx = create_stx(client, 4);
	const struct stx_link link = connect_from_stx(client, server, stx, 4);
	struct doomed_write write = prepare_doomed_write(client, server);

	post_writes(link.client, server, 1, 2, SUPPRESS);
	assert_eventually(outstanding(stx) == 0);
	assert_ok(dat_ep_post_rdma_write(link.client->ep, 1, &write.local, cookie_of(0), &write.remote, SUPPRESS));
	expect_connection_event(link.client, BROKEN);
	expect_connection_end(link.server);
	assert_ptr_equal(expect_completion(client->request_evd, 0, write.status).ep_handle, link.client->ep);
	assert_empty(client->request_evd);
	assert_budget_is_whole(client, server, stx);
}
