/* The requester: resolve the address, then the route, then connect. */
#include <errno.h>

#include "dapl/net/interface.h"
#include "dapl/util/clock.h"
#include "dapl/util/thread.h"
#include "openib_cma/cma.h"
#include "openib_common/verbs/qp.h"

enum {
	MOST_RETRIES = 7, /* for a missing receive, 7 means for ever */
	IB_CONSUMER_REJECT = 28,
};

static bool resolve_address(struct cma_connection *connection)
{
	struct cm *cm = connection->owner.cm;
	struct connection_ends *ends = &connection->core.ends;
	union address service = cma_service_address(ends->remote_address, ends->remote_qualifier);

	connection->tries_left--;
	return rdma_resolve_addr(connection->owner.id, &cm->address.any, &service.any,
				 cm->address_resolving.timeout_ms) == 0;
}

static bool resolve_route(struct cma_connection *connection)
{
	connection->tries_left--;
	return rdma_resolve_route(connection->owner.id, connection->owner.cm->route_resolving.timeout_ms) == 0;
}

static void set_option(const struct cma_connection *connection, int option, uint8_t value)
{
	if (rdma_set_option(connection->owner.id, RDMA_OPTION_ID, option, &value, sizeof(value)) != 0)
		cma_failure("rdma_set_option");
}

/* The request carries both options to the acceptor. */
static bool begin_route(struct cma_connection *connection)
{
	struct cm *cm = connection->owner.cm;

	if (cma_traffic_class(connection))
		set_option(connection, RDMA_OPTION_ID_TOS, cma_traffic_class(connection));
	if (cm->ack_timer >= 0 && !device_is_iwarp(cm->device))
		set_option(connection, RDMA_OPTION_ID_ACK_TIMEOUT, (uint8_t)cm->ack_timer);
	connection->tries_left = cm->route_resolving.tries;
	return cma_is_on_our_port(connection) && resolve_route(connection);
}

void cma_join_caller(struct cma_connection *connection)
{
	if (!connection->has_caller)
		return;
	pthread_join(connection->caller, NULL);
	event_loop_cancel_task(connection->owner.cm->loop, &connection->call_failure);
	connection->has_caller = false;
}

static void note_answer(struct cma_connection *connection)
{
	cma_join_caller(connection);
	if (connection->awaits_answer)
		qp_release(connection->qp);
	connection->awaits_answer = false;
}

static void on_call_failure(struct task *call_failure)
{
	struct cma_connection *connection = container_of(call_failure, struct cma_connection, call_failure);

	if (connection->stage == CMA_DISCONNECTING) {
		cma_connection_free(connection);
		return;
	}
	note_answer(connection);
	cma_report_end(connection, connection->call_error == ECONNREFUSED ? END_REFUSED : END_UNREACHABLE);
}

static void *call(void *argument)
{
	struct cma_connection *connection = argument;

	if (rdma_connect(connection->owner.id, &connection->param) != 0) {
		connection->call_error = errno;
		event_loop_defer(connection->owner.cm->loop, &connection->call_failure);
	}
	return NULL;
}

static bool send_request(struct cma_connection *connection)
{
	if (!device_is_iwarp(connection->owner.cm->device)) {
		if (rdma_connect(connection->owner.id, &connection->param) != 0)
			return false;
		connection->requested_at = clock_now();
		return true;
	}
	task_init(&connection->call_failure, on_call_failure);
	connection->has_caller = thread_start(&connection->caller, call, connection);
	connection->qp->is_held = connection->awaits_answer = connection->has_caller;
	return connection->has_caller;
}

static bool may_try_again(const struct cma_connection *connection, const struct rdma_cm_event *event)
{
	return event->status == -ETIMEDOUT && connection->tries_left > 0;
}

static void on_reject(struct cma_connection *connection, const struct rdma_cm_event *event)
{
	static const uint8_t no_header[CMA_REJECT_HEADER_SIZE];
	const struct private_data sent = cma_event_data(event);
	const bool from_above_kernel =
		device_is_iwarp(connection->owner.cm->device) || event->status == IB_CONSUMER_REJECT;

	/* A provider's own refusal has no data, which arrives as zeros. */
	if (!from_above_kernel || sent.size < CMA_REJECT_HEADER_SIZE ||
	    memcmp(sent.bytes, no_header, sizeof(no_header)) == 0) {
		cma_report_end(connection, END_REFUSED);
		return;
	}

	const struct private_data data = {
		.bytes = (const uint8_t *)sent.bytes + CMA_REJECT_HEADER_SIZE,
		.size = sent.size - CMA_REJECT_HEADER_SIZE,
	};

	connection_report_end(&connection->core, END_REJECTED, data);
}

static void on_accept(struct cma_connection *connection, const struct rdma_cm_event *event)
{
	/* On iWARP the kernel has readied the QP and confirmed the connection, and reports ESTABLISHED. */
	if (event->event == RDMA_CM_EVENT_CONNECT_RESPONSE &&
	    (!cma_ready_qp(connection) || rdma_establish(connection->owner.id) != 0)) {
		cma_report_end(connection, END_FAILED);
		return;
	}
	connection->stage = CMA_CONNECTED;
	connection->qp->is_established = true;
	connection->core.ends.local_qualifier = ntohs(rdma_get_src_port(connection->owner.id));
	connection_report_established(&connection->core, cma_event_data(event));
}

void cma_on_connecting_event(struct cma_connection *connection, const struct rdma_cm_event *event)
{
	enum connection_end end = END_UNREACHABLE;
	bool going_on = false;

	connection->requested_at = 0;
	note_answer(connection);
	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_ERROR:
		going_on = may_try_again(connection, event) && resolve_address(connection);
		break;
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		going_on = begin_route(connection);
		break;
	case RDMA_CM_EVENT_ROUTE_ERROR:
		going_on = may_try_again(connection, event) && resolve_route(connection);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		going_on = send_request(connection);
		break;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
	case RDMA_CM_EVENT_ESTABLISHED:
		on_accept(connection, event);
		return;
	case RDMA_CM_EVENT_REJECTED:
		on_reject(connection, event);
		return;
	case RDMA_CM_EVENT_UNREACHABLE:
		break;
	case RDMA_CM_EVENT_CONNECT_ERROR: /* as cxgb4 says for a host that does not answer */
		end = event->status == -ECONNREFUSED ? END_REFUSED : END_UNREACHABLE;
		break;
	default:
		end = END_FAILED;
		break;
	}
	if (!going_on)
		cma_report_end(connection, end);
}

static DAT_RETURN read_address(const struct cm *cm, const DAT_SOCK_ADDR *given, union address *address)
{
	*address = address_copy(given);
	if (address->any.sa_family != cm->address.any.sa_family)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
	/* A scope that came from the peer names one of the peer's interfaces. */
	if (address->any.sa_family == AF_INET6)
		address->v6.sin6_scope_id = cm->address.v6.sin6_scope_id;
	*address = cma_service_address(*address, 0);
	return DAT_SUCCESS;
}

static void set_conn_param(struct cma_connection *connection, const struct conn_param *conn_param)
{
	const struct ibv_device_attr *device = &connection->owner.cm->device->attr;
	/*
	 * On siw a read that waits for its turn holds up the answers to the peer's reads, and two such ends deadlock.
	 */
	const DAT_COUNT least_reads = device->vendor_id == SOFT_IWARP_VENDOR ? device->max_qp_rd_atom : 0;

	if (conn_param->data.size)
		memcpy(connection->connect_data, conn_param->data.bytes, (size_t)conn_param->data.size);
	connection->qp = conn_param->qp;
	connection->path = conn_param->path;
	connection->param = (struct rdma_conn_param){
		.private_data = connection->connect_data,
		.private_data_len = (uint8_t)conn_param->data.size,
		.responder_resources =
			usable_read_depth(MAX(conn_param->reads_in, least_reads), device->max_qp_rd_atom),
		.initiator_depth =
			usable_read_depth(MAX(conn_param->reads_out, least_reads), device->max_qp_init_rd_atom),
		.flow_control = 1,
		.retry_count = MOST_RETRIES,
		.rnr_retry_count = MOST_RETRIES,
		.qp_num = conn_param->qp->verbs->qp_num,
	};
}

static DAT_RETURN start(struct cma_connection *connection)
{
	struct id_owner *owner = &connection->owner;
	const DAT_RETURN ret = cma_create_id(owner);

	if (ret != DAT_SUCCESS)
		return ret;
	connection->tries_left = owner->cm->address_resolving.tries;
	return resolve_address(connection) ? DAT_SUCCESS : cma_failure("rdma_resolve_addr");
}

DAT_RETURN cm_connect(struct cm *cm, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
		      const struct conn_param *conn_param, struct connection **connection)
{
	struct cma_connection *made = cma_connection_new(cm, CMA_CONNECTING);

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	set_conn_param(made, conn_param);
	cma_reclaim_qp_number(cm, made->param.qp_num);
	made->core.ends.remote_qualifier = qualifier;

	DAT_RETURN ret = read_address(cm, address, &made->core.ends.remote_address);

	if (ret == DAT_SUCCESS)
		ret = start(made);
	if (ret == DAT_SUCCESS)
		*connection = &made->core;
	else
		cma_connection_free(made);
	return ret;
}
