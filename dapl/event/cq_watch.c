/*
 * A failed operation must break its connection, and a graceful disconnect must finish, even if the consumer only
 * waits on some other EVD. So the progress thread watches each CQ's descriptor too.
 */
#include "dapl/event/evd.h"
#include "dapl/object/ia.h"
#include "dapl/util/clock.h"

/* While completions keep coming, the thread polls only this often, so that it seldom takes the consumer's lock. */
#define PAUSE (200 * MILLISECOND)
#define PAUSE_FOR_OWNERS (10 * MILLISECOND)

/* False if nothing has completed since the CQ was last armed. */
static bool collect(struct evd *evd)
{
	evd_lock(evd);
	const bool notified = evd_rearm(evd);
	if (notified)
		evd_drain(evd);
	evd_unlock(evd);
	return notified;
}

static void start_pause(struct evd *evd)
{
	event_loop_start_timer(&evd->object.ia->loop, &evd->cq_watch.pause,
			       evd->cq_watch.owned_queues ? PAUSE_FOR_OWNERS : PAUSE);
}

static void on_notification(struct watch *descriptor)
{
	struct evd *evd = container_of(descriptor, struct evd, cq_watch.descriptor);
	struct event_loop *loop = &evd->object.ia->loop;

	collect(evd);
	if (evd->cq_watch.drain_wrs_awaited)
		return;
	event_loop_change_watch(loop, descriptor, 0);
	start_pause(evd);
}

static void resume(struct evd *evd)
{
	event_loop_cancel_timer(&evd->object.ia->loop, &evd->cq_watch.pause);
	event_loop_change_watch(&evd->object.ia->loop, &evd->cq_watch.descriptor, EPOLLIN);
}

static void on_pause_over(struct timer *pause)
{
	struct evd *evd = container_of(pause, struct evd, cq_watch.pause);

	if (collect(evd))
		start_pause(evd);
	else
		resume(evd);
}

bool cq_watch_start(struct evd *evd)
{
	evd->cq_watch.descriptor = (struct watch){ .fd = transport_cq_fd(evd->cq), .ready = on_notification };
	evd->cq_watch.pause.expired = on_pause_over;
	return event_loop_watch(&evd->object.ia->loop, &evd->cq_watch.descriptor, EPOLLIN);
}

void cq_watch_stop(struct evd *evd)
{
	event_loop_unwatch(&evd->object.ia->loop, &evd->cq_watch.descriptor);
	event_loop_cancel_timer(&evd->object.ia->loop, &evd->cq_watch.pause);
}

void evd_await_drain_wr(struct evd *evd, bool awaiting)
{
	if (!awaiting)
		evd->cq_watch.drain_wrs_awaited--;
	else if (evd->cq_watch.drain_wrs_awaited++ == 0)
		resume(evd);
}
