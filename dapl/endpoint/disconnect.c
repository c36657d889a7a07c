/* What ends an endpoint's connection: the consumer, the peer, a failure or a timer. */
#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/object/ia.h"
#include "dapl/util/status.h"

/*
 * Programs of DAPL 2.1.10 expect their receives to be flushed when dat_ep_disconnect returns. Where that needs the
 * peer's answer, the call waits this long, without the mutex. After one wait has timed out, no call waits for a while,
 * so that many stalled peers cost a program one wait in all.
 */
#define PEER_CALL_TIME (50 * MILLISECOND)
#define NO_WAITING_TIME SECOND

/* How long a half-closed connection waits for the peer's last acknowledgement. */
#define HALF_CLOSED_TIME (500 * MILLISECOND)

/* How long an abrupt disconnect waits for its drain request. */
#define DRAIN_WR_TIME (10 * MILLISECOND)

/*
 * How long a failed completion waits for its cause to be reported. On iWARP a peer's disconnect flushes the QP before
 * the connection manager hears of it; elsewhere the device may not have told the peer yet.
 */
#define EXPLANATION_TIME (100 * MILLISECOND)

/* How long a connection's end waits for acknowledgements that are known, or likely, to be on their way. */
#define ACKNOWLEDGEMENT_TIME (200 * MILLISECOND)

/* In nanoseconds, which makes 10 MB/s. */
enum {
	SLOWEST_BYTE_TIME = 100
};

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

void ep_start_timer(struct ep *ep, void (*expired)(struct timer *timer), uint64_t delay)
{
	ep->timer.expired = expired;
	event_loop_start_timer(&ep->object.ia->loop, &ep->timer, delay);
}

static void end_as_disconnected(struct timer *timer)
{
	ep_end_connection(container_of(timer, struct ep, timer), DAT_CONNECTION_EVENT_DISCONNECTED, NULL);
}

static void end_as_broken(struct timer *timer)
{
	ep_end_connection(container_of(timer, struct ep, timer), DAT_CONNECTION_EVENT_BROKEN, NULL);
}

/* Requests that the peer has carried out should not be reported as flushed. */
static bool awaits_acknowledgement(const struct ep *ep)
{
	return !ep->connection->ends_in_order && ep_queue_backlog(&ep->requests) && ep_qp_error(ep) == QP_ERROR_NONE;
}

void ep_report_end(struct ep *ep, enum connection_end end, struct private_data data)
{
	ep->was_ended_by_peer = ep->state != DAT_EP_STATE_DISCONNECT_PENDING;
	/* Only a connected peer disconnects, so its confirmation must have been lost or overtaken. */
	if (end == END_DISCONNECTED && ep->state == DAT_EP_STATE_COMPLETION_PENDING)
		ep_establish(ep, data);

	/* The member of a group may be lingering only because the peer has closed another. */
	const bool is_connected =
		ep->state == DAT_EP_STATE_CONNECTED || (ep->group && ep->state == DAT_EP_STATE_DISCONNECT_PENDING);

	if (end == END_DISCONNECTED && is_connected && awaits_acknowledgement(ep)) {
		cm_release(ep->connection);
		ep->connection = NULL;
		ep_start_timer(ep, end_as_disconnected, ACKNOWLEDGEMENT_TIME);
		return;
	}

	const DAT_EVENT_NUMBER number = event_for(ep->state, ep->is_half_closed ? END_DISCONNECTED : end);

	ep_end_connection(ep, number, number == DAT_CONNECTION_EVENT_PEER_REJECTED ? &data : NULL);
}

void ep_report_failure(struct ep *ep)
{
	ep->object.ia->counters[DCNT_IA_ASYNC_QP_ERROR]++;
	/* An endpoint with an SRQ gets its one event when the connection ends. */
	if (!ep->config.srq || ep_allows(ep, EP_FAIL))
		ep_post_async_broken(ep, DAT_EP_TRANSFER_TO_ERROR);
	if (ep_allows(ep, EP_END))
		ep_end_connection(ep, DAT_CONNECTION_EVENT_BROKEN, NULL);
	else if (ep_allows(ep, EP_FAIL))
		ep_fail(ep);
}

static void finish_lingering(struct ep *ep)
{
	if (!ep->group || ep->is_half_closed) {
		ep_end_connection(ep, DAT_CONNECTION_EVENT_DISCONNECTED, NULL);
		return;
	}
	ep->has_lingered = true;
	event_loop_cancel_timer(&ep->object.ia->loop, &ep->timer);
	event_loop_defer(&ep->object.ia->loop, &ep->group->progress);
}

void ep_on_error_task(struct task *error_task)
{
	struct ep *ep = container_of(error_task, struct ep, error_task);
	const enum qp_error qp_error = ep_qp_error(ep);

	if (ep_has_datagrams(ep)) {
		if (qp_error != QP_ERROR_NONE && ep_allows(ep, EP_FAIL))
			ep_report_failure(ep);
		return;
	}
	if (!ep_allows(ep, EP_END))
		return;
	ep_establish_by_message(ep);

	const bool is_connected = ep->state == DAT_EP_STATE_CONNECTED && ep->connection;

	if (qp_error == QP_ERROR_FAILED && (!is_connected || transport_qp_has_failed(ep->qp)))
		ep_end_connection(ep, DAT_CONNECTION_EVENT_BROKEN, NULL);
	else if (qp_error != QP_ERROR_FAILED && ep->awaits_drain_wr && !ep_work_left(ep))
		finish_lingering(ep);
	else if (qp_error != QP_ERROR_NONE && is_connected)
		ep_start_timer(ep, end_as_broken, EXPLANATION_TIME);
}

void ep_end_abruptly(struct ep *ep)
{
	const bool is_connected = ep->state == DAT_EP_STATE_CONNECTED || ep->state == DAT_EP_STATE_DISCONNECT_PENDING;

	if (!ep_allows(ep, EP_END) || ep->is_half_closed)
		return;
	if (is_connected && ep->connection && transport_qp_half_close(ep->qp)) {
		ep->is_half_closed = true;
		ep_move(ep, EP_LINGER);
		ep_notify_owner(ep, CHANGE_LEAVING);
		ep_start_timer(ep, end_as_disconnected, HALF_CLOSED_TIME);
	} else {
		ep_end_connection(ep, DAT_CONNECTION_EVENT_DISCONNECTED, NULL);
	}
}

/* A send that the peer never takes must not hold the connection for ever. */
static void linger_while_requests_finish(struct timer *timer)
{
	struct ep *ep = container_of(timer, struct ep, timer);
	const uint32_t left = ep_work_left(ep);

	if (left == 0 && ep->group) {
		finish_lingering(ep);
		return;
	}
	/* An owner's work can also grow, since it still answers the peer. */
	if (left == 0 || left >= ep->requests_left) {
		ep_end_abruptly(ep);
		return;
	}
	ep->requests_left = left;
	/* Suppressed requests make progress unseen, so the bytes that are left earn more time. */
	ep_start_timer(ep, linger_while_requests_finish,
		       ep->object.ia->disconnect_timeout + ep_queue_backlog_bytes(&ep->requests) * SLOWEST_BYTE_TIME);
}

/* Checks the drains itself, because a proxy agent calls this on the progress thread, which would do so otherwise. */
static struct ep *wait_for_end(struct ep *ep)
{
	struct ia *ia = ep->object.ia;
	DAT_EP_HANDLE ep_handle = ep->object.handle;
	const uint64_t began_at = clock_now();
	const uint64_t deadline = began_at < ia->no_waiting_until ? 0 : began_at + PEER_CALL_TIME;

	for (; ep; ep = ep_find(ia, ep_handle)) {
		const uint64_t next_check = ep_check_drains(ia);

		if (ep_is_draining(ep))
			ia_wait_until(ia, next_check);
		else if (ep->state == DAT_EP_STATE_DISCONNECT_PENDING && clock_now() < deadline)
			ia_wait_until(ia, deadline);
		else
			break;
	}
	if (ep && ep->state == DAT_EP_STATE_DISCONNECT_PENDING && deadline)
		ia->no_waiting_until = deadline + NO_WAITING_TIME;
	return ep;
}

static bool is_open_to_peer(const struct ep *ep)
{
	return ep->state == DAT_EP_STATE_CONNECTED && ep->connection && !ep->connection->ends_in_order &&
	       ep_qp_error(ep) == QP_ERROR_NONE;
}

static bool awaits_drain_wr(const struct ep *ep)
{
	return is_open_to_peer(ep) && ep_queue_backlog(&ep->requests);
}

static bool peer_is_storing(const struct ep *ep)
{
	return ep->state == DAT_EP_STATE_CONNECTED && ep->connection && transport_qp_peer_is_storing(ep->qp);
}

/* Lets go of the mutex while the condition holds. Returns null if the endpoint has been freed meanwhile. */
static struct ep *wait_while(struct ep *ep, bool (*condition)(const struct ep *ep), uint64_t longest,
			     uint64_t *no_wait_until)
{
	struct ia *ia = ep->object.ia;
	DAT_EP_HANDLE ep_handle = ep->object.handle;
	const uint64_t deadline = clock_now() + longest;

	if (clock_now() < *no_wait_until)
		return ep;
	for (uint32_t round = 0; ep && condition(ep); round++) {
		if (clock_now() > deadline) {
			*no_wait_until = deadline + NO_WAITING_TIME;
			break;
		}
		ia_step_out(ia);
		back_off(round);
		ia_step_in(ia);
		ep = ep_find(ia, ep_handle);
	}
	return ep;
}

static bool manager_is_sending(const struct ep *ep)
{
	const struct ia *ia = ep->object.ia;

	return ia->info.is_sending && ia->info.is_sending(ia->cm);
}

/* The program may exit at once, and what has not left by then would never tell the peer. */
struct ep *ep_wait_for_end(struct ep *ep)
{
	ep = wait_for_end(ep);
	return ep ? wait_while(ep, manager_is_sending, ACKNOWLEDGEMENT_TIME, &ep->object.ia->no_send_wait_until) : NULL;
}

struct ep *ep_let_finished_requests_show(struct ep *ep)
{
	uint64_t *no_wait_until = &ep->object.ia->no_request_wait_until;

	if (clock_now() < *no_wait_until)
		return ep;
	/*
	 * Many drivers flush every request since the last completion, finished or not. So a drain request goes first.
	 */
	if (is_open_to_peer(ep) && ep_queue_ends_suppressed(&ep->requests) &&
	    ep_post_hidden(ep, &ep->requests.drain_wr))
		return wait_while(ep, awaits_drain_wr, DRAIN_WR_TIME, no_wait_until);
	return wait_while(ep, peer_is_storing, ACKNOWLEDGEMENT_TIME, no_wait_until);
}

struct ep *ep_disconnect_abruptly(struct ep *ep)
{
	ep = ep_let_finished_requests_show(ep);
	if (!ep)
		return NULL;
	ep_end_abruptly(ep);
	return ep_wait_for_end(ep);
}

struct ep *ep_finish_ending(struct ep *ep)
{
	if (ep_is_draining(ep) || ep->is_half_closed)
		ep = wait_for_end(ep);
	if (ep && ep->is_half_closed)
		ep_end_connection(ep, DAT_CONNECTION_EVENT_DISCONNECTED, NULL);
	return ep;
}

void ep_linger(struct ep *ep)
{
	if (!ep_allows(ep, EP_END) || ep->state == DAT_EP_STATE_DISCONNECT_PENDING)
		return;
	if (ep->group && !ep->connection) /* its wait for acknowledgements will end it */
		return;
	if (!ep_allows(ep, EP_LINGER) || !ep->connection) {
		ep_end_connection(ep, DAT_CONNECTION_EVENT_DISCONNECTED, NULL);
		return;
	}
	ep_move(ep, EP_LINGER);
	ep_notify_owner(ep, CHANGE_LEAVING);
	/* An owner suppresses nothing, so it needs no drain request. */
	if (!ep_work_left(ep) || !(ep->config.owner || ep_post_hidden(ep, &ep->requests.drain_wr))) {
		finish_lingering(ep);
		return;
	}
	ep->awaits_drain_wr = true;
	evd_await_drain_wr(ep->requests.evd, true);
	ep->requests_left = UINT32_MAX;
	linger_while_requests_finish(&ep->timer);
}

/*
 * DAPL 2.1.10 reported BROKEN only to a program that had polled the failed completion. A program that disconnects
 * without having polled it waits for DISCONNECTED alone.
 */
static void withdraw_broken(struct ep *ep)
{
	struct evd *evd = ep->config.connect_evd;

	evd_lock(evd);
	for (uint32_t position = evd->events.count; ep->has_broken && position > 0; position--) {
		DAT_EVENT *event = &event_list_at(&evd->events, position - 1)->event;

		if (event->event_number == DAT_CONNECTION_EVENT_BROKEN &&
		    event->event_data.connect_event_data.ep_handle == ep->object.handle) {
			event->event_number = DAT_CONNECTION_EVENT_DISCONNECTED;
			ep->has_broken = false;
		}
	}
	evd_unlock(evd);
}

static void disconnect_gracefully(struct ep *ep)
{
	ep->was_left_gracefully = true;
	if (ep->state == DAT_EP_STATE_DISCONNECT_PENDING)
		return;
	if (ep->has_broken)
		withdraw_broken(ep);
	ep_linger(ep);
	ep_wait_for_end(ep);
}

DAT_RETURN ep_disconnect(DAT_EP_HANDLE ep_handle, DAT_CLOSE_FLAGS flags)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	if (flags != DAT_CLOSE_GRACEFUL_FLAG && flags != DAT_CLOSE_ABRUPT_FLAG)
		return bad_argument(2);

	struct ep *ep = ep_of(ep_handle);

	if (ep_has_datagrams(ep))
		return DAT_SUCCESS;
	if (ep->group || (!ep_allows(ep, EP_END) && !ep_is_draining(ep) && ep->state != DAT_EP_STATE_DISCONNECTED))
		return ep_wrong_state(ep);
	if (flags == DAT_CLOSE_GRACEFUL_FLAG)
		disconnect_gracefully(ep);
	else
		ep_disconnect_abruptly(ep);
	return DAT_SUCCESS;
}
