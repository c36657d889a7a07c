/* What a connection does in both roles: readying its QP, and ending. */
#include <errno.h>
#include <stdlib.h>

#include "dapl/util/log.h"
#include "openib_cma/cma.h"
#include "openib_common/verbs/qp.h"

/* 0.64 ms. The kernel would choose 655 ms, and every send that finds no receive would stall for that long. */
enum {
	RNR_TIMER = 12
};

/* Soft-RoCE takes a retry count of 7, which requesters ask for, to mean for ever. */
enum {
	MOST_FINITE_RETRIES = 6
};

void cma_report_end(struct cma_connection *connection, enum connection_end end)
{
	connection_report_end(&connection->core, end, NO_PRIVATE_DATA);
}

static void on_connected_event(struct cma_connection *connection, const struct rdma_cm_event *event)
{
	cma_stop_awaiting_confirmation(connection);
	switch (event->event) {
	case RDMA_CM_EVENT_ESTABLISHED:
		connection_report_established(&connection->core, cma_event_data(event));
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		/* On InfiniBand and RoCE this answers the peer's disconnect, and no further event follows. */
		rdma_disconnect(connection->owner.id);
		connection->stage = CMA_ENDED;
		connection->core.ends_in_order = device_is_iwarp(connection->owner.cm->device);
		/* cxgb4 gives a status if TCP was reset or has timed out. */
		connection->core.has_flushed_qp = connection->core.ends_in_order && !event->status;
		if (connection->core.ends_in_order && event->status)
			cma_report_end(connection, END_FAILED);
		else
			cma_report_disconnect(connection);
		break;
	default:
		connection->stage = CMA_ENDED;
		cma_report_end(connection, END_FAILED);
		break;
	}
}

static void on_event(struct id_owner *owner, const struct rdma_cm_event *event)
{
	struct cma_connection *connection = container_of(owner, struct cma_connection, owner);

	if (event->event == RDMA_CM_EVENT_ADDR_CHANGE || event->event == RDMA_CM_EVENT_TIMEWAIT_EXIT)
		return;
	connection->is_being_established = false;
	switch (connection->stage) {
	case CMA_CONNECTING:
		cma_on_connecting_event(connection, event);
		break;
	case CMA_CANCELLING:
		cma_connection_free(connection); /* which refuses an accept */
		break;
	case CMA_DISCONNECTING:
		/* The kernel could not disconnect an accepted connection before it was established. */
		if (event->event != RDMA_CM_EVENT_ESTABLISHED || rdma_disconnect(owner->id) != 0)
			cma_connection_free(connection);
		break;
	default:
		on_connected_event(connection, event);
		break;
	}
}

struct cma_connection *cma_connection_new(struct cm *cm, enum cma_stage stage)
{
	struct cma_connection *connection = calloc(1, sizeof(*connection));

	if (!connection)
		return NULL;
	connection->owner = (struct id_owner){ .on_event = on_event, .cm = cm };
	connection->stage = stage;
	list_init(&connection->link);
	return connection;
}

void cma_connection_free(struct cma_connection *connection)
{
	list_remove(&connection->link);
	event_loop_cancel_timer(connection->owner.cm->loop, &connection->timer);
	cma_join_caller(connection);
	cma_destroy_id(connection->owner.id);
	if (connection->awaits_answer)
		qp_release(connection->qp);
	free(connection);
}

void cm_release(struct connection *released)
{
	struct cma_connection *connection = cma_connection_of(released);

	cma_stop_awaiting_confirmation(connection);
	/* The reject has no header, so that the peer does not take it for the consumer's. */
	if (connection->stage == CMA_UNANSWERED)
		rdma_reject(connection->owner.id, NULL, 0);
	/* The kernel repeats a lost disconnect only while the id lives. */
	if (connection->awaits_answer ||
	    (connection->stage == CMA_CONNECTED &&
	     (connection->is_being_established || rdma_disconnect(connection->owner.id) == 0))) {
		connection->stage = CMA_DISCONNECTING;
		list_append(&connection->owner.cm->disconnecting, &connection->link);
		return;
	}
	if (connection->stage == CMA_CONNECTING)
		cma_cancel(connection);
	else
		cma_connection_free(connection);
}

bool cma_is_on_our_port(const struct cma_connection *connection)
{
	const struct device *device = connection->owner.cm->device;
	const struct rdma_cm_id *id = connection->owner.id;
	const char *name = id->verbs ? ibv_get_device_name(id->verbs->device) : "no device";

	if (strcmp(name, device_name(device)) == 0 && id->port_num == device->port)
		return true;
	log_once(LOG_ERRORS, "the adapter is %s port %u, but the kernel routes its address through %s port %u",
		 device_name(device), device->port, name, id->port_num);
	return false;
}

uint8_t cma_traffic_class(const struct cma_connection *connection)
{
	return connection->path.has_traffic_class ? connection->path.traffic_class
						  : connection->owner.cm->traffic_class;
}

static bool move_qp(struct cma_connection *connection, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };
	int mask;

	if (rdma_init_qp_attr(connection->owner.id, &attr, &mask) != 0) {
		cma_failure("rdma_init_qp_attr");
		return false;
	}
	attr.min_rnr_timer = RNR_TIMER;
	attr.retry_cnt = MIN(attr.retry_cnt, MOST_FINITE_RETRIES);
	/* An acceptor with no settings of its own follows the request. */
	if (connection->path.has_traffic_class || cma_traffic_class(connection))
		attr.ah_attr.grh.traffic_class = cma_traffic_class(connection);
	if (connection->owner.cm->ack_timer >= 0)
		attr.timeout = (uint8_t)connection->owner.cm->ack_timer;
	if (connection->stage == CMA_UNANSWERED) {
		attr.max_dest_rd_atomic = connection->param.responder_resources;
		attr.max_rd_atomic = connection->param.initiator_depth;
	}
	errno = ibv_modify_qp(connection->qp->verbs, &attr, mask);
	if (errno)
		cma_failure("ibv_modify_qp");
	return errno == 0;
}

bool cma_ready_qp(struct cma_connection *connection)
{
	/* The QP has been in INIT since it was made. Only InfiniBand has a partition to correct there. */
	if (!device_is_ethernet(connection->owner.cm->device) && !move_qp(connection, IBV_QPS_INIT))
		return false;
	return move_qp(connection, IBV_QPS_RTR) && move_qp(connection, IBV_QPS_RTS);
}
