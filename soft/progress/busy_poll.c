#include "soft/progress/progress.h"

#include <sched.h>
#include <sys/param.h>

#include "soft/qp/cq.h"
#include "soft/qp/qp.h"

/* Two ticks that are this close show a consumer that spins. */
#define SPINNING_TIME (200 * MICROSECOND)
/* Replaces LONGEST_ABSENCE when work is known to wait, and during a trial. */
#define SHORT_ABSENCE (30 * MICROSECOND)
/* Pollers that have left work waiting before are watched closely for this long, each time that they start again. */
#define TRIAL_TIME (300 * MICROSECOND)
#define LEAST_BACKOFF_TIME (100 * MICROSECOND)
/* A polled connection may go this long without progress, when the consumer polls only other EVDs. */
#define NEGLECT_TIME (20 * MICROSECOND)
/* The time between the rounds that send delayed acknowledgements, and wake a peer that has stopped polling. */
#define ROUND_TIME (50 * MICROSECOND)
#define IDLE_TIME (4 * MILLISECOND)
/* An idle poller yields its processor this often, since the peer may be waiting for it. */
#define YIELD_TIME (15 * MICROSECOND)

enum {
	MAX_POLLED = 128,
	POLLS_BETWEEN_TICKS = 256,
	/*
	 * When a poller stops, messages wait up to 1 ms for the thread. Busy polling repays that after this many
	 * messages.
	 */
	BUSY_POLL_BREAK_EVEN = 256,
	MAX_BACKOFF = 7, /* each step doubles the pause before busy polling may start again */
};

void busy_poll_start_polling(struct qp *qp)
{
	struct busy_poll *busy_poll = &qp->device->busy_poll;

	if (qp->channel.polled || !busy_poll->is_active || busy_poll->polled_count == MAX_POLLED ||
	    !channel_is_open(&qp->channel) || !cq_has_polled_room(qp->request_cq, qp) ||
	    !cq_has_polled_room(qp->receive_cq, qp))
		return;
	cq_add_polled(qp->request_cq, qp);
	if (qp->receive_cq != qp->request_cq)
		cq_add_polled(qp->receive_cq, qp);
	list_append(&busy_poll->polled, &qp->poll_state.link);
	busy_poll->polled_count++;
	qp->device->armed_streams -= channel_uses_socket(&qp->channel);
	qp->poll_state.busy_at = busy_poll->ticked_at;
	qp->channel.polled = true;
}

void busy_poll_arm(struct qp *qp)
{
	if (!qp->channel.polled)
		return;
	cq_remove_polled(qp->request_cq, qp);
	cq_remove_polled(qp->receive_cq, qp);
	list_remove(&qp->poll_state.link);
	qp->device->busy_poll.polled_count--;
	qp->device->armed_streams += channel_uses_socket(&qp->channel);
	qp->channel.polled = false;
}

static void let_thread_watch_streams(const struct device *device, bool result)
{
	struct epoll_event event = { .events = result ? EPOLLIN : 0 };

	epoll_ctl(device->epoll_fd, EPOLL_CTL_MOD, device->streams, &event);
}

static bool is_on_trial(const struct busy_poll *busy_poll, uint64_t now)
{
	return busy_poll->backoff && now < busy_poll->began_at + TRIAL_TIME;
}

static void begin(struct device *device, uint64_t now)
{
	struct busy_poll *busy_poll = &device->busy_poll;

	busy_poll->is_active = true;
	busy_poll->work_done = 0;
	busy_poll->began_at = now;
	atomic_store(&device->doorbell->is_polled, true);
	let_thread_watch_streams(device, false);
	if (is_on_trial(busy_poll, now))
		progress_thread_wake_soon(device);
	else if (!busy_poll->is_checked)
		progress_thread_wake(device);
	busy_poll->is_checked = true;
}

/* Ends busy polling, and returns how much work was waiting. */
static uint32_t end(struct device *device)
{
	struct busy_poll *busy_poll = &device->busy_poll;
	uint32_t work_done = 0;

	busy_poll->is_active = false;
	atomic_store(&device->doorbell->is_polled, false);
	list_while_first(struct qp, qp, &busy_poll->polled, poll_state.link) {
		lock_acquire(&qp->lock);
		busy_poll_arm(qp);
		work_done += qp_progress(qp, NULL, FLUSH_ACKS);
		lock_release(&qp->lock);
	}
	work_done += armed_serve_doorbell(device, NULL) + armed_serve_streams(device, NULL);
	let_thread_watch_streams(device, true);
	return work_done;
}

/* A consumer that polls a little and then spins on memory is better off without busy polling. */
void busy_poll_check(struct device *device, uint64_t now, bool is_signalled)
{
	struct busy_poll *busy_poll = &device->busy_poll;
	const bool is_trial = is_on_trial(busy_poll, now);

	if (!busy_poll->is_active)
		return;
	if (busy_poll->ticked_at + (is_signalled || is_trial ? SHORT_ABSENCE : LONGEST_ABSENCE) > now) {
		if (is_trial && !device->batches) /* a batch has set the timer, and must not wait longer */
			progress_thread_wake_soon(device);
		return;
	}

	const bool held_work_up = end(device) > 0;

	if (busy_poll->work_done >= BUSY_POLL_BREAK_EVEN) {
		busy_poll->backoff = 0;
	} else if (held_work_up) {
		busy_poll->backoff_until = now + (LEAST_BACKOFF_TIME << busy_poll->backoff);
		busy_poll->backoff = MIN(busy_poll->backoff + 1, MAX_BACKOFF);
	}
}

void transport_expect_no_polls(struct device *device)
{
	if (!device->busy_poll.is_active)
		return;
	pthread_mutex_lock(&device->lock);
	if (device->busy_poll.is_active)
		end(device);
	pthread_mutex_unlock(&device->lock);
}

static uint32_t make_round(struct qp *qp, struct cq *poller, uint64_t now)
{
	struct poll_state *poll_state = &qp->poll_state;
	const uint32_t traffic = qp->requester.numbered + qp->responder.done;

	if (traffic != poll_state->traffic)
		poll_state->busy_at = now;
	else if (now > poll_state->busy_at + IDLE_TIME)
		busy_poll_arm(qp);
	poll_state->traffic = traffic;
	poll_state->round_at = now;

	const uint32_t work_done = qp_progress(qp, poller, FLUSH_ACKS);

	if (channel_is_open(&qp->channel) && qp->channel.kind == CHANNEL_RING)
		ring_signal_if_stalled(&qp->channel, qp->requester.oldest != qp->requester.vacant ||
							     qp->responder.received_bytes || qp->responder.reply.type);
	return work_done;
}

static uint32_t progress_polled_qps(struct device *device, struct cq *poller, uint64_t now)
{
	const uint32_t processor = (uint32_t)sched_getcpu();
	uint32_t work_done = 0;

	poller->shares_processor = false;
	list_for_each_safe(struct qp, qp, &device->busy_poll.polled, poll_state.link) {
		const bool is_polled = qp->request_cq == poller || qp->receive_cq == poller;
		const bool round_is_due = now > qp->poll_state.round_at + ROUND_TIME;
		const bool is_neglected = now > qp->poll_state.seen_at + NEGLECT_TIME;

		if (is_polled)
			qp->poll_state.seen_at = now;
		if (is_polled && qp->channel.kind == CHANNEL_RING)
			poller->shares_processor |= ring_shares_processor(&qp->channel.ring, processor);
		if (!(is_polled ? round_is_due : is_neglected) || !lock_try(&qp->lock))
			continue;
		work_done += round_is_due ? make_round(qp, poller, now) : qp_progress(qp, poller, LAZY_ACKS);
		lock_release(&qp->lock);
	}
	return work_done;
}

OUT_OF_LINE void busy_poll_tick(struct cq *cq)
{
	struct device *device = cq->device;
	struct busy_poll *busy_poll = &device->busy_poll;
	const uint64_t now = clock_now();
	const bool spinning = now - cq->ticked_at < SPINNING_TIME;

	cq->ticked_at = now;
	cq->polls_to_tick = POLLS_TO_FIRST_TICK;
	atomic_store_explicit(&busy_poll->ticked_at, now, memory_order_relaxed);
	if (pthread_mutex_trylock(&device->lock) == 0) {
		if (!busy_poll->is_active && spinning && now >= busy_poll->backoff_until)
			begin(device, now);
		cq->work_done += progress_polled_qps(device, cq, now) + armed_serve_streams(device, cq);
		/* A poller that always finds completions never checks the doorbell. */
		if (doorbell_has_rung(device->doorbell))
			cq->work_done += armed_serve_doorbell(device, cq);
		busy_poll->work_done = MIN(busy_poll->work_done + cq->work_done, BUSY_POLL_BREAK_EVEN);
		if (busy_poll->is_active && !device->armed_streams && !is_on_trial(busy_poll, now))
			cq->polls_to_tick = POLLS_BETWEEN_TICKS;
		pthread_mutex_unlock(&device->lock);
	}
	cq->is_idle = cq->shares_processor || (!cq->work_done && now - cq->busy_at >= YIELD_TIME);
	if (cq->work_done || cq->is_idle)
		cq->busy_at = now;
	cq->work_done = 0;
}
