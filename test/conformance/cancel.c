/* Programs stop their event threads with pthread_cancel, and then close the adapter. */
#include <pthread.h>

#include "test/support/suite.h"

static void *wait_on_evd(void *evd)
{
	DAT_EVENT event;
	DAT_COUNT more;

	dat_evd_wait(evd, PATIENCE, 1, &event, &more);
	return NULL;
}

static void *wait_on_cno(void *cno)
{
	DAT_EVD_HANDLE triggered;

	dat_cno_wait(cno, PATIENCE, &triggered);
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
