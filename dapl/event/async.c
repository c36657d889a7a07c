#include "dapl/event/async.h"

#include "dapl/event/evd.h"

enum {
	/* An async EVD keeps this many events beyond its length. */
	ASYNC_ALLOWANCE = 65536
};

/* Null if the async EVD was another adapter's, and is gone. */
static struct evd *lock_async_evd(const struct ia *ia)
{
	struct evd *evd = ia->async_evd ? evd_lock_handle(ia->async_evd) : NULL;

	if (!evd || ia->async_evd->generation == ia->async_evd_generation)
		return evd;
	evd_unlock(evd);
	return NULL;
}

static DAT_EVENT async_event(DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason)
{
	DAT_EVENT event = empty_event(number);

	event.event_data.asynch_error_event_data.dat_handle = subject;
	event.event_data.asynch_error_event_data.reason = reason;
	return event;
}

static bool is_same_report(const DAT_EVENT *one, const DAT_EVENT *other)
{
	return one->event_number == other->event_number && one->event_data.asynch_error_event_data.dat_handle ==
								   other->event_data.asynch_error_event_data.dat_handle;
}

/*
 * Anyone can cause overflows by asking for connections. So beyond the EVD's length, one event stands for a run of them.
 */
static void post_overflow(struct evd *evd, const DAT_EVENT *overflow)
{
	const struct event_list *events = &evd->events;

	if (events->count < evd->length || !is_same_report(&event_list_at(events, events->count - 1)->event, overflow))
		evd_post(evd, overflow);
}

/* The statistics list an endpoint's failure with its connection's end, and a watermark is no error. */
static void note_error(struct ia *ia, DAT_EVENT_NUMBER number)
{
	if (number == DAT_ASYNC_ERROR_EVD_OVERFLOW)
		stats_note(&ia->stats, &ia->stats.header->errors, "an EVD has overflowed");
	else if (number == DAT_ASYNC_ERROR_IA_CATASTROPHIC)
		stats_note(&ia->stats, &ia->stats.header->errors, "the device has failed, or its port has gone down");
}

void ia_post_async_event(struct ia *ia, DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason)
{
	const DAT_EVENT event = async_event(number, subject, reason);
	struct evd *evd = lock_async_evd(ia);

	note_error(ia, number);
	if (!evd)
		return;
	if (evd->events.count >= evd->length + ASYNC_ALLOWANCE) {
		const DAT_EVENT overflow =
			async_event(DAT_ASYNC_ERROR_EVD_OVERFLOW, ia->async_evd, DAT_EVD_OVERFLOW_ERROR);

		post_overflow(evd, &overflow);
	} else if (number == DAT_ASYNC_ERROR_EVD_OVERFLOW) {
		post_overflow(evd, &event);
	} else {
		evd_post(evd, &event);
	}
	evd_unlock(evd);
}
