/* The acceptor: listening, and answering a request. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "dapl/net/interface.h"
#include "dapl/util/cause.h"
#include "dapl/util/fork_guard.h"
#include "openib_cma/cma.h"
#include "openib_common/verbs/qp.h"

struct listener {
	struct id_owner owner;
	struct service_point *point;
};

static void on_event(struct id_owner *owner, const struct rdma_cm_event *event)
{
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return;

	const struct ibv_device_attr *device = &owner->cm->device->attr;
	struct cma_connection *connection = cma_connection_new(owner->cm, CMA_UNANSWERED);

	if (!connection) {
		cma_destroy_id(event->id); /* which refuses it */
		return;
	}
	event->id->context = &connection->owner;
	connection->owner.id = event->id;
	connection->core.ends.remote_address = cma_service_address(address_copy(rdma_get_peer_addr(event->id)), 0);
	connection->core.ends.remote_qualifier = ntohs(rdma_get_dst_port(event->id));

	/* As in DAPL 2.1.10 the requester's depths count, and the accepting endpoint's do not. */
	connection->param = event->param.conn;
	connection->param.responder_resources =
		(uint8_t)MIN(event->param.conn.responder_resources, device->max_qp_rd_atom);
	connection->param.initiator_depth =
		(uint8_t)MIN(event->param.conn.initiator_depth, device->max_qp_init_rd_atom);
	connection->param.srq = 0;

	if (cma_is_on_our_port(connection))
		service_point_report_request(container_of(owner, struct listener, owner)->point, &connection->core,
					     cma_event_data(event));
	else
		cm_release(&connection->core);
}

static DAT_RETURN start(struct id_owner *owner, DAT_CONN_QUAL qualifier)
{
	NO_FORK;
	union address service = cma_service_address(owner->cm->address, qualifier);
	const DAT_RETURN ret = cma_create_id(owner);

	if (ret != DAT_SUCCESS)
		return ret;
	/* A backlog of 0 is the kernel's largest. */
	if (rdma_bind_addr(owner->id, &service.any) == 0 && rdma_listen(owner->id, 0) == 0) {
		context_move_above_stdio(owner->id->verbs);
		return DAT_SUCCESS;
	}
	if (errno == EACCES)
		explain_privileged_port(address_port(&service));
	/* A privileged port counts as taken, so that a program which starts from its pid goes on to the next. */
	if (errno == EADDRINUSE || errno == EBUSY || errno == EACCES)
		return failure(DAT_CONN_QUAL_IN_USE, DAT_NO_SUBTYPE);
	return cma_failure("listening");
}

DAT_RETURN cm_listen(struct cm *cm, struct service_point *point, DAT_CONN_QUAL qualifier, struct listener **listener)
{
	struct listener *made = malloc(sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	*made = (struct listener){ .owner = { .on_event = on_event, .cm = cm }, .point = point };

	const DAT_RETURN ret = start(&made->owner, qualifier);

	if (ret == DAT_SUCCESS)
		*listener = made;
	else
		cm_stop_listening(made);
	return ret;
}

void cm_stop_listening(struct listener *listener)
{
	cma_destroy_id(listener->owner.id);
	free(listener);
}

bool cm_accept(struct connection *request, const struct conn_param *conn_param)
{
	struct cma_connection *connection = cma_connection_of(request);

	connection->qp = conn_param->qp;
	connection->path = conn_param->path;
	connection->param.qp_num = conn_param->qp->verbs->qp_num;
	connection->param.private_data = conn_param->data.bytes;
	connection->param.private_data_len = (uint8_t)conn_param->data.size;
	cma_reclaim_qp_number(connection->owner.cm, connection->param.qp_num);
	if (!cma_ready_qp(connection))
		return false;
	if (rdma_accept(connection->owner.id, &connection->param) != 0) {
		cma_failure("rdma_accept");
		return false;
	}
	connection->stage = CMA_CONNECTED;
	connection->qp->is_established = true;
	list_append(&connection->owner.cm->unconfirmed, &connection->link);
	return true;
}

/*
 * After rdma_notify the kernel stops repeating the accept, and can disconnect. The call fails if the RTU has come
 * meanwhile.
 */
void cm_note_traffic(struct connection *accepted)
{
	struct cma_connection *connection = cma_connection_of(accepted);

	connection->is_being_established = rdma_notify(connection->owner.id, IBV_EVENT_COMM_EST) == 0;
}

void cm_reject(struct connection *request, struct private_data data)
{
	struct cma_connection *connection = cma_connection_of(request);
	/* The header gives the major and minor versions of DAT and of the provider. */
	uint8_t message[CMA_REJECT_HEADER_SIZE + CMA_MAX_REJECT_DATA] = { 2, 0, 2, 0 };

	if (data.size)
		memcpy(message + CMA_REJECT_HEADER_SIZE, data.bytes, (size_t)data.size);
	rdma_reject(connection->owner.id, message, (uint8_t)(CMA_REJECT_HEADER_SIZE + data.size));
	cma_connection_free(connection);
}
