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

static bool control(const struct event_loop *loop, int operation, int fd, uint32_t epoll_events)
{
	struct epoll_event event = { .events = epoll_events, .data.fd = fd };

	return epoll_ctl(loop->epoll_fd, operation, fd, &event) == 0;
}

bool event_loop_init(struct event_loop *loop)
{
	*loop = (struct event_loop){
		.epoll_fd = fd_new_epoll(),
		.timer_fd = fd_new_timer(),
		.timer_fd_time = NEVER,
		.signal.fd = -1,
	};
	list_init(&loop->tasks);
	/* The timerfd is edge-triggered, so it need not be read. */
	if (fd_signal_open(&loop->signal) && control(loop, EPOLL_CTL_ADD, loop->signal.fd, EPOLLIN) &&
	    control(loop, EPOLL_CTL_ADD, loop->timer_fd, EPOLLIN | EPOLLET))
		return true;
	event_loop_destroy(loop);
	return false;
}

void event_loop_destroy(struct event_loop *loop)
{
	if (loop->epoll_fd >= 0)
		close(loop->epoll_fd);
	if (loop->timer_fd >= 0)
		close(loop->timer_fd);
	fd_signal_close(&loop->signal);
	free(loop->watches);
}

static struct watch *find_watch(const struct event_loop *loop, int fd)
{
	return (size_t)fd < loop->watch_capacity ? loop->watches[fd] : NULL;
}

static bool make_room_for(struct event_loop *loop, int fd)
{
	if ((size_t)fd < loop->watch_capacity)
		return true;

	const size_t capacity = 2 * ((size_t)fd + 1);
	struct watch **watches = reallocarray(loop->watches, capacity, sizeof(struct watch *));

	if (!watches)
		return false;
	while (loop->watch_capacity < capacity)
		watches[loop->watch_capacity++] = NULL;
	loop->watches = watches;
	return true;
}

bool event_loop_watch(struct event_loop *loop, struct watch *watch, uint32_t epoll_events)
{
	if (!make_room_for(loop, watch->fd) || !control(loop, EPOLL_CTL_ADD, watch->fd, epoll_events)) {
		explain_failure("watch a descriptor");
		return false;
	}
	loop->watches[watch->fd] = watch;
	return true;
}

void event_loop_change_watch(struct event_loop *loop, struct watch *watch, uint32_t epoll_events)
{
	/* Errors are reported whatever the mask; one shot keeps them from spinning a paused watch. */
	control(loop, EPOLL_CTL_MOD, watch->fd, epoll_events ? epoll_events : EPOLLONESHOT);
}

void event_loop_unwatch(struct event_loop *loop, struct watch *watch)
{
	if (find_watch(loop, watch->fd) != watch)
		return;
	control(loop, EPOLL_CTL_DEL, watch->fd, 0);
	loop->watches[watch->fd] = NULL;
}

/* The timerfd is only ever set earlier here. Most timers are cancelled, and an early wake-up costs just one round. */
static void set_timerfd(struct event_loop *loop)
{
	const struct timer *earliest = loop->timers.earliest;

	if (!earliest || earliest->deadline >= loop->timer_fd_time)
		return;

	const struct itimerspec alarm = { .it_value = clock_timespec(earliest->deadline) };

	loop->timer_fd_time = earliest->deadline;
	timerfd_settime(loop->timer_fd, TFD_TIMER_ABSTIME, &alarm, NULL);
}

void event_loop_start_timer(struct event_loop *loop, struct timer *timer, uint64_t delay)
{
	timer_heap_remove(&loop->timers, timer);
	timer_heap_add(&loop->timers, timer, clock_now() + delay);
	set_timerfd(loop);
}

void event_loop_cancel_timer(struct event_loop *loop, struct timer *timer)
{
	timer_heap_remove(&loop->timers, timer);
}

static void run_timers(struct event_loop *loop)
{
	const uint64_t now = clock_now();
	struct timer *timer;

	if (loop->timer_fd_time > now)
		return;
	while ((timer = loop->timers.earliest) && timer->deadline <= now) {
		timer_heap_remove(&loop->timers, timer);
		timer->expired(timer);
	}
	loop->timer_fd_time = NEVER;
	set_timerfd(loop);
}

void task_init(struct task *task, void (*run)(struct task *task))
{
	task->run = run;
	list_init(&task->link);
}

void event_loop_defer(struct event_loop *loop, struct task *task)
{
	lock_acquire(&loop->task_lock);
	if (list_is_empty(&task->link))
		list_append(&loop->tasks, &task->link);
	fd_signal_set(&loop->signal, true);
	lock_release(&loop->task_lock);
}

void event_loop_cancel_task(struct event_loop *loop, struct task *task)
{
	lock_acquire(&loop->task_lock);
	list_remove(&task->link);
	lock_release(&loop->task_lock);
}

static struct task *take_task(struct event_loop *loop)
{
	lock_acquire(&loop->task_lock);

	struct task *task = list_first(&loop->tasks, struct task, link);

	if (task)
		list_remove(&task->link);
	else
		fd_signal_set(&loop->signal, false);
	lock_release(&loop->task_lock);
	return task;
}

void event_loop_stop(struct event_loop *loop)
{
	loop->stopping = true;
	lock_acquire(&loop->task_lock);
	fd_signal_set(&loop->signal, true);
	lock_release(&loop->task_lock);
}

void event_loop_run(struct event_loop *loop, pthread_mutex_t *mutex)
{
	struct epoll_event events[EVENTS_PER_ROUND];
	bool stopping = false;

	while (!stopping) {
		const int count = epoll_wait(loop->epoll_fd, events, EVENTS_PER_ROUND, -1);

		if (count < 0 && epoll_is_lost())
			return;
		pthread_mutex_lock(mutex);
		for (int i = 0; i < count; i++) {
			struct watch *watch = find_watch(loop, events[i].data.fd);

			if (watch)
				watch->ready(watch);
		}
		for (struct task *task; (task = take_task(loop));)
			task->run(task);
		run_timers(loop);
		stopping = loop->stopping;
		pthread_mutex_unlock(mutex);
	}
}
