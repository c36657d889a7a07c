#include "soft/progress/progress.h"

#include <sys/param.h>

#include "soft/qp/cq.h"
#include "soft/qp/qp.h"

/* Two tends that are this close show a consumer that spins. */
#define SPINNING_TIME (200 * MICROSECOND)
/* So long may a hot connection go without a look, when the consumer polls only other EVDs. */
#define NEGLECT_TIME (20 * MICROSECOND)
/* Between the visits that send lazy acknowledgements, and wake a peer that has stopped polling. */
#define ROUND_TIME (50 * MICROSECOND)
#define COOLING_TIME (4 * MILLISECOND)
/* An idle poller offers its processor this often, for the peer may be waiting for it. */
#define YIELD_TIME (15 * MICROSECOND)

enum {
	MAX_HOT = 64,
	POLLS_BETWEEN_TENDS = 256,
	/* A lapse holds work up for a tick, which is what this many messages gain from a lease. */
	WORTHWHILE_EFFORT = 256,
	MAX_STRIKES = 7, /* each doubles the bar, from a tick */
};

void lease_heat(struct qp *qp)
{
	struct lease *lease = &qp->device->lease;

	if (qp->channel.hot || !lease->held || lease->hot_count == MAX_HOT || !channel_is_open(&qp->channel) ||
	    !cq_has_hot_room(qp->request_cq, qp) || !cq_has_hot_room(qp->receive_cq, qp))
		return;
	cq_add_hot(qp->request_cq, qp);
	if (qp->receive_cq != qp->request_cq)
		cq_add_hot(qp->receive_cq, qp);
	list_append(&lease->hot, &qp->visit.link);
	lease->hot_count++;
	qp->device->cold_streams -= channel_uses_socket(&qp->channel);
	qp->visit.busy_at = lease->tended_at;
	qp->channel.hot = true;
}

void lease_cool(struct qp *qp)
{
	if (!qp->channel.hot)
		return;
	cq_remove_hot(qp->request_cq, qp);
	cq_remove_hot(qp->receive_cq, qp);
	list_remove(&qp->visit.link);
	qp->device->lease.hot_count--;
	qp->device->cold_streams += channel_uses_socket(&qp->channel);
	qp->channel.hot = false;
}

static void let_thread_hear_streams(const struct device *device, bool hearing)
{
	struct epoll_event event = { .events = hearing ? EPOLLIN : 0 };

	epoll_ctl(device->wakes, EPOLL_CTL_MOD, device->streams, &event);
}

static void begin(struct device *device)
{
	struct lease *lease = &device->lease;

	lease->held = true;
	lease->effort = 0;
	atomic_store(&device->doorbell->polled, true);
	let_thread_hear_streams(device, false);
	if (!lease->ticking)
		worker_wake(device);
	lease->ticking = true;
}

/* Returns the effort of what was waiting. */
static uint32_t end(struct device *device)
{
	struct lease *lease = &device->lease;
	uint32_t effort = 0;

	lease->held = false;
	atomic_store(&device->doorbell->polled, false);
	list_while_first(struct qp, qp, &lease->hot, visit.link) {
		lock_acquire(&qp->lock);
		lease_cool(qp);
		effort += qp_advance(qp, NULL, THOROUGHLY);
		lock_release(&qp->lock);
	}
	effort += cold_answer_doorbell(device, NULL) + cold_serve_streams(device, NULL);
	let_thread_hear_streams(device, true);
	return effort;
}

/* A consumer that polls a little and then spins on memory is better off without a lease. */
void lease_check(struct device *device, uint64_t now, uint64_t absence)
{
	struct lease *lease = &device->lease;

	if (!lease->held || lease->tended_at + absence > now)
		return;

	const bool held_work_up = end(device) > 0;

	if (lease->effort >= WORTHWHILE_EFFORT) {
		lease->strikes = 0;
	} else if (held_work_up) {
		lease->barred_until = now + (LEASE_TICK << lease->strikes);
		lease->strikes = MIN(lease->strikes + 1, MAX_STRIKES);
	}
}

void transport_expect_no_polls(struct device *device)
{
	if (!device->lease.held)
		return;
	pthread_mutex_lock(&device->lock);
	if (device->lease.held)
		end(device);
	pthread_mutex_unlock(&device->lock);
}

static uint32_t make_round(struct qp *qp, struct cq *poller, uint64_t now)
{
	struct visit *visit = &qp->visit;
	const uint32_t traffic = qp->requester.numbered + qp->responder.done;

	if (traffic != visit->traffic)
		visit->busy_at = now;
	else if (now > visit->busy_at + COOLING_TIME)
		lease_cool(qp);
	visit->traffic = traffic;
	visit->round_at = now;

	const uint32_t effort = qp_advance(qp, poller, THOROUGHLY);

	if (channel_is_open(&qp->channel) && qp->channel.kind == CHANNEL_RING)
		ring_nudge_if_stalled(&qp->channel, qp->requester.done,
				      qp->requester.oldest != qp->requester.vacant ? &qp->requester.oldest->frame
										   : NULL);
	return effort;
}

static uint32_t visit_hot(struct device *device, struct cq *polled, uint64_t now)
{
	uint32_t effort = 0;

	list_for_each_safe(struct qp, qp, &device->lease.hot, visit.link) {
		const bool is_polled = qp->request_cq == polled || qp->receive_cq == polled;
		const bool round_is_due = now > qp->visit.round_at + ROUND_TIME;
		const bool is_neglected = now > qp->visit.seen_at + NEGLECT_TIME;

		if (is_polled)
			qp->visit.seen_at = now;
		if (!(is_polled ? round_is_due : is_neglected) || !lock_try(&qp->lock))
			continue;
		effort += round_is_due ? make_round(qp, polled, now) : qp_advance(qp, polled, BRISKLY);
		lock_release(&qp->lock);
	}
	return effort;
}

OUT_OF_LINE void lease_tend(struct cq *cq)
{
	struct device *device = cq->device;
	struct lease *lease = &device->lease;
	const uint64_t now = clock_now();
	const bool spinning = now - cq->tended_at < SPINNING_TIME;

	cq->tended_at = now;
	cq->polls_to_tend = POLLS_TO_FIRST_TEND;
	atomic_store_explicit(&lease->tended_at, now, memory_order_relaxed);
	if (pthread_mutex_trylock(&device->lock) == 0) {
		if (!lease->held && spinning && now >= lease->barred_until)
			begin(device);
		cq->effort += visit_hot(device, cq, now) + cold_serve_streams(device, cq);
		if (doorbell_has_rung(device->doorbell)) /* a poller that always finds completions has not looked */
			cq->effort += cold_answer_doorbell(device, cq);
		lease->effort = MIN(lease->effort + cq->effort, WORTHWHILE_EFFORT);
		if (lease->held && !device->cold_streams)
			cq->polls_to_tend = POLLS_BETWEEN_TENDS;
		pthread_mutex_unlock(&device->lock);
	}
	cq->is_idle = !cq->effort && now - cq->busy_at >= YIELD_TIME;
	if (cq->effort || cq->is_idle)
		cq->busy_at = now;
	cq->effort = 0;
}
