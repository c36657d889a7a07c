/*
 * The end of a connection. A stopped QP completes its work soon, but not at once, and nothing may wait for that under
 * the adapter's mutex. So the endpoint drains: a timer checks it until the work is back, and then posts the event.
 */
#include "dapl/endpoint/ep.h"
#include "dapl/endpoint/ud_resolve.h"
#include "dapl/event/async.h"
#include "dapl/event/evd.h"
#include "dapl/event/srq.h"
#include "dapl/memory/rmr.h"
#include "dapl/object/ia.h"
#include "dapl/util/clock.h"

/* The checks grow rarer as a drain grows older. */
#define FIRST_CHECK (50 * MICROSECOND)

void ep_post_async_broken(struct ep *ep, DAT_EP_ASYNC_ERROR_REASON reason)
{
	ia_post_async_event(ep->object.ia, DAT_ASYNC_ERROR_EP_BROKEN, ep->object.handle, (DAT_COUNT)reason);
}

static void count_end(struct ep *ep, DAT_EVENT_NUMBER number)
{
	struct ia *ia = ep->object.ia;

	ia->counters[DCNT_IA_CM_USER_REJ_RX] += number == DAT_CONNECTION_EVENT_PEER_REJECTED;
	ia->counters[DCNT_IA_CM_ERR_REFUSED] += number == DAT_CONNECTION_EVENT_NON_PEER_REJECTED;
	ia->counters[DCNT_IA_CM_ERR_TIMEOUT] += number == DAT_CONNECTION_EVENT_TIMED_OUT;
	ep_stats(ep)->disconnects += number == DAT_CONNECTION_EVENT_DISCONNECTED;
}

static void report_end(struct ep *ep)
{
	DAT_EVENT_NUMBER number = ep->drain.event;
	uint8_t data[MAX_PRIVATE_DATA];
	const struct private_data reject = { memcpy(data, ep->private_data, sizeof(data)), ep->drain.data_size };

	/* The peer may have noticed our failure, and disconnected, before we saw its completion. */
	if (ep_qp_error(ep) == QP_ERROR_FAILED && number == DAT_CONNECTION_EVENT_DISCONNECTED)
		number = DAT_CONNECTION_EVENT_BROKEN;
	if (number == DAT_CONNECTION_EVENT_BROKEN && ep->was_left_gracefully)
		number = DAT_CONNECTION_EVENT_DISCONNECTED;
	ep->has_broken = number == DAT_CONNECTION_EVENT_BROKEN;
	ep_move(ep, EP_END);
	count_end(ep, number);
	ep_publish_end(ep, number);
	ep_post_connection_event(ep, number, number == DAT_CONNECTION_EVENT_PEER_REJECTED ? &reject : NULL);
	/* Programs take this event as the sign that the endpoint will use no more of the SRQ, and free it only then. */
	if (ep->config.srq && !ep->is_being_freed)
		ep_post_async_broken(ep, DAT_EP_OTHER_ERROR);
}

static bool has_drained(const struct ep *ep)
{
	return transport_qp_has_stopped(ep->qp) && ep_queue_has_caught_up(&ep->requests) &&
	       ep_queue_has_caught_up(&ep->receives);
}

/* Flushes whatever the device has not completed. */
static void finish_drain(struct ep *ep)
{
	struct ia *ia = ep->object.ia;
	const bool was_connected = ep->state == DAT_EP_STATE_CONNECTED || ep->state == DAT_EP_STATE_DISCONNECT_PENDING;

	list_remove(&ep->drain.link);
	ep->qp_is_quiet = ep->drain.deadline && has_drained(ep);
	ep_flush_queues(ep);
	ep_notify_owner(ep, CHANGE_DRAINED);
	rmr_unbind_failed(ia);
	if (ep->receives.srq && was_connected)
		srq_note_end(ep->receives.srq);
	if (ep->drain.event)
		report_end(ep);
	else
		ep_move(ep, EP_FAIL);
	pthread_cond_broadcast(&ia->changed);
}

static void on_drain_check(struct timer *drain_check)
{
	ep_check_drains(container_of(drain_check, struct ia, drain_check));
}

/*
 * Drains end in the order in which they began, since programs expect the events in the order in which the peer caused
 * them.
 */
uint64_t ep_check_drains(struct ia *ia)
{
	list_while_first(struct ep, ep, &ia->draining, drain.link) {
		const uint64_t now = clock_now();

		if (now < ep->drain.deadline && !has_drained(ep)) {
			const uint64_t age = now + DEVICE_TIME - ep->drain.deadline;
			const uint64_t pause = FIRST_CHECK + age / 4;

			ia->drain_check.expired = on_drain_check;
			event_loop_start_timer(&ia->loop, &ia->drain_check, pause);
			return now + pause;
		}
		finish_drain(ep);
	}
	return NEVER;
}

static void start_drain(struct ep *ep, DAT_EVENT_NUMBER event)
{
	struct ia *ia = ep->object.ia;

	ep->drain.deadline = ep_stop_queues(ep) ? clock_now() + DEVICE_TIME : 0;
	ep->drain.event = event;
	list_append(&ia->draining, &ep->drain.link);
	if (ep->connection)
		cm_release(ep->connection);
	ep->connection = NULL;
	event_loop_cancel_timer(&ia->loop, &ep->timer);
	event_loop_cancel_timer(&ia->loop, &ep->keepalive);
}

void ep_begin_ending(struct ep *ep, DAT_EVENT_NUMBER number, const struct private_data *data)
{
	if (ep_establish_by_message(ep) && number == DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR)
		number = DAT_CONNECTION_EVENT_BROKEN;
	ep_release_receives(ep);
	if (ep->awaits_drain_wr)
		evd_await_drain_wr(ep->requests.evd, false);
	ep->awaits_drain_wr = ep->has_lingered = ep->is_half_closed = false;
	if (data)
		ep->drain.data_size = private_data_keep(ep->private_data, *data);
	start_drain(ep, number);
}

void ep_end_connection(struct ep *ep, DAT_EVENT_NUMBER number, const struct private_data *data)
{
	ep_begin_ending(ep, number, data);
	ep_check_drains(ep->object.ia);
}

void ep_fail(struct ep *ep)
{
	start_drain(ep, 0);
	ep_check_drains(ep->object.ia);
	ud_resolve_fail_all(ep);
}

void ep_end_at_once(struct ep *ep)
{
	if (ep_allows(ep, EP_END))
		ep_end_connection(ep, DAT_CONNECTION_EVENT_DISCONNECTED, NULL);
	if (ep_is_draining(ep))
		finish_drain(ep);
}
