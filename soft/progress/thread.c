/* The thread that moves data while the consumer computes or sleeps. It never takes the adapter's mutex. */
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "dapl/util/fd.h"
#include "dapl/util/nocancel.h"
#include "dapl/util/thread.h"
#include "soft/qp/qp.h"

/* With the time to wake this thread, a batch then waits 100 µs at most. */
#define SHORT_TIME (50 * MICROSECOND)
#define SWEEP_TIME (500 * MILLISECOND)

enum {
	EVENTS_PER_ROUND = 64
};

void progress_thread_wake(const struct device *device)
{
	nocancel_signal_eventfd(device->signal);
}

void progress_schedule(struct device *device, uint32_t qp_number)
{
	if (doorbell_ring(device->doorbell, qp_number) && !atomic_exchange(&device->is_scheduled, true))
		progress_thread_wake(device);
}

OUT_OF_LINE void progress_schedule_sweep(struct device *device)
{
	if (!atomic_exchange(&device->needs_sweep, true))
		progress_thread_wake(device);
}

void progress_thread_wake_soon(const struct device *device)
{
	timerfd_settime(device->timer, 0, &(struct itimerspec){ .it_value = clock_timespec(SHORT_TIME) }, NULL);
}

/* Each batch that finds no other moves the timer on, so a program that keeps polling seldom wakes the thread. */
void progress_begin_batch(struct device *device, uint32_t qp_number)
{
	doorbell_ring(device->doorbell, qp_number);
	if (device->batches++ == 0)
		progress_thread_wake_soon(device);
}

static void sweep(struct device *device)
{
	device->needs_sweep = false;
	for (uint32_t bucket = 0; bucket < QP_BUCKETS; bucket++)
		for (struct qp_link *link = device->qps->buckets[bucket]; link; link = link->next)
			if (!qp_sweep(container_of(link, struct qp, link)))
				device->needs_sweep = true;
}

static void handle_peer_socket(struct device *device, const struct epoll_event *event)
{
	struct qp *qp = armed_find(device, event->data.u32);

	if (!qp)
		return;
	if (event->events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) {
		lock_acquire(&qp->lock);
		qp->channel.ring.hung_up = true;
		lock_release(&qp->lock);
	} else if (device->busy_poll.is_active) {
		busy_poll_check(device, clock_now(), true);
	}
	armed_serve(qp, NULL);
	lock_acquire(&qp->lock);
	ring_read_socket(&qp->channel);
	lock_release(&qp->lock);
}

static void serve(struct device *device, const struct epoll_event *events, int count)
{
	bool streams_may_be_ready = false;

	for (int i = 0; i < count; i++) {
		if (events[i].data.u32)
			handle_peer_socket(device, &events[i]);
		else
			streams_may_be_ready = true;
	}
	if (streams_may_be_ready)
		armed_serve_streams(device, NULL);
	/*
	 * The doorbell comes last, since a ring whose wake-up byte has just been read is known only by its bit there.
	 */
	if (count > 0) {
		device->is_scheduled = false;
		armed_serve_doorbell(device, NULL);
		if (device->batches)
			progress_thread_wake_soon(device);
	}
}

/* Does what is due, and returns the milliseconds until more is, or -1. */
static int keep_time(struct device *device, uint64_t *sweep_time)
{
	const uint64_t now = clock_now();

	busy_poll_check(device, now, false);
	device->busy_poll.is_checked = device->busy_poll.is_active;
	if (now >= *sweep_time) {
		*sweep_time = NEVER;
		sweep(device);
	}
	if (*sweep_time == NEVER && device->needs_sweep)
		*sweep_time = now + SWEEP_TIME;
	if (device->busy_poll.is_checked)
		return CHECK_PERIOD_MS;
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
	pthread_barrier_wait(&device->thread_is_ready);
	for (bool stopping = false; !stopping;) {
		const int count = epoll_wait(device->epoll_fd, events, EVENTS_PER_ROUND, timeout);

		if (count < 0 && epoll_is_lost())
			break;
		/*
		 * This wake-up often preempts the very poller that holds the lock, so do not wait for the lock while
		 * polls go on.
		 */
		if (count == 0 && clock_now() < MIN(sweep_time, device->busy_poll.ticked_at + LONGEST_ABSENCE))
			continue;
		pthread_mutex_lock(&device->lock);
		serve(device, events, count);
		timeout = keep_time(device, &sweep_time);
		stopping = device->stopping;
		pthread_mutex_unlock(&device->lock);
	}
	return NULL;
}

bool progress_thread_start(struct device *device)
{
	/* The signal and the timer are edge-triggered, so they need not be read. */
	struct epoll_event signal = { .events = EPOLLIN | EPOLLET };
	struct epoll_event streams = { .events = EPOLLIN };

	device->epoll_fd = fd_new_epoll();
	device->streams = fd_new_epoll();
	device->signal = fd_new_eventfd();
	device->timer = fd_new_timer();
	pthread_barrier_init(&device->thread_is_ready, NULL, 2);
	device->has_thread = device->epoll_fd >= 0 && device->streams >= 0 && device->signal >= 0 &&
			     device->timer >= 0 &&
			     epoll_ctl(device->epoll_fd, EPOLL_CTL_ADD, device->timer, &signal) == 0 &&
			     epoll_ctl(device->epoll_fd, EPOLL_CTL_ADD, device->signal, &signal) == 0 &&
			     epoll_ctl(device->epoll_fd, EPOLL_CTL_ADD, device->streams, &streams) == 0 &&
			     thread_start(&device->thread, run, device);
	/* The thread's set-up opens a file. A program may count its descriptors, or enter a sandbox, once we return. */
	if (device->has_thread)
		pthread_barrier_wait(&device->thread_is_ready);
	return device->has_thread;
}

void progress_thread_stop(struct device *device)
{
	const int fds[] = { device->epoll_fd, device->streams, device->signal, device->timer };

	if (device->has_thread) {
		pthread_mutex_lock(&device->lock);
		device->stopping = true;
		pthread_mutex_unlock(&device->lock);
		progress_thread_wake(device);
		pthread_join(device->thread, NULL);
		pthread_barrier_destroy(&device->thread_is_ready);
	}
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
}
