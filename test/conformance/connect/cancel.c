/* Programs stop their event threads with pthread_cancel, and then close the adapter. */
#include <pthread.h>

#include "test/support/suite.h"

static void *wait_on_evd(void *evd)
{
	DAT_EVENT event;
	DAT_COUNT more;

	dat_evd_wait(evd, TEST_TIMEOUT, 1, &event, &more);
	return NULL;
}

static void *wait_on_cno(void *cno)
{
	DAT_EVD_HANDLE triggered;

	dat_cno_wait(cno, TEST_TIMEOUT, &triggered);
	return NULL;
}

/* Whenever the request arrives, it takes effect in the wait: the thread has no other cancellation point. */
static void cancel_waiter(void *(*wait)(void *), DAT_HANDLE handle)
{
	pthread_t thread;
	void *result;

	require(pthread_create(&thread, NULL, wait, handle) == 0);
	require(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
	assert_ptr_equal(result, PTHREAD_CANCELED);
}

SIDE_TEST(a_cancelled_waiter_leaves_its_evd_usable)
{
	DAT_EVD_HANDLE evd = create_evd(side, EVD_LENGTH, DAT_EVD_DTO_FLAG | DAT_EVD_SOFTWARE_FLAG);

	cancel_waiter(wait_on_evd, evd);
	assert_ok(post_software_event(evd, 1));
	expect_software_event(evd, 1);
	assert_ok(dat_evd_free(evd));
}

SIDE_TEST(a_cancelled_waiter_leaves_its_cno_free)
{
	DAT_CNO_HANDLE cno = create_cno(side);

	cancel_waiter(wait_on_cno, cno);
	assert_ok(dat_cno_free(cno));
}

static void *make_calls_while_cancelled(void *argument)
{
	struct side *side = argument;
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	pthread_cancel(pthread_self());
	dat_psp_create_any(side->ia, &side->qualifier, side->cr_evd, DAT_PSP_CONSUMER_FLAG, &side->psp);
	if (dat_ia_open(provider_name, EVD_LENGTH, &async_evd, &ia) == DAT_SUCCESS)
		dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG);
	return side;
}

SIDE_TEST(control_calls_are_no_cancellation_points)
{
	pthread_t thread;
	void *result;

	require(pthread_create(&thread, NULL, make_calls_while_cancelled, side) == 0);
	require(pthread_join(thread, &result) == 0);
	assert_ptr_equal(result, side);
	assert_ok(dat_psp_free(side->psp));
}
