/* Notification objects: waiting on many EVDs, by a call or through a descriptor. */
#include "test/support/process.h"
#include "test/support/suite.h"
#include "test/support/task.h"

static DAT_EVD_HANDLE evd_under(const struct side *side, DAT_CNO_HANDLE cno)
{
	DAT_EVD_HANDLE evd;

	assert_ok(dat_evd_create(side->ia, 8, cno, DAT_EVD_SOFTWARE_FLAG, &evd));
	return evd;
}

static DAT_EVD_HANDLE next_trigger(DAT_CNO_HANDLE cno)
{
	const uint64_t start = now();
	DAT_EVD_HANDLE evd;

	assert_ok(dat_cno_wait(cno, TEST_TIMEOUT, &evd));
	assert_true(now() - start < TEST_TIMEOUT);
	return evd;
}

#define assert_not_triggered(cno) assert_not_triggered_at(HERE, cno)
static void assert_not_triggered_at(struct place place, DAT_CNO_HANDLE cno)
{
	DAT_EVD_HANDLE evd;

	check_status(place, "dat_cno_wait", dat_cno_wait(cno, QUIET_TIME, &evd), DAT_QUEUE_EMPTY, DAT_TYPE_MASK);
}

SIDE_TEST(an_idle_cno_gives_queue_empty_and_no_evd)
{
	DAT_CNO_HANDLE cno = create_cno(side);
	DAT_EVD_HANDLE waited = evd_under(side, cno), polled = waited;
	const uint64_t start = now();

	assert_error_type(dat_cno_wait(cno, 20900, &waited), DAT_QUEUE_EMPTY);
	assert_in_range(now() - start, 20900, TEST_TIMEOUT);
	assert_null(waited);
	assert_error_type(dat_cno_trigger(cno, &polled), DAT_QUEUE_EMPTY);
	assert_null(polled);
}

SIDE_TEST(cno_calls_refuse_null_outputs)
{
	DAT_CNO_HANDLE cno = create_cno(side), made;
	DAT_EVD_HANDLE evd = evd_under(side, cno);
	DAT_FD descriptor;

	prefill(made);
	prefill(descriptor);
	assert_ok(post_software_event(evd, 1));
	assert_bad_argument(dat_cno_create(side->ia, DAT_OS_WAIT_PROXY_AGENT_NULL, NULL), 3);
	assert_bad_argument(dat_cno_fd_create(side->ia, NULL, &made), 2);
	assert_bad_argument(dat_cno_fd_create(side->ia, &descriptor, NULL), 3);
	assert_bad_argument(dat_cno_wait(cno, 0, NULL), 3);
	assert_bad_argument(dat_cno_trigger(cno, NULL), 2);
	assert_untouched(made);
	assert_untouched(descriptor);
	assert_ptr_equal(next_trigger(cno), evd);
}

SIDE_TEST(a_cno_reports_its_adapter_and_its_descriptor)
{
	DAT_CNO_HANDLE cno;
	DAT_CNO_PARAM param;
	DAT_FD descriptor;

	prefill(param);
	assert_ok(dat_cno_query(create_cno(side), DAT_CNO_FIELD_ALL, &param));
	assert_ptr_equal(param.ia_handle, side->ia);
	assert_int_equal(param.proxy_type, DAT_PROXY_TYPE_NONE);
	assert_null(param.proxy.none);

	assert_ok(dat_cno_fd_create(side->ia, &descriptor, &cno));
	assert_ok(dat_cno_query(cno, DAT_CNO_FIELD_ALL, &param));
	assert_int_equal(param.proxy_type, DAT_PROXY_TYPE_FD);
	assert_int_equal(param.proxy.fd, descriptor);
}

SIDE_TEST(a_cno_is_in_use_while_an_evd_has_it)
{
	DAT_CNO_HANDLE cno = create_cno(side);
	DAT_EVD_HANDLE freed = evd_under(side, cno), detached = evd_under(side, cno);

	assert_ok(dat_evd_free(freed));
	assert_bad_state(dat_cno_free(cno), CNO_IN_USE);
	assert_ok(dat_evd_modify_cno(detached, DAT_HANDLE_NULL));
	assert_null(query_evd(detached).cno_handle);
	assert_ok(dat_cno_free(cno));
}

SIDE_TEST(every_evd_that_got_an_event_is_reported_once)
{
	DAT_CNO_HANDLE cno = create_cno(side);
	DAT_EVD_HANDLE evds[5];
	bool reported[COUNT_OF(evds)] = { false };

	for (size_t i = 0; i < COUNT_OF(evds); i++) {
		evds[i] = evd_under(side, cno);
		assert_ok(post_software_event(evds[i], i));
	}
	for (size_t round = 0; round < COUNT_OF(evds); round++) {
		DAT_EVD_HANDLE evd = next_trigger(cno);

		for (size_t i = 0; i < COUNT_OF(evds); i++)
			reported[i] = reported[i] || evds[i] == evd;
	}
	assert_true(bytes_are(reported, sizeof(reported), true));
	assert_not_triggered(cno);
}

SIDE_TEST(a_dequeue_that_leaves_events_behind_triggers_again)
{
	DAT_CNO_HANDLE cno = create_cno(side);
	DAT_EVD_HANDLE evd = evd_under(side, cno);
	DAT_EVENT event;

	for (uintptr_t n = 0; n < 3; n++)
		assert_ok(post_software_event(evd, n));
	for (uintptr_t n = 0; n < 3; n++) {
		assert_ptr_equal(next_trigger(cno), evd);
		assert_ok(dat_evd_dequeue(evd, &event));
	}
	assert_not_triggered(cno);
}

SIDE_TEST(an_evd_that_was_drained_or_freed_is_not_reported)
{
	DAT_CNO_HANDLE cno = create_cno(side);
	DAT_EVD_HANDLE drained = evd_under(side, cno), freed = evd_under(side, cno);

	assert_ok(post_software_event(drained, 1));
	assert_ok(post_software_event(freed, 1));
	expect_software_event(drained, 1);
	assert_ok(dat_evd_free(freed));
	assert_not_triggered(cno);
}

SIDE_TEST(trigger_reports_without_waiting)
{
	DAT_CNO_HANDLE cno = create_cno(side);
	DAT_EVD_HANDLE evd = evd_under(side, cno), reported;

	assert_ok(post_software_event(evd, 1));
	assert_ok(dat_cno_trigger(cno, &reported));
	assert_ptr_equal(reported, evd);
	assert_error_type(dat_cno_trigger(cno, &reported), DAT_QUEUE_EMPTY);
	expect_software_event(evd, 1);
}

SIDE_TEST(a_disabled_evd_triggers_nothing_until_enabled)
{
	DAT_CNO_HANDLE cno = create_cno(side);
	DAT_EVD_HANDLE evd = evd_under(side, cno);

	assert_ok(dat_evd_disable(evd));
	assert_ok(post_software_event(evd, 1));
	assert_not_triggered(cno);
	expect_software_event(evd, 1);
	assert_ok(dat_evd_enable(evd));
	assert_ok(post_software_event(evd, 2));
	assert_ptr_equal(next_trigger(cno), evd);
}

SIDE_TEST(an_evds_own_waiter_comes_before_its_cno)
{
	DAT_CNO_HANDLE cno = create_cno(side);
	struct waiter *waiter = start_evd_waiter(evd_under(side, cno), 2);

	assert_ok(post_software_event(waiter->handle, 1));
	assert_not_triggered(cno);
	assert_ok(post_software_event(waiter->handle, 2));
	assert_ok(waiter_result(waiter));
}

SIDE_TEST(an_evd_that_is_moved_triggers_only_its_new_cno)
{
	DAT_CNO_HANDLE old = create_cno(side), new = create_cno(side);
	DAT_EVD_HANDLE evd = evd_under(side, old);

	evd_under(side, old);
	assert_ok(dat_evd_modify_cno(evd, new));
	assert_ok(post_software_event(evd, 1));
	assert_ptr_equal(next_trigger(new), evd);
	assert_not_triggered(old);
}

CONNECTED_TEST(a_cno_attached_to_a_live_evd_wakes_for_each_completion)
{
	DAT_CNO_HANDLE cno = create_cno(server);

	assert_connection_works(client, server);
	assert_ok(dat_evd_modify_cno(server->recv_evd, cno));
	post_receives(server, 0, 3);
	for (uint64_t n = 0; n < 3; n++) {
		struct waiter *waiter = start_cno_waiter(cno);
		DAT_EVENT event;

		post_sends(client, n, n + 1);
		assert_ok(waiter_result(waiter));
		assert_ptr_equal(waiter->triggered, server->recv_evd);
		/* One dequeue for each wake-up: the program never sees the EVD empty. */
		assert_ok(dat_evd_dequeue(server->recv_evd, &event));
		assert_int_equal(event.event_data.dto_completion_event_data.user_cookie.as_64, n);
	}
}

CONNECTED_TEST(completions_left_behind_trigger_again)
{
	DAT_CNO_HANDLE cno = create_cno(server);
	DAT_EVENT event;

	assert_ok(dat_evd_modify_cno(server->recv_evd, cno));
	post_receives(server, 0, DEFAULT_DEPTH);
	post_sends(client, 0, DEFAULT_DEPTH);
	assert_eventually(slots_arrived(server, 0, DEFAULT_DEPTH));
	for (uint64_t n = 0; n < DEFAULT_DEPTH; n++) {
		assert_ptr_equal(next_trigger(cno), server->recv_evd);
		assert_ok(dat_evd_dequeue(server->recv_evd, &event));
	}
	assert_not_triggered(cno);
}

SIDE_TEST(freeing_a_cno_wakes_its_waiter_with_abort)
{
	struct waiter *waiter = start_cno_waiter(create_cno(side));

	assert_ok(dat_cno_free(waiter->handle));
	assert_error_type(waiter_result(waiter), DAT_ABORT);
}

SIDE_TEST(freeing_the_last_evd_wakes_the_waiter_with_no_evd)
{
	DAT_CNO_HANDLE cno = create_cno(side);
	DAT_EVD_HANDLE evd = evd_under(side, cno);
	struct waiter *waiter = start_cno_waiter(cno);

	assert_ok(dat_evd_free(evd));
	assert_ok(waiter_result(waiter));
	assert_null(waiter->triggered);
}

PAIR_TEST(the_descriptor_is_readable_from_an_event_until_its_evd_is_drained)
{
	DAT_CNO_HANDLE cno;
	DAT_FD descriptor;

	assert_ok(dat_cno_fd_create(server->ia, &descriptor, &cno));
	assert_ok(dat_evd_modify_cno(server->cr_evd, cno));
	assert_ok(dat_evd_modify_cno(server->recv_evd, cno));
	assert_false(is_readable(descriptor));

	assert_ok(try_connect(client, server));
	assert_eventually(is_readable(descriptor));
	establish(client, server, expect_request(server));
	assert_empty(server->cr_evd);
	assert_false(is_readable(descriptor));

	post_receives(server, 0, 3);
	for (uint64_t n = 0; n < 3; n++) {
		DAT_EVENT event;

		post_sends(client, n, n + 1);
		assert_eventually(is_readable(descriptor));
		assert_ok(dat_evd_dequeue(server->recv_evd, &event));
		assert_empty(server->recv_evd);
		assert_false(is_readable(descriptor));
	}
}

SIDE_TEST(the_descriptor_goes_with_its_cno)
{
	const size_t before = count_descriptors();
	DAT_CNO_HANDLE cno;
	DAT_FD descriptor;

	assert_ok(dat_cno_fd_create(side->ia, &descriptor, &cno));
	assert_true(count_descriptors() > before);
	assert_ok(dat_cno_free(cno));
	assert_int_equal(count_descriptors(), before);
}

CONNECTED_TEST(waits_of_no_length_drain_an_evd_for_the_descriptor_as_dequeues_do)
{
	DAT_CNO_HANDLE cno;
	DAT_FD descriptor;
	DAT_EVENT event;
	DAT_COUNT more;

	assert_ok(dat_cno_fd_create(server->ia, &descriptor, &cno));
	assert_ok(dat_evd_modify_cno(server->recv_evd, cno));
	post_receives(server, 0, 3);
	for (uint64_t n = 0; n < 3; n++) {
		post_sends(client, n, n + 1);
		assert_eventually(is_readable(descriptor));
		assert_ok(dat_evd_wait(server->recv_evd, 0, 1, &event, &more));
		assert_error_type(dat_evd_wait(server->recv_evd, 0, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
		assert_false(is_readable(descriptor));
	}
}

CONNECTED_TEST(a_completion_triggers_its_cno_once)
{
	DAT_CNO_HANDLE cno = create_cno(server);
	DAT_EVD_HANDLE evd;

	assert_ok(dat_evd_modify_cno(server->recv_evd, cno));
	for (uint64_t n = 0; n < 40; n++) {
		post_receives(server, n, n + 1);
		post_sends(client, n, n + 1);
		expect_success(client->request_evd, n);
		assert_ptr_equal(next_trigger(cno), server->recv_evd);
		assert_error_type(dat_cno_wait(cno, 0, &evd), DAT_QUEUE_EMPTY);
		assert_ok(dat_evd_dequeue(server->recv_evd, &(DAT_EVENT){ 0 }));
	}
}
