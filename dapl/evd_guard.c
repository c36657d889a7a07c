/*
 * A failed operation must break its connection, and a graceful disconnect must finish, even if the consumer only
 * waits on some other EVD. So the progress thread watches each CQ's descriptor too.
 */
#include "dapl/evd.h"
#include "dapl/ia.h"
#include "dapl/util/clock.h"

/* While completions keep coming the thread looks only this often, to stay out of the consumer's way. */
#define PAUSE (200 * MILLISECOND)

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

static void on_notification(struct watch *guard)
{
	struct evd *evd = container_of(guard, struct evd, guard);
	struct progress *progress = &evd->object.ia->progress;

	collect(evd);
	if (evd->markers_awaited)
		return;
	progress_change_watch(progress, guard, 0);
	progress_start_timer(progress, &evd->guard_pause, PAUSE);
}

static void resume(struct evd *evd)
{
	progress_cancel_timer(&evd->object.ia->progress, &evd->guard_pause);
	progress_change_watch(&evd->object.ia->progress, &evd->guard, EPOLLIN);
}

static void on_pause_over(struct timer *guard_pause)
{
	struct evd *evd = container_of(guard_pause, struct evd, guard_pause);

	if (collect(evd))
		progress_start_timer(&evd->object.ia->progress, guard_pause, PAUSE);
	else
		resume(evd);
}

bool evd_start_guard(struct evd *evd)
{
	evd->guard = (struct watch){ .fd = transport_cq_fd(evd->cq), .ready = on_notification };
	evd->guard_pause.expired = on_pause_over;
	return progress_watch(&evd->object.ia->progress, &evd->guard, EPOLLIN);
}

void evd_stop_guard(struct evd *evd)
{
	progress_unwatch(&evd->object.ia->progress, &evd->guard);
	progress_cancel_timer(&evd->object.ia->progress, &evd->guard_pause);
}

void evd_await_marker(struct evd *evd, bool awaiting)
{
	if (!awaiting)
		evd->markers_awaited--;
	else if (evd->markers_awaited++ == 0)
		resume(evd);
}
