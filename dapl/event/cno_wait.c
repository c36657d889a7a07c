/* Passing a CNO's trigger on to a waiter or a proxy agent. */
#include <sched.h>
#include <sys/param.h>

#include "dapl/event/cno.h"
#include "dapl/event/evd.h"
#include "dapl/object/ia.h"
#include "dapl/util/clock.h"
#include "dapl/util/sleep.h"
#include "dapl/util/status.h"

enum {
	POLLS_PER_SEARCH = 256,
	/* This often a wait begins with a search of all EVDs, so that a busy one starves no other. */
	WAITS_PER_SEARCH = 64,
};

/* A readable descriptor is only a hint: the events may have been dequeued since. */
static bool has_triggered(const struct cno *cno, struct handle *evd_handle, bool keep_trigger)
{
	struct evd *evd = evd_lock_handle(evd_handle);
	bool triggered = false;

	if (!evd)
		return false;
	if (evd->cno == cno && evd->triggers_cno) {
		/* Events that a spin has reported leave the CQ's descriptor readable, but not the signal. */
		const uint32_t reported = evd->signal.is_set ? 0 : evd->events.count;

		evd_settle(evd);
		triggered = evd->events.count > reported && evd->waiter == WAITER_NONE;
		if (triggered && keep_trigger)
			evd_signal_listed(evd);
	}
	evd_unlock(evd);
	return triggered;
}

static DAT_EVD_HANDLE find_triggered(const struct cno *cno, bool keep_trigger)
{
	struct epoll_event ready;

	while (epoll_wait(cno->epoll.fd, &ready, 1, 0) == 1)
		if (has_triggered(cno, ready.data.ptr, keep_trigger))
			return ready.data.ptr;
	return DAT_HANDLE_NULL;
}

bool cno_put_off_signal(struct cno *cno, struct handle *evd_handle)
{
	lock_acquire(&cno->object.handle->lock);

	const bool is_unwatched = !cno->descriptor_given && !cno->waiters && !cno->agent.proxy_agent_func &&
				  (!cno->owed_evd || cno->owed_evd == evd_handle);

	if (is_unwatched)
		cno->owed_evd = evd_handle;
	lock_release(&cno->object.handle->lock);
	return is_unwatched;
}

/* Call under the CNO's lock, which this releases, once a waiter or an agent has been noted. */
static void unlock_and_signal(struct cno *cno)
{
	struct handle *evd_handle = cno->owed_evd;

	cno->owed_evd = NULL;
	lock_release(&cno->object.handle->lock);

	struct evd *evd = evd_handle ? evd_lock_handle(evd_handle) : NULL;

	if (!evd)
		return;
	if (evd->cno == cno && evd->events.count)
		evd_signal_listed(evd);
	evd_unlock(evd);
}

bool cno_set_agent(struct cno *cno, DAT_OS_WAIT_PROXY_AGENT agent)
{
	struct event_loop *loop = &cno->object.ia->loop;

	if (!agent.proxy_agent_func)
		event_loop_unwatch(loop, &cno->epoll);
	else if (!cno->agent.proxy_agent_func && !event_loop_watch(loop, &cno->epoll, EPOLLIN))
		return false;
	lock_acquire(&cno->object.handle->lock);
	cno->agent = agent;
	unlock_and_signal(cno);
	return true;
}

/* Called by whoever sees a trigger first, a waiter or the progress thread. Under the CNO's lock. */
static void schedule_agent(struct cno *cno, DAT_EVD_HANDLE evd_handle)
{
	if (!evd_handle || !cno->agent.proxy_agent_func)
		return;
	cno->agent_argument = evd_handle;
	event_loop_defer(&cno->object.ia->loop, &cno->agent_call);
}

void cno_on_trigger(struct watch *epoll)
{
	struct cno *cno = container_of(epoll, struct cno, epoll);
	DAT_EVD_HANDLE evd_handle = find_triggered(cno, true);

	lock_acquire(&cno->object.handle->lock);
	schedule_agent(cno, evd_handle);
	lock_release(&cno->object.handle->lock);
}

void cno_call_agent(struct task *agent_call)
{
	struct cno *cno = container_of(agent_call, struct cno, agent_call);
	struct ia *ia = cno->object.ia;
	const DAT_OS_WAIT_PROXY_AGENT agent = cno->agent;

	if (!agent.proxy_agent_func)
		return;
	/* Once the agent is removed, no other thread writes its argument. */
	cno_set_agent(cno, DAT_OS_WAIT_PROXY_AGENT_NULL);
	DAT_EVD_HANDLE evd_handle = cno->agent_argument;

	/* The agent may make any call, and even free the CNO or close the adapter. */
	pthread_mutex_unlock(&ia->mutex);
	agent.proxy_agent_func(agent.instance_data, evd_handle);
	pthread_mutex_lock(&ia->mutex);
	stats_follow_log(&ia->stats); /* each control call of the agent's has ended that */
}

/* Ends a wait. `found` is the EVD that triggered, or null. */
static DAT_RETURN leave(struct cno *cno, DAT_EVD_HANDLE found)
{
	struct handle *handle = cno->object.handle;
	DAT_RETURN ret = DAT_SUCCESS;

	lock_acquire(&handle->lock);
	schedule_agent(cno, found);
	if (found)
		cno->last_evd = found;
	if (handle->type != OBJECT_CNO)
		ret = failure(DAT_ABORT, DAT_NO_SUBTYPE);
	else if (!found && !cno->abort_signal.is_set)
		ret = failure(DAT_QUEUE_EMPTY, DAT_NO_SUBTYPE);
	if (--cno->waiters == 0)
		fd_signal_set(&cno->abort_signal, false);
	lock_release(&handle->lock);
	return ret;
}

static void abandon_wait(void *cno)
{
	leave(cno, DAT_HANDLE_NULL);
}

/* epoll_wait is a cancellation point too, and a thread that was cancelled there would still count as a waiter. */
static DAT_EVD_HANDLE search(const struct cno *cno)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	DAT_EVD_HANDLE found = find_triggered(cno, false);
	pthread_setcancelstate(cancel_state, NULL);
	return found;
}

enum poll_result {
	POLL_FOUND,
	POLL_EMPTY,
	POLL_IMPOSSIBLE,
};

/* Takes a trigger straight from an empty EVD's CQ, with no system call. */
static enum poll_result poll_evd(const struct cno *cno, struct handle *evd_handle)
{
	struct evd *evd = evd_lock_handle(evd_handle);
	enum poll_result result = POLL_IMPOSSIBLE;
	bool yields = false;

	if (!evd)
		return result;
	if (evd->cno == cno && evd->triggers_cno && evd->cq && !evd->solicited_only && evd->waiter == WAITER_NONE &&
	    !evd->events.count) {
		evd->triggers_cno = false; /* or the poll would set the signal, for a trigger that we take now */
		evd_poll(evd);
		evd->triggers_cno = true;
		result = evd->events.count ? POLL_FOUND : POLL_EMPTY;
		yields = result == POLL_EMPTY && transport_cq_is_idle(evd->cq);
	}
	evd_unlock(evd);
	if (yields)
		sched_yield();
	return result;
}

/* The EVD that triggered last is the likeliest to trigger next. */
static DAT_EVD_HANDLE spin(struct cno *cno, uint64_t deadline)
{
	struct lock *lock = &cno->object.handle->lock;

	lock_acquire(lock);
	struct handle *likeliest = cno->last_evd && spin_is_due(&cno->spins) ? cno->last_evd : NULL;
	const bool searches_first = ++cno->waits % WAITS_PER_SEARCH == 0;
	lock_release(lock);

	if (!likeliest)
		return DAT_HANDLE_NULL;

	DAT_EVD_HANDLE found = searches_first ? search(cno) : DAT_HANDLE_NULL;
	enum poll_result result = POLL_EMPTY;

	for (const uint64_t end = MIN(deadline, clock_now() + SPIN_TIME);
	     !found && result == POLL_EMPTY && clock_now() < end;) {
		for (uint32_t polls = 0; polls < POLLS_PER_SEARCH && result == POLL_EMPTY; polls++)
			result = poll_evd(cno, likeliest);
		found = result == POLL_FOUND ? likeliest : search(cno);
	}
	lock_acquire(lock);
	spin_note_result(&cno->spins, found);
	lock_release(lock);
	return found;
}

static DAT_EVD_HANDLE sleep_on(struct cno *cno, uint64_t deadline)
{
	struct pollfd fds[2] = {
		{ .fd = cno->epoll.fd, .events = POLLIN },
		{ .fd = cno->abort_signal.fd, .events = POLLIN },
	};

	for (;;) {
		DAT_EVD_HANDLE found = search(cno);

		if (found || fds[1].revents || clock_now() >= deadline)
			return found;
		transport_expect_no_polls(cno->object.ia->device);
		sleep_until(deadline, fds, abandon_wait, cno);
	}
}

static DAT_RETURN wait_for_trigger(struct handle *handle, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd_handle,
				   unsigned int output_position)
{
	lock_acquire(&handle->lock);
	struct cno *cno = handle->type == OBJECT_CNO ? cno_of(handle) : NULL;
	if (!cno || !evd_handle) {
		lock_release(&handle->lock);
		return cno ? bad_argument(output_position) : bad_handle(DAT_INVALID_HANDLE_CNO);
	}
	cno->waiters++;
	unlock_and_signal(cno);

	const uint64_t deadline = deadline_after(timeout);
	DAT_EVD_HANDLE found = timeout ? spin(cno, deadline) : DAT_HANDLE_NULL;

	if (!found)
		found = sleep_on(cno, deadline);

	const DAT_RETURN ret = leave(cno, found);

	*evd_handle = ret == DAT_SUCCESS ? found : DAT_HANDLE_NULL;
	return ret;
}

DAT_RETURN cno_wait(DAT_CNO_HANDLE cno_handle, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd_handle)
{
	return wait_for_trigger(cno_handle, timeout, evd_handle, 3);
}

DAT_RETURN cno_trigger(DAT_CNO_HANDLE cno_handle, DAT_EVD_HANDLE *evd_handle)
{
	return wait_for_trigger(cno_handle, 0, evd_handle, 2);
}
