/* The end of an endpoint's connection, whatever its cause. */
#include "dapl/cr.h"
#include "dapl/ep.h"
#include "dapl/evd.h"
#include "dapl/failure_log.h"
#include "dapl/ia.h"
#include "dapl/status.h"
#include "dapl/util/clock.h"

/*
 * Programs expect their receives to be flushed when dat_ep_disconnect returns. A graceful one waits this long
 * for that, which is enough unless requests are held up.
 */
#define GRACEFUL_CALL_TIME (50 * MILLISECOND)

/* On iWARP a peer's disconnect flushes the QP before the connection manager hears of it. */
#define EXPLANATION_TIME (100 * MILLISECOND)

/* A peer's disconnect can overtake its acknowledgement of our last requests. */
#define ACKNOWLEDGEMENT_TIME (50 * MILLISECOND)

/* In nanoseconds: 10 MB/s. */
enum {
	SLOWEST_BYTE_TIME = 100
};

static void count_end(struct ep *ep, DAT_EVENT_NUMBER number)
{
	struct ia *ia = ep->object.ia;

	ia->counters[DCNT_IA_CM_USER_REJ_RX] += number == DAT_CONNECTION_EVENT_PEER_REJECTED;
	ia->counters[DCNT_IA_CM_ERR_REFUSED] += number == DAT_CONNECTION_EVENT_NON_PEER_REJECTED;
	ia->counters[DCNT_IA_CM_ERR_TIMEOUT] += number == DAT_CONNECTION_EVENT_TIMED_OUT;
	ep->counters[DCNT_EP_DISCONNECT] += ia->counting && number == DAT_CONNECTION_EVENT_DISCONNECTED;
}

static void post_broken(struct ep *ep, DAT_EP_ASYNC_ERROR_REASON reason)
{
	ia_post_async_event(ep->object.ia, DAT_ASYNC_ERROR_EP_BROKEN, ep->object.handle, (DAT_COUNT)reason);
}

void ep_end_connection(struct ep *ep, DAT_EVENT_NUMBER number, const struct private_data *data)
{
	struct ia *ia = ep->object.ia;
	const bool device_is_flushing = ep_stop_queues(ep);

	if (ep->connection)
		cm_release(ep->connection);
	ep->connection = NULL;
	progress_cancel_timer(&ia->progress, &ep->timer);
	progress_cancel_timer(&ia->progress, &ep->keepalive);
	ep_flush_queues(ep, device_is_flushing);
	rmr_unbind_failed(ia);
	if (ep->state == DAT_EP_STATE_DISCONNECT_PENDING)
		evd_await_marker(ep->requests.evd, false);
	/* The peer may have noticed our failure, and disconnected, before we saw its completion. */
	if (ep_health(ep) == FAILED) {
		log_failed_operation(ep);
		number = number == DAT_CONNECTION_EVENT_DISCONNECTED ? DAT_CONNECTION_EVENT_BROKEN : number;
	}
	ep_move(ep, EP_END);
	count_end(ep, number);
	ep_post_connection_event(ep, number, data);
	/* Programs take this as the sign that it will use no more of the SRQ, and free it only then. */
	if (ep->config.srq && object_find(ia, ep->object.handle, OBJECT_EP))
		post_broken(ep, DAT_EP_OTHER_ERROR);
	pthread_cond_broadcast(&ia->changed);
}

static DAT_EVENT_NUMBER event_for(DAT_EP_STATE state, enum connection_end end)
{
	static const DAT_EVENT_NUMBER while_connecting[] = {
		[END_REJECTED] = DAT_CONNECTION_EVENT_PEER_REJECTED,
		[END_REFUSED] = DAT_CONNECTION_EVENT_NON_PEER_REJECTED,
		[END_UNREACHABLE] = DAT_CONNECTION_EVENT_UNREACHABLE,
		[END_DISCONNECTED] = DAT_CONNECTION_EVENT_NON_PEER_REJECTED,
		[END_FAILED] = DAT_CONNECTION_EVENT_BROKEN,
	};

	if (state == DAT_EP_STATE_ACTIVE_CONNECTION_PENDING)
		return while_connecting[end];
	if (state == DAT_EP_STATE_COMPLETION_PENDING)
		return DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR;
	return end == END_DISCONNECTED ? DAT_CONNECTION_EVENT_DISCONNECTED : DAT_CONNECTION_EVENT_BROKEN;
}

/* Requests that the peer has carried out should not be reported as flushed. */
static bool awaits_acknowledgement(const struct ep *ep)
{
	return !ep->connection->ends_in_order && ep_queue_backlog(&ep->requests) && ep_health(ep) == HEALTHY;
}

void connection_report_end(struct connection *connection, enum connection_end end, struct private_data data)
{
	struct ep *ep = connection->ep;

	if (connection->exchange) {
		exchange_fail(connection->exchange, end, data);
		return;
	}
	if (!ep) {
		cr_release_connection(connection->cr);
		return;
	}
	/* Only a connected peer disconnects, so its word that it was connected got lost or overtaken. */
	if (end == END_DISCONNECTED && ep->state == DAT_EP_STATE_COMPLETION_PENDING)
		ep_establish(ep, data);
	if (end == END_DISCONNECTED && ep->state == DAT_EP_STATE_CONNECTED && awaits_acknowledgement(ep)) {
		cm_release(connection);
		ep->connection = NULL;
		progress_start_timer(&ep->object.ia->progress, &ep->timer, ACKNOWLEDGEMENT_TIME);
		return;
	}

	const DAT_EVENT_NUMBER number = event_for(ep->state, end);

	ep_end_connection(ep, number, number == DAT_CONNECTION_EVENT_PEER_REJECTED ? &data : NULL);
}

void ep_report_failure(struct ep *ep)
{
	ep->object.ia->counters[DCNT_IA_ASYNC_QP_ERROR]++;
	/* With an SRQ, the connection's end gives the one event. */
	if (!ep->config.srq || ep_allows(ep, EP_FAIL))
		post_broken(ep, DAT_EP_TRANSFER_TO_ERROR);
	if (ep_allows(ep, EP_END)) {
		ep_end_connection(ep, DAT_CONNECTION_EVENT_BROKEN, NULL);
	} else if (ep_allows(ep, EP_FAIL)) {
		ep_flush_queues(ep, ep_stop_queues(ep));
		ep_move(ep, EP_FAIL);
		exchange_fail_all(ep);
	}
}

void ep_on_attention(struct task *attention)
{
	struct ep *ep = container_of(attention, struct ep, attention);
	const enum health health = ep_health(ep);

	if (ep_has_datagrams(ep)) {
		if (health != HEALTHY && ep_allows(ep, EP_FAIL))
			ep_report_failure(ep);
		return;
	}
	if (health == FAILED && ep_allows(ep, EP_END))
		ep_end_connection(ep, DAT_CONNECTION_EVENT_BROKEN, NULL);
	else if (ep->state == DAT_EP_STATE_DISCONNECT_PENDING && !ep_queue_backlog(&ep->requests))
		ep_end_connection(ep, DAT_CONNECTION_EVENT_DISCONNECTED, NULL);
	else if (health == FLUSHING && ep->state == DAT_EP_STATE_CONNECTED)
		progress_start_timer(&ep->object.ia->progress, &ep->timer, EXPLANATION_TIME);
}

/* A send that the peer never takes must not hold the connection for ever. */
static void linger_while_requests_finish(struct ep *ep)
{
	const uint32_t left = ep_queue_backlog(&ep->requests);

	if (left == 0 || left == ep->requests_left) {
		ep_end_connection(ep, DAT_CONNECTION_EVENT_DISCONNECTED, NULL);
		return;
	}
	ep->requests_left = left;
	/* Suppressed requests make progress unseen, so the bytes that are left earn more time. */
	progress_start_timer(&ep->object.ia->progress, &ep->timer,
			     ep->object.ia->disconnect_timeout +
				     ep_queue_backlog_bytes(&ep->requests) * SLOWEST_BYTE_TIME);
}

void ep_on_timer(struct timer *timer)
{
	struct ep *ep = container_of(timer, struct ep, timer);

	if (ep->state == DAT_EP_STATE_DISCONNECT_PENDING)
		linger_while_requests_finish(ep);
	else if (ep->state == DAT_EP_STATE_CONNECTED)
		ep_end_connection(ep, ep->connection ? DAT_CONNECTION_EVENT_BROKEN : DAT_CONNECTION_EVENT_DISCONNECTED,
				  NULL);
	else
		ep_end_connection(ep, DAT_CONNECTION_EVENT_TIMED_OUT, NULL);
}

/* The mutex is released meanwhile, so the endpoint may be gone afterwards. */
static void wait_briefly_for_end(struct ia *ia, DAT_EP_HANDLE ep_handle)
{
	const struct timespec deadline = clock_timespec(clock_now() + GRACEFUL_CALL_TIME);
	const struct ep *ep;

	do
		ep = (struct ep *)object_find(ia, ep_handle, OBJECT_EP);
	while (ep && ep->state == DAT_EP_STATE_DISCONNECT_PENDING &&
	       pthread_cond_clockwait(&ia->changed, &ia->mutex, CLOCK_MONOTONIC, &deadline) == 0);
}

static void disconnect_gracefully(struct ep *ep)
{
	struct ia *ia = ep->object.ia;
	DAT_EP_HANDLE ep_handle = ep->object.handle;

	ep_move(ep, EP_LINGER);
	evd_await_marker(ep->requests.evd, true);
	if ((!ep_queue_backlog(&ep->requests) && !transport_qp_has_sends_in_flight(ep->qp)) || !ep_post_marker(ep)) {
		ep_end_connection(ep, DAT_CONNECTION_EVENT_DISCONNECTED, NULL);
		return;
	}
	ep->requests_left = 0;
	linger_while_requests_finish(ep);
	wait_briefly_for_end(ia, ep_handle);
}

DAT_RETURN ep_disconnect(DAT_EP_HANDLE ep_handle, DAT_CLOSE_FLAGS flags)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);
	const bool graceful = flags == DAT_CLOSE_GRACEFUL_FLAG;

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);

	struct ep *ep = (struct ep *)object_of(ep_handle);

	if (graceful ? ep->state == DAT_EP_STATE_DISCONNECT_PENDING : flags != DAT_CLOSE_ABRUPT_FLAG)
		return bad_argument(2);
	if (ep->state == DAT_EP_STATE_DISCONNECTED || ep_has_datagrams(ep))
		return DAT_SUCCESS;
	if (!ep_allows(ep, EP_END))
		return ep_wrong_state(ep);
	if (graceful && ep_allows(ep, EP_LINGER) && ep->connection && ep->requests.evd)
		disconnect_gracefully(ep);
	else
		ep_end_connection(ep, DAT_CONNECTION_EVENT_DISCONNECTED, NULL);
	return DAT_SUCCESS;
}
