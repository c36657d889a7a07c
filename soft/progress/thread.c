/* The thread that lands data while the consumer computes or sleeps. It never takes the adapter's mutex. */
#include <sys/param.h>
#include <unistd.h>

#include "dapl/util/fd.h"
#include "dapl/util/nocancel.h"
#include "dapl/util/thread.h"
#include "soft/qp/qp.h"

/* A lease whose pollers have been away this long lapses: at a tick, or when a peer complains. */
#define ABSENCE_AT_TICK (LEASE_TICK / 2)
#define ABSENCE_AT_NUDGE (30 * MICROSECOND)
#define SWEEP_TIME (500 * MILLISECOND)

enum {
	EVENTS_PER_ROUND = 64
};

void worker_wake(const struct device *device)
{
	nocancel_signal_eventfd(device->bell);
}

void worker_remind(struct device *device, uint32_t qp_number)
{
	if (doorbell_ring(device->doorbell, qp_number) && !atomic_exchange(&device->is_reminded, true))
		worker_wake(device);
}

OUT_OF_LINE void worker_ask_for_sweep(struct device *device)
{
	if (!atomic_exchange(&device->needs_sweep, true))
		worker_wake(device);
}

static void sweep(struct device *device)
{
	device->needs_sweep = false;
	for (uint32_t bucket = 0; bucket < QP_BUCKETS; bucket++)
		for (struct qp_link *link = device->qps->buckets[bucket]; link; link = link->next)
			if (!qp_sweep(container_of(link, struct qp, link)))
				device->needs_sweep = true;
}

static void hear_neighbour(struct device *device, const struct epoll_event *event)
{
	struct qp *qp = cold_find(device, event->data.u32);

	if (!qp)
		return;
	if (event->events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) {
		lock_acquire(&qp->lock);
		qp->channel.ring.hung_up = true;
		lock_release(&qp->lock);
	} else if (device->lease.held) {
		lease_check(device, clock_now(), ABSENCE_AT_NUDGE);
	}
	cold_serve(qp, NULL);
	ring_clear_socket(&qp->channel);
}

static void serve(struct device *device, const struct epoll_event *events, int count)
{
	bool streams_may_be_ready = false;

	for (int i = 0; i < count; i++) {
		if (events[i].data.u32)
			hear_neighbour(device, &events[i]);
		else
			streams_may_be_ready = true;
	}
	if (streams_may_be_ready)
		cold_serve_streams(device, NULL);
	/* Last, since a ring whose byte has just been read is known only by its bit. */
	if (count > 0) {
		device->is_reminded = false;
		cold_answer_doorbell(device, NULL);
	}
}

/* Does what is due, and returns the milliseconds until more is, or -1. */
static int keep_time(struct device *device, uint64_t *sweep_time)
{
	const uint64_t now = clock_now();

	lease_check(device, now, ABSENCE_AT_TICK);
	device->lease.ticking = device->lease.held;
	if (now >= *sweep_time) {
		*sweep_time = NEVER;
		sweep(device);
	}
	if (*sweep_time == NEVER && device->needs_sweep)
		*sweep_time = now + SWEEP_TIME;
	if (device->lease.ticking)
		return LEASE_TICK_MS;
	return *sweep_time == NEVER ? -1 : (int)((*sweep_time - now) / MILLISECOND + 1);
}

static void *run(void *argument)
{
	struct device *device = argument;
	struct epoll_event events[EVENTS_PER_ROUND];
	uint64_t sweep_time = NEVER;
	int timeout = -1;

	pthread_setname_np(pthread_self(), "dapl-soft");
	thread_ask_for_short_slice();
	for (bool stopping = false; !stopping;) {
		const int count = epoll_wait(device->wakes, events, EVENTS_PER_ROUND, timeout);

		if (count < 0 && epoll_is_lost())
			break;
		/* A tick often preempts the very poller that holds the lock, and which is plainly still there. */
		if (count == 0 && clock_now() < MIN(sweep_time, device->lease.tended_at + ABSENCE_AT_TICK))
			continue;
		pthread_mutex_lock(&device->lock);
		serve(device, events, count);
		timeout = keep_time(device, &sweep_time);
		stopping = device->stopping;
		pthread_mutex_unlock(&device->lock);
	}
	return NULL;
}

bool worker_start(struct device *device)
{
	/* The bell is edge-triggered, which spares reading it. */
	struct epoll_event bell = { .events = EPOLLIN | EPOLLET };
	struct epoll_event streams = { .events = EPOLLIN };

	device->wakes = fd_new_epoll();
	device->streams = fd_new_epoll();
	device->bell = fd_new_eventfd();
	device->has_thread = device->wakes >= 0 && device->streams >= 0 && device->bell >= 0 &&
			     epoll_ctl(device->wakes, EPOLL_CTL_ADD, device->bell, &bell) == 0 &&
			     epoll_ctl(device->wakes, EPOLL_CTL_ADD, device->streams, &streams) == 0 &&
			     thread_start(&device->thread, run, device);
	return device->has_thread;
}

void worker_stop(struct device *device)
{
	const int fds[] = { device->wakes, device->streams, device->bell };

	if (device->has_thread) {
		pthread_mutex_lock(&device->lock);
		device->stopping = true;
		pthread_mutex_unlock(&device->lock);
		worker_wake(device);
		pthread_join(device->thread, NULL);
	}
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
}
