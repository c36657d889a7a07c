/* A test's other threads. They assert nothing, but return a status; their data comes from scratch. */
#pragma once

#include "test/support/check.h"

/* For a task whose own check failed. No DAT call returns it. */
#define TASK_FAILED ((DAT_RETURN)UINT32_MAX)

struct task;
typedef DAT_RETURN task_body(void *argument);

struct task *start_task(task_body *body, void *argument);
/* Waits for the task to end. */
DAT_RETURN finish_task(struct task *task);
bool task_is_done(const struct task *task);
void signal_task(const struct task *task, int signal_number);
/* For a task's retry loops: yields, and says false once the test has ended without it. */
bool keep_trying(void);

/* A task that sleeps in a wait. Its outputs are prefilled. */
struct waiter {
	struct task *task;
	DAT_HANDLE handle;
	DAT_COUNT threshold;
	DAT_EVENT event;
	DAT_COUNT more;
	DAT_EVD_HANDLE triggered;
};

/* Both return once the thread sleeps. An EVD must be empty. */
struct waiter *start_evd_waiter(DAT_EVD_HANDLE evd, DAT_COUNT threshold);
struct waiter *start_cno_waiter(DAT_CNO_HANDLE cno);
/* What the wait returned. The test fails unless something woke it well before its time-out. */
DAT_RETURN waiter_result(struct waiter *waiter);
