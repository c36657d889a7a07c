/* Waiting on an EVD: spin briefly, then sleep on its descriptors. The lock is held except while time passes. */
#include <pthread.h>
#include <sched.h>
#include <sys/param.h>

#include "dapl/event/evd.h"
#include "dapl/object/ia.h"
#include "dapl/util/clock.h"
#include "dapl/util/sleep.h"
#include "dapl/util/status.h"

/* With no descriptor to spare for the EVD's signal, a waiter polls this often instead. */
#define POLL_PERIOD (5 * MILLISECOND)
/*
 * Messages may wait this long for a solicited one. A sleeper checks for them less and less often, down to the second
 * limit.
 */
#define UNSOLICITED_TIME SECOND
#define LONGEST_SOLICITED_SLEEP (32 * SECOND)

enum {
	POLLS_PER_CLOCK_READ = 16
};

static bool is_over(struct evd *evd)
{
	evd_poll(evd);
	return evd->wait.interruption != DAT_SUCCESS || evd_has_enough(evd);
}

/* Lets other threads have the lock for a moment, and the processor too if the transport advises that. */
static void pause_in_spin(struct evd *evd, bool is_due)
{
	const bool yields = transport_cq_is_idle(evd->cq);

	if (!yields && !is_due)
		return;
	evd_unlock(evd);
	if (yields)
		sched_yield();
	else
		spin_pause();
	evd_lock(evd);
}

static bool spin(struct evd *evd, uint64_t deadline)
{
	bool has_found = false;

	if (!spin_is_due(&evd->wait.spins))
		return false;
	for (const uint64_t end = MIN(deadline, clock_now() + SPIN_TIME); !has_found && clock_now() < end;) {
		for (uint32_t polls = 0; polls < POLLS_PER_CLOCK_READ && !has_found; polls++) {
			pause_in_spin(evd, polls == POLLS_PER_CLOCK_READ - 1);
			has_found = is_over(evd);
		}
	}
	spin_note_result(&evd->wait.spins, has_found);
	return has_found;
}

static void set_waiter(struct evd *evd, enum waiter waiter)
{
	evd->waiter = waiter;
	evd_stats(evd)->has_waiter = waiter != WAITER_NONE;
	evd_update_trigger(evd);
}

static void end_wait(struct evd *evd)
{
	set_waiter(evd, WAITER_NONE);
	if (evd->events.count)
		evd_signal_listed(evd);
}

static void abandon_wait(void *object)
{
	struct evd *evd = object;

	evd_lock(evd);
	end_wait(evd);
	evd_unlock(evd);
}

/* False if a signal handler ran. */
static bool sleep_once(struct evd *evd, uint64_t deadline)
{
	struct pollfd fds[2] = {
		{ .fd = evd->cq ? transport_cq_fd(evd->cq) : -1, .events = POLLIN },
		{ .fd = evd->signal.fd, .events = POLLIN },
	};
	bool undisturbed = true;

	set_waiter(evd, WAITER_ASLEEP);
	fd_signal_set(&evd->signal, false);
	if (!is_over(evd)) {
		if (evd->cq)
			transport_expect_no_polls(evd->object.ia->device);
		evd_unlock(evd);
		undisturbed = sleep_until(deadline, fds, abandon_wait, evd);
		evd_lock(evd);
		evd_count(evd, DCNT_EVD_WAIT_BLOCKED);
		if (fds[0].revents || fds[1].revents)
			evd_count(evd, DCNT_EVD_WAIT_NOTIFY);
		if (fds[0].revents)
			evd_rearm(evd);
	}
	set_waiter(evd, WAITER_AWAKE);
	return undisturbed;
}

/* DAPL 2.1.10 ended a wait at every message, so there are programs that ask for solicited waits and never solicit. */
static void wake_for_every_message(struct evd *evd)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	evd->solicited_only = !transport_cq_set_solicited(evd->cq, false);
	pthread_setcancelstate(cancel_state, NULL);
}

/* Returns the time of the next check. */
static uint64_t check_for_unsolicited(struct evd *evd, uint64_t began_at, uint64_t *seen_at)
{
	const uint64_t now = clock_now();

	if (evd->events.count < evd->wait.threshold)
		return now + MIN(UNSOLICITED_TIME + now - began_at, LONGEST_SOLICITED_SLEEP);
	*seen_at = MIN(*seen_at, now);
	if (now - *seen_at >= UNSOLICITED_TIME)
		wake_for_every_message(evd);
	return *seen_at + UNSOLICITED_TIME;
}

static DAT_RETURN wait_until(struct evd *evd, uint64_t deadline)
{
	/* As in DAPL 2.1.10, a signal ends only a wait for completions without a CNO. */
	const bool signal_ends_it = evd->cq && !evd->cno;

	/* Other events come from the progress thread, which may need this very processor. */
	if (evd->cq && !evd->solicited_only && spin(evd, deadline))
		return evd->wait.interruption;

	const bool has_signal = fd_signal_open(&evd->signal);
	const uint64_t began_at = evd->solicited_only ? clock_now() : 0;

	for (uint64_t unsolicited_at = NEVER;;) {
		uint64_t wake_up = has_signal ? deadline : MIN(deadline, clock_now() + POLL_PERIOD);

		if (unlikely(evd->solicited_only)) {
			const uint64_t next_check = check_for_unsolicited(evd, began_at, &unsolicited_at);

			wake_up = MIN(wake_up, next_check);
		}

		const bool undisturbed = sleep_once(evd, wake_up);

		if (is_over(evd))
			return evd->wait.interruption;
		if (!undisturbed && signal_ends_it)
			return failure(DAT_INTERRUPTED_CALL, DAT_NO_SUBTYPE);
		if (clock_now() >= deadline)
			return failure(DAT_TIMEOUT_EXPIRED, DAT_NO_SUBTYPE);
	}
}

static DAT_RETURN check_wait(const struct evd *evd, DAT_COUNT threshold, const DAT_EVENT *event,
			     const DAT_COUNT *remaining)
{
	if (threshold < 1 || (uint32_t)threshold > evd->length)
		return bad_argument(3);
	if (!event)
		return bad_argument(4);
	if (!remaining)
		return bad_argument(5);
	if (!evd->waitable)
		return bad_state(DAT_INVALID_STATE_EVD_UNWAITABLE);
	return evd->waiter == WAITER_NONE ? DAT_SUCCESS : bad_state(DAT_INVALID_STATE_EVD_WAITER);
}

DAT_RETURN evd_wait(DAT_EVD_HANDLE evd_handle, DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT *event,
		    DAT_COUNT *remaining)
{
	const DAT_RETURN timed_out = failure(DAT_TIMEOUT_EXPIRED, DAT_NO_SUBTYPE);
	struct evd *evd = evd_lock_handle(evd_handle);

	if (!evd)
		return bad_evd();

	DAT_RETURN ret = check_wait(evd, threshold, event, remaining);

	if (ret == DAT_SUCCESS) {
		evd->waiter = WAITER_AWAKE;
		evd->wait.threshold = (uint32_t)threshold;
		evd->wait.interruption = DAT_SUCCESS;
		evd_count(evd, DCNT_EVD_WAIT);
		if (unlikely(evd->solicited_only))
			evd_rearm(evd); /* an old notification must not end this wait */
		evd->wait.solicited = false;
		evd_poll(evd);
		evd_note_if_empty(evd);
		if (evd->events.count < evd->wait.threshold)
			ret = timeout ? wait_until(evd, deadline_after(timeout)) : timed_out;
		if (ret == DAT_SUCCESS)
			evd_take_listed(evd, event);
		if (ret == DAT_SUCCESS || ret == timed_out)
			*remaining = (DAT_COUNT)evd->events.count;
		end_wait(evd);
	}
	evd_unlock(evd);
	return ret;
}

void evd_interrupt(struct evd *evd, DAT_RETURN code)
{
	evd->wait.interruption = code;
	if (evd->waiter == WAITER_ASLEEP)
		fd_signal_set(&evd->signal, true);
}

static DAT_RETURN set_waitable(DAT_EVD_HANDLE evd_handle, bool waitable)
{
	struct evd *evd = evd_lock_handle(evd_handle);

	if (!evd)
		return bad_evd();
	evd->waitable = waitable;
	if (!waitable)
		evd_interrupt(evd, bad_state(DAT_INVALID_STATE_EVD_UNWAITABLE));
	evd_unlock(evd);
	return DAT_SUCCESS;
}

DAT_RETURN evd_set_unwaitable(DAT_EVD_HANDLE evd_handle)
{
	return set_waitable(evd_handle, false);
}

DAT_RETURN evd_clear_unwaitable(DAT_EVD_HANDLE evd_handle)
{
	return set_waitable(evd_handle, true);
}
