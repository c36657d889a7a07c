/* The beginning of an endpoint's connection, in both roles. */
#include "dapl/endpoint/ep.h"
#include "dapl/endpoint/ud_resolve.h"
#include "dapl/event/evd.h"
#include "dapl/net/interface.h"
#include "dapl/object/ia.h"
#include "dapl/util/clock.h"
#include "dapl/util/log.h"
#include "dapl/util/status.h"

static const char *event_name(DAT_EVENT_NUMBER number)
{
	/* In the order of the events' numbers. */
	static const char *const names[] = { "established",  "rejected by the peer",
					     "refused",	     "the accept has failed",
					     "disconnected", "broken",
					     "timed out",    "unreachable" };

	return names[number - DAT_CONNECTION_EVENT_ESTABLISHED];
}

void ep_post_connection_event(struct ep *ep, DAT_EVENT_NUMBER number, const struct private_data *data)
{
	DAT_EVENT event = empty_event(number);
	DAT_CONNECTION_EVENT_DATA *about = &event.event_data.connect_event_data;

	log_message(LOG_CONNECTIONS, "endpoint %p: %s", (void *)ep->object.handle, event_name(number));
	if (ep->group) {
		ep->group->report(ep->group, ep, number, data ? *data : NO_PRIVATE_DATA);
		return;
	}
	about->ep_handle = ep->object.handle;
	if (data) {
		about->private_data = ep->private_data;
		about->private_data_size = private_data_keep(ep->private_data, *data);
	}
	evd_post_connection_event(ep->config.connect_evd, &event);
}

DAT_RETURN ep_check_ready(const struct ep *ep, enum ep_cause cause)
{
	if (!ep_allows(ep, cause) || ep->group)
		return ep_wrong_state(ep);
	if (!ep->config.connect_evd)
		return bad_handle(DAT_INVALID_HANDLE_EVD_CONN);
	return ep->qp ? DAT_SUCCESS : bad_state(DAT_INVALID_STATE_EP_NOTREADY);
}

struct conn_param ep_conn_param(const struct ep *ep, struct private_data data)
{
	return (struct conn_param){
		.qp = ep->qp,
		.reads_in = ep->config.attr.max_rdma_read_in,
		.reads_out = ep->config.attr.max_rdma_read_out,
		.path = ep->config.path,
		.data = data,
	};
}

/* The connection manager and the device report separately, but ESTABLISHED must come before the first receive. */
static void hold_receives(struct ep *ep)
{
	if (!ep->receives.evd)
		return;
	evd_lock(ep->receives.evd);
	evd_hold_events(ep->receives.evd, &ep->receives);
	evd_unlock(ep->receives.evd);
}

void ep_release_receives(struct ep *ep)
{
	if (!ep->receives.evd)
		return;
	evd_lock(ep->receives.evd);
	evd_release_events(ep->receives.evd, &ep->receives);
	evd_unlock(ep->receives.evd);
}

static void attach(struct ep *ep, struct connection *connection)
{
	hold_receives(ep);
	connection->ep = ep;
	connection->cr = NULL;
	ep->connection = connection;
	ep->ends = connection->ends;
}

/* The arguments that the three connect calls share. The time-out is at that position, and the data follows it. */
struct attempt {
	DAT_TIMEOUT timeout;
	unsigned int timeout_position;
	struct private_data data;
	DAT_QOS qos;
};

static void end_as_timed_out(struct timer *timer)
{
	ep_end_connection(container_of(timer, struct ep, timer), DAT_CONNECTION_EVENT_TIMED_OUT, NULL);
}

DAT_RETURN ep_start_connecting(struct ep *ep, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
			       struct private_data data)
{
	struct ia *ia = ep->object.ia;
	const struct conn_param conn_param = ep_conn_param(ep, data);
	struct connection *connection;
	const DAT_RETURN ret = cm_connect(ia->cm, address, qualifier, &conn_param, &connection);

	if (ret != DAT_SUCCESS)
		return ret;
	attach(ep, connection);
	ep_move(ep, EP_CONNECT);
	ia->counters[DCNT_IA_CM_REQ_TX]++;
	ep_stats(ep)->connects++;
	return DAT_SUCCESS;
}

static DAT_RETURN start_connecting(struct ep *ep, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
				   const struct attempt *attempt)
{
	if (attempt->timeout == 0)
		return bad_argument(attempt->timeout_position);
	if (attempt->qos != DAT_QOS_BEST_EFFORT)
		return not_supported();

	DAT_RETURN ret =
		private_data_check(attempt->data, ep->object.ia->info.max_connect_data, attempt->timeout_position + 1);

	if (ret == DAT_SUCCESS && ep_has_datagrams(ep))
		return ud_resolve_request(ep, address, qualifier, attempt->data);
	if (ret == DAT_SUCCESS)
		ret = ep_check_ready(ep, EP_CONNECT);
	if (ret == DAT_SUCCESS)
		ret = ep_start_connecting(ep, address, qualifier, attempt->data);
	if (ret == DAT_SUCCESS && attempt->timeout != DAT_TIMEOUT_INFINITE)
		ep_start_timer(ep, end_as_timed_out, attempt->timeout * MICROSECOND);
	return ret;
}

DAT_RETURN ep_connect(DAT_EP_HANDLE ep_handle, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout,
		      DAT_COUNT data_size, DAT_PVOID data, DAT_QOS qos, DAT_CONNECT_FLAGS flags)
{
	const struct attempt attempt = { timeout, 4, { data, data_size }, qos };
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	if (!address)
		return bad_argument(2);
	if (qualifier == 0)
		return bad_argument(3);
	if (flags != DAT_CONNECT_DEFAULT_FLAG)
		return not_supported();
	return start_connecting(ep_of(ep_handle), address, qualifier, &attempt);
}

DAT_RETURN ep_common_connect(DAT_EP_HANDLE ep_handle, DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout,
			     DAT_COUNT data_size, DAT_PVOID data)
{
	const struct attempt attempt = { timeout, 3, { data, data_size }, DAT_QOS_BEST_EFFORT };
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	if (ia->info.address_has_no_port)
		return not_supported();

	const union address service = address ? address_copy(address) : (union address){ 0 };

	if (!address_port(&service))
		return bad_argument(2);
	return start_connecting(ep_of(ep_handle), address, address_port(&service), &attempt);
}

DAT_RETURN ep_dup_connect(DAT_EP_HANDLE ep_handle, DAT_EP_HANDLE model_handle, DAT_TIMEOUT timeout, DAT_COUNT data_size,
			  DAT_PVOID data, DAT_QOS qos)
{
	const struct attempt attempt = { timeout, 3, { data, data_size }, qos };
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);
	const struct ep *model = ia ? ep_find(ia, model_handle) : NULL;

	if (!model)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	if (model->state != DAT_EP_STATE_CONNECTED)
		return ep_wrong_state(model);
	return start_connecting(ep_of(ep_handle), &model->ends.remote_address.any, model->ends.remote_qualifier,
				&attempt);
}

void ep_accept(struct ep *ep, struct connection *connection, struct private_data data)
{
	const struct conn_param conn_param = ep_conn_param(ep, data);

	if (connection)
		attach(ep, connection);
	ep_move(ep, EP_ACCEPT);
	if (!connection || !cm_accept(connection, &conn_param))
		ep_end_connection(ep, DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR, NULL);
}

void ep_finish_opening(struct ep *ep)
{
	ep_notify_owner(ep, CHANGE_ANNOUNCED);
	ep_release_receives(ep);
}

void ep_establish(struct ep *ep, struct private_data data)
{
	const bool requested = ep->state == DAT_EP_STATE_ACTIVE_CONNECTION_PENDING;

	if (!ep_allows(ep, EP_ESTABLISH))
		return;
	event_loop_cancel_timer(&ep->object.ia->loop, &ep->timer);
	ep->ends = ep->connection->ends;
	ep_move(ep, EP_ESTABLISH);
	ep_start_keepalive(ep, requested);
	ep->object.ia->counters[requested ? DCNT_IA_CM_ACTIVE_EST : DCNT_IA_CM_PASSIVE_EST]++;
	ep->is_requester = requested;
	if (!ep->group)
		ep_notify_owner(ep, CHANGE_CONNECTED);
	ep_post_connection_event(ep, DAT_CONNECTION_EVENT_ESTABLISHED, requested ? &data : NULL);
	if (!ep->group)
		ep_finish_opening(ep);
	if (ep_qp_error(ep) != QP_ERROR_NONE)
		event_loop_defer(&ep->object.ia->loop, &ep->error_task);
}

bool ep_establish_by_message(struct ep *ep)
{
	struct evd *evd = ep->receives.evd;

	if (ep->state != DAT_EP_STATE_COMPLETION_PENDING || !evd)
		return false;
	evd_lock(evd);
	evd_drain(evd);
	const bool has_message = ep->receives.has_early_message;
	evd_unlock(evd);

	if (has_message) {
		cm_note_traffic(ep->connection);
		ep_establish(ep, NO_PRIVATE_DATA);
	}
	return has_message;
}
