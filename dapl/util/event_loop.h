/*
 * The loop of an adapter's progress thread: descriptors, timers, and tasks that the data path hands over.
 * Handlers run with the adapter's mutex held, and every call here needs it too, unless it says otherwise.
 * Once a watch, timer or task has been withdrawn its handler does not run, so its memory may be freed.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/epoll.h>

#include "dapl/util/fd_signal.h"
#include "dapl/util/list.h"
#include "dapl/util/lock.h"
#include "dapl/util/timer_heap.h"

/* Level-triggered. The handler may be called with nothing to do, so the descriptor must not block. */
struct watch {
	int fd;
	void (*ready)(struct watch *watch);
};

struct task {
	void (*run)(struct task *task);
	struct list link;
};

struct event_loop {
	int epoll_fd;
	bool stopping;
	struct watch **watches; /* by descriptor: one may be withdrawn after epoll has reported it */
	size_t watch_capacity;

	struct timer_heap timers;
	int timer_fd;
	uint64_t timer_fd_time;

	struct lock task_lock; /* guards the two below, and is the last in the order of locks */
	struct list tasks;
	struct fd_signal signal;
};

bool event_loop_init(struct event_loop *loop);
void event_loop_destroy(struct event_loop *loop);
/* The thread's body, called without the mutex. It returns after event_loop_stop, or if its descriptor is closed. */
void event_loop_run(struct event_loop *loop, pthread_mutex_t *mutex);
void event_loop_stop(struct event_loop *loop);

bool event_loop_watch(struct event_loop *loop, struct watch *watch, uint32_t epoll_events);
/* Cannot fail. With no events the watch is paused. */
void event_loop_change_watch(struct event_loop *loop, struct watch *watch, uint32_t epoll_events);
/* Does nothing to a watch that is not in the loop. */
void event_loop_unwatch(struct event_loop *loop, struct watch *watch);

/* Starts the timer, or moves it if it is running. */
void event_loop_start_timer(struct event_loop *loop, struct timer *timer, uint64_t delay);
void event_loop_cancel_timer(struct event_loop *loop, struct timer *timer);

void task_init(struct task *task, void (*run)(struct task *task));
/* Needs no mutex, and may be called under any lock. A task that is already waiting runs once. */
void event_loop_defer(struct event_loop *loop, struct task *task);
void event_loop_cancel_task(struct event_loop *loop, struct task *task);
