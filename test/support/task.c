#include "test/support/task.h"

#include "test/support/cleanup.h"
#include "test/support/clock.h"
#include "test/support/process.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
	WAITER_TIMEOUT = TEST_TIMEOUT + 5 * SECOND
};

struct task {
	pthread_t thread;
	task_body *body;
	void *argument;
	DAT_RETURN result;
	_Atomic pid_t id;
	atomic_bool done;
};

static atomic_bool test_has_ended;

static void *run_task(void *argument)
{
	struct task *task = argument;

	task->id = thread_id();
	task->result = task->body(task->argument);
	task->done = true;
	return NULL;
}

static bool abandon_task(void *argument)
{
	const struct task *task = argument;

	test_has_ended = true;
	return pthread_join(task->thread, NULL) == 0;
}

struct task *start_task(task_body *body, void *argument)
{
	struct task *task = scratch(sizeof(*task));

	task->body = body;
	task->argument = argument;
	test_has_ended = false;
	require(pthread_create(&task->thread, NULL, run_task, task) == 0);
	defer(STOP_ACTIVITY, abandon_task, task);
	return task;
}

DAT_RETURN finish_task(struct task *task)
{
	assert_eventually(task->done);
	cancel_deferred(abandon_task, task);
	require(pthread_join(task->thread, NULL) == 0);
	return task->result;
}

bool task_is_done(const struct task *task)
{
	return task->done;
}

void signal_task(const struct task *task, int signal_number)
{
	pthread_kill(task->thread, signal_number);
}

bool keep_trying(void)
{
	sched_yield();
	return !test_has_ended;
}

static bool is_asleep(const struct task *task)
{
	char path[64];
	char state = 0;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", (int)task->id);

	FILE *file = fopen(path, "re");

	if (!file)
		return false;

	const bool asleep = fscanf(file, "%*s (%*[^)]) %c", &state) == 1 && state == 'S';

	fclose(file);
	return asleep;
}

/* Several looks, since a thread also sleeps briefly for a lock. */
static bool stays_asleep(const struct task *task)
{
	for (int look = 0; look < 5; look++) {
		pause_for(2 * (uint64_t)MILLISECOND);
		if (!is_asleep(task))
			return false;
	}
	return true;
}

static DAT_RETURN wait_on_evd(void *argument)
{
	struct waiter *waiter = argument;

	return dat_evd_wait(waiter->handle, WAITER_TIMEOUT, waiter->threshold, &waiter->event, &waiter->more);
}

static DAT_RETURN wait_on_cno(void *argument)
{
	struct waiter *waiter = argument;

	return dat_cno_wait(waiter->handle, WAITER_TIMEOUT, &waiter->triggered);
}

static struct waiter *start_waiter(task_body *wait, DAT_HANDLE handle, DAT_COUNT threshold)
{
	struct waiter *waiter = scratch(sizeof(*waiter));

	prefill(*waiter);
	waiter->handle = handle;
	waiter->threshold = threshold;
	waiter->task = start_task(wait, waiter);
	assert_eventually(waiter->task->done || stays_asleep(waiter->task));
	if (waiter->task->done)
		fail_at(HERE, "the wait returned %#x with no cause", waiter->task->result);
	return waiter;
}

struct waiter *start_evd_waiter(DAT_EVD_HANDLE evd, DAT_COUNT threshold)
{
	struct waiter *waiter = start_waiter(wait_on_evd, evd, threshold);
	DAT_EVENT event;

	/* An EVD can confirm that it has a waiter. */
	assert_eventually(DAT_GET_TYPE(dat_evd_dequeue(evd, &event)) == DAT_INVALID_STATE);
	return waiter;
}

struct waiter *start_cno_waiter(DAT_CNO_HANDLE cno)
{
	return start_waiter(wait_on_cno, cno, 0);
}

DAT_RETURN waiter_result(struct waiter *waiter)
{
	return finish_task(waiter->task);
}
