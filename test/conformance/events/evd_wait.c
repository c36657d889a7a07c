/* Waiting on an event dispatcher: what ends a wait, and what does not. */
#include "test/support/suite.h"
#include "test/support/task.h"

#include <signal.h>

/* A provider may wait on each of these in another way. */
enum evd_kind {
	PLAIN,
	TRANSFERS,
	TRANSFERS_WITH_CNO,
	EVD_KINDS
};

static DAT_EVD_HANDLE evd_of_kind(const struct side *side, enum evd_kind kind)
{
	DAT_EVD_HANDLE evd = create_evd(side, 8, DAT_EVD_SOFTWARE_FLAG | (kind == PLAIN ? 0 : DAT_EVD_DTO_FLAG));

	if (kind == TRANSFERS_WITH_CNO)
		assert_ok(dat_evd_modify_cno(evd, create_cno(side)));
	return evd;
}

/* A test that is given a new EVD of each kind in turn. */
#define EVD_TEST(name)                                                                                                 \
	static void name##_on(DAT_EVD_HANDLE evd);                                                                     \
	SIDE_TEST(name)                                                                                                \
	{                                                                                                              \
		for (enum evd_kind kind = PLAIN; kind < EVD_KINDS; kind++)                                             \
			name##_on(evd_of_kind(side, kind));                                                            \
	}                                                                                                              \
	static void name##_on(DAT_EVD_HANDLE evd)

static DAT_RETURN try_wait(DAT_EVD_HANDLE evd, DAT_TIMEOUT timeout, DAT_COUNT threshold)
{
	DAT_EVENT event;
	DAT_COUNT more;

	return dat_evd_wait(evd, timeout, threshold, &event, &more);
}

static void assert_still_waiting(const struct waiter *waiter)
{
	pause_for(QUIET_TIME);
	assert_false(task_is_done(waiter->task));
}

static void assert_woken_by_an_event(struct waiter *waiter)
{
	assert_ok(post_software_event(waiter->handle, 9));
	assert_ok(waiter_result(waiter));
	assert_int_equal(software_event_number(&waiter->event), 9);
}

EVD_TEST(a_wait_times_out_no_sooner_than_asked)
{
	const DAT_TIMEOUT timeouts[] = { 0, 900, 20900 };

	for (size_t i = 0; i < COUNT_OF(timeouts); i++) {
		const uint64_t start = now();

		assert_error_type(try_wait(evd, timeouts[i], 1), DAT_TIMEOUT_EXPIRED);
		assert_in_range(now() - start, timeouts[i], TEST_TIMEOUT);
	}
}

EVD_TEST(a_wait_takes_one_event_at_the_threshold_and_counts_the_rest)
{
	DAT_EVENT event;
	DAT_COUNT more = -1;

	prefill(event);
	assert_ok(post_software_event(evd, 1));
	assert_ok(post_software_event(evd, 2));
	assert_error_type(dat_evd_wait(evd, MILLISECOND, 3, &event, &more), DAT_TIMEOUT_EXPIRED);
	assert_int_equal(more, 2);
	assert_untouched(event);

	assert_ok(post_software_event(evd, 3));
	for (DAT_COUNT queued = 3; queued > 0; queued--) {
		assert_ok(dat_evd_wait(evd, 0, queued, &event, &more));
		assert_int_equal(software_event_number(&event), 4 - queued);
		assert_int_equal(more, queued - 1);
	}
}

EVD_TEST(a_wait_refuses_bad_arguments_and_takes_nothing)
{
	DAT_EVENT event;
	DAT_COUNT more;

	assert_ok(post_software_event(evd, 1));
	assert_bad_argument(try_wait(evd, 0, 0), 3);
	assert_bad_argument(try_wait(evd, 0, -1), 3);
	assert_bad_argument(try_wait(evd, 0, query_evd(evd).evd_qlen + 1), 3);
	assert_bad_argument(dat_evd_wait(evd, 0, 1, NULL, &more), 4);
	assert_bad_argument(dat_evd_wait(evd, 0, 1, &event, NULL), 5);
	expect_software_event(evd, 1);
}

EVD_TEST(a_software_event_wakes_the_only_waiter_allowed)
{
	struct waiter *waiter = start_evd_waiter(evd, 1);
	DAT_EVENT event;

	assert_error_type(try_wait(evd, 0, 1), DAT_INVALID_STATE);
	assert_error_type(dat_evd_dequeue(evd, &event), DAT_INVALID_STATE);
	assert_woken_by_an_event(waiter);
	assert_empty(evd);
}

EVD_TEST(a_disabled_evd_still_wakes_its_waiter)
{
	assert_ok(dat_evd_disable(evd));
	assert_woken_by_an_event(start_evd_waiter(evd, 1));
}

EVD_TEST(unwaitable_ends_waits_but_not_dequeues_until_cleared)
{
	struct waiter *waiter = start_evd_waiter(evd, 1);
	DAT_EVENT event;

	assert_ok(dat_evd_set_unwaitable(evd));
	assert_error_type(waiter_result(waiter), DAT_INVALID_STATE);
	assert_ok(post_software_event(evd, 1));
	assert_bad_state(try_wait(evd, 0, 1), EVD_UNWAITABLE);
	assert_ok(dat_evd_dequeue(evd, &event));
	assert_ok(dat_evd_clear_unwaitable(evd));
	assert_woken_by_an_event(start_evd_waiter(evd, 1));
}

EVD_TEST(freeing_an_evd_wakes_its_waiter_with_abort)
{
	struct waiter *waiter = start_evd_waiter(evd, 1);

	assert_ok(dat_evd_free(evd));
	assert_error_type(waiter_result(waiter), DAT_ABORT);
	assert_untouched(waiter->event);
}

CONNECTED_TEST(completions_wake_a_waiter_only_at_its_threshold)
{
	struct waiter *waiter = start_evd_waiter(server->recv_evd, 3);

	post_receives(server, 0, 3);
	post_sends(client, 0, 2);
	assert_eventually(slots_arrived(server, 0, 2));
	assert_still_waiting(waiter);
	post_sends(client, 2, 3);
	assert_ok(waiter_result(waiter));
	assert_int_equal(waiter->event.event_data.dto_completion_event_data.user_cookie.as_64, 0);
	assert_int_equal(waiter->more, 2);
	expect_completions(server->recv_evd, 1, 3, DAT_DTO_SUCCESS);
}

SIDE_TEST(a_request_wakes_a_waiter_on_an_evd_that_also_has_transfers)
{
	side->cr_evd = create_evd(side, 8, DAT_EVD_CR_FLAG | DAT_EVD_DTO_FLAG);
	start_listening(side);

	struct waiter *waiter = start_evd_waiter(side->cr_evd, 1);

	assert_ok(try_connect(open_side(), side));
	assert_ok(waiter_result(waiter));
	assert_int_equal(waiter->event.event_number, DAT_CONNECTION_REQUEST_EVENT);
}

CONNECTED_TEST(a_flush_wakes_a_waiter)
{
	struct waiter *waiter = start_evd_waiter(server->recv_evd, 1);

	post_receives(server, 0, 1);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	assert_ok(waiter_result(waiter));
	assert_int_equal(waiter->event.event_data.dto_completion_event_data.status, DAT_DTO_ERR_FLUSHED);
}

static DAT_RETURN wait_briefly_for_many(void *evd)
{
	return try_wait(evd, 200 * MILLISECOND, 1000);
}

/* Were the time-out to start again at each event, the wait would last until the threshold, 20 s later. */
SIDE_TEST(events_below_the_threshold_do_not_restart_the_time_out)
{
	DAT_EVD_HANDLE evd = create_evd(side, 1000, DAT_EVD_SOFTWARE_FLAG | DAT_EVD_DTO_FLAG);
	struct task *task = start_task(wait_briefly_for_many, evd);

	while (!task_is_done(task)) {
		assert_ok(post_software_event(evd, 1));
		pause_for(20 * (uint64_t)MILLISECOND);
	}
	assert_error_type(finish_task(task), DAT_TIMEOUT_EXPIRED);
}

static void ignore_signal(int signal_number)
{
	(void)signal_number;
}

/* A signal that comes just before the thread sleeps again is not noticed, so callers repeat this. */
static bool ends_after_signal(const struct waiter *waiter)
{
	signal_task(waiter->task, SIGUSR1);
	pause_for(QUIET_TIME);
	return task_is_done(waiter->task);
}

SIDE_TEST(a_signal_ends_only_a_wait_for_transfers_without_a_cno)
{
	require(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore_signal }, NULL) == 0);
	for (enum evd_kind kind = PLAIN; kind < EVD_KINDS; kind++) {
		struct waiter *waiter = start_evd_waiter(evd_of_kind(side, kind), 1);

		if (kind == TRANSFERS) {
			assert_eventually(ends_after_signal(waiter));
			assert_error_type(waiter_result(waiter), DAT_INTERRUPTED_CALL);
		} else {
			assert_false(ends_after_signal(waiter));
			assert_woken_by_an_event(waiter);
		}
	}
}
