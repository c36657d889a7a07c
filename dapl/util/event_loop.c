#include "dapl/util/event_loop.h"

#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "dapl/util/cause.h"
#include "dapl/util/clock.h"
#include "dapl/util/fd.h"

enum {
	EVENTS_PER_ROUND = 64
};

static bool control(const struct progress *progress, int operation, int fd, uint32_t epoll_events)
{
	struct epoll_event event = { .events = epoll_events, .data.fd = fd };

	return epoll_ctl(progress->epoll_fd, operation, fd, &event) == 0;
}

bool progress_init(struct progress *progress)
{
	*progress = (struct progress){
		.epoll_fd = fd_new_epoll(),
		.alarm_fd = fd_required(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), "make a timer"),
		.alarm_time = NEVER,
		.bell.fd = -1,
	};
	list_init(&progress->tasks);
	/* The alarm is edge-triggered, which spares reading it. */
	if (bell_open(&progress->bell) && control(progress, EPOLL_CTL_ADD, progress->bell.fd, EPOLLIN) &&
	    control(progress, EPOLL_CTL_ADD, progress->alarm_fd, EPOLLIN | EPOLLET))
		return true;
	progress_destroy(progress);
	return false;
}

void progress_destroy(struct progress *progress)
{
	if (progress->epoll_fd >= 0)
		close(progress->epoll_fd);
	if (progress->alarm_fd >= 0)
		close(progress->alarm_fd);
	bell_close(&progress->bell);
	free(progress->watches);
}

static struct watch *find_watch(const struct progress *progress, int fd)
{
	return (size_t)fd < progress->watch_capacity ? progress->watches[fd] : NULL;
}

static bool make_room_for(struct progress *progress, int fd)
{
	if ((size_t)fd < progress->watch_capacity)
		return true;

	const size_t capacity = 2 * ((size_t)fd + 1);
	struct watch **watches = reallocarray(progress->watches, capacity, sizeof(struct watch *));

	if (!watches)
		return false;
	while (progress->watch_capacity < capacity)
		watches[progress->watch_capacity++] = NULL;
	progress->watches = watches;
	return true;
}

bool progress_watch(struct progress *progress, struct watch *watch, uint32_t epoll_events)
{
	if (!make_room_for(progress, watch->fd) || !control(progress, EPOLL_CTL_ADD, watch->fd, epoll_events)) {
		explain_failure("watch a descriptor");
		return false;
	}
	progress->watches[watch->fd] = watch;
	return true;
}

void progress_change_watch(struct progress *progress, struct watch *watch, uint32_t epoll_events)
{
	/* Errors are reported whatever the mask; one shot keeps them from spinning a paused watch. */
	control(progress, EPOLL_CTL_MOD, watch->fd, epoll_events ? epoll_events : EPOLLONESHOT);
}

void progress_unwatch(struct progress *progress, struct watch *watch)
{
	if (find_watch(progress, watch->fd) != watch)
		return;
	control(progress, EPOLL_CTL_DEL, watch->fd, 0);
	progress->watches[watch->fd] = NULL;
}

/* The alarm only ever moves forward here: most timers are cancelled, and an early alarm costs just one round. */
static void advance_alarm(struct progress *progress)
{
	const struct timer *earliest = progress->timers.earliest;

	if (!earliest || earliest->deadline >= progress->alarm_time)
		return;

	const struct itimerspec alarm = { .it_value = clock_timespec(earliest->deadline) };

	progress->alarm_time = earliest->deadline;
	timerfd_settime(progress->alarm_fd, TFD_TIMER_ABSTIME, &alarm, NULL);
}

void progress_start_timer(struct progress *progress, struct timer *timer, uint64_t delay)
{
	timer_heap_remove(&progress->timers, timer);
	timer_heap_add(&progress->timers, timer, clock_now() + delay);
	advance_alarm(progress);
}

void progress_cancel_timer(struct progress *progress, struct timer *timer)
{
	timer_heap_remove(&progress->timers, timer);
}

static void run_timers(struct progress *progress)
{
	const uint64_t now = clock_now();
	struct timer *timer;

	if (progress->alarm_time > now)
		return;
	while ((timer = progress->timers.earliest) && timer->deadline <= now) {
		timer_heap_remove(&progress->timers, timer);
		timer->expired(timer);
	}
	progress->alarm_time = NEVER;
	advance_alarm(progress);
}

void task_init(struct task *task, void (*run)(struct task *task))
{
	task->run = run;
	list_init(&task->link);
}

void progress_defer(struct progress *progress, struct task *task)
{
	lock_acquire(&progress->task_lock);
	if (list_is_empty(&task->link))
		list_append(&progress->tasks, &task->link);
	bell_set(&progress->bell, true);
	lock_release(&progress->task_lock);
}

void progress_cancel_task(struct progress *progress, struct task *task)
{
	lock_acquire(&progress->task_lock);
	list_remove(&task->link);
	lock_release(&progress->task_lock);
}

static struct task *take_task(struct progress *progress)
{
	lock_acquire(&progress->task_lock);

	struct task *task = list_first(&progress->tasks, struct task, link);

	if (task)
		list_remove(&task->link);
	else
		bell_set(&progress->bell, false);
	lock_release(&progress->task_lock);
	return task;
}

void progress_stop(struct progress *progress)
{
	progress->stopping = true;
	lock_acquire(&progress->task_lock);
	bell_set(&progress->bell, true);
	lock_release(&progress->task_lock);
}

void progress_run(struct progress *progress, pthread_mutex_t *mutex)
{
	struct epoll_event events[EVENTS_PER_ROUND];
	bool stopping = false;

	while (!stopping) {
		const int count = epoll_wait(progress->epoll_fd, events, EVENTS_PER_ROUND, -1);

		if (count < 0 && epoll_is_lost())
			return;
		pthread_mutex_lock(mutex);
		for (int i = 0; i < count; i++) {
			struct watch *watch = find_watch(progress, events[i].data.fd);

			if (watch)
				watch->ready(watch);
		}
		for (struct task *task; (task = take_task(progress));)
			task->run(task);
		run_timers(progress);
		stopping = progress->stopping;
		pthread_mutex_unlock(mutex);
	}
}
