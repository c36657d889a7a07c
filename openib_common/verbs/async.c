/* A device's asynchronous events. */
#include <errno.h>

#include "dapl/util/log.h"
#include "openib_common/verbs/qp.h"

static void follow_partition(struct device *device)
{
	const int index = device->pkey ? ibv_get_pkey_index(device->context, device->port, device->pkey) : -1;

	if (index >= 0)
		device->pkey_index = (uint16_t)index;
}

/* While the interface is gone its old index stays, and matches no GID. */
static void follow_interface(struct device *device)
{
	const unsigned int index = device->gid_interface ? if_nametoindex(device->gid_interface_name) : 0;

	if (index)
		device->gid_interface = index;
}

/* New connections use what the port has now. False if that has cost the adapter its own GID. */
static bool read_port_again(struct device *device)
{
	const bool had_gid = gid_table_find(&device->gids, &device->own_gid);
	struct ibv_port_attr attr;

	device->port_changes++;
	if (ibv_query_port(device->context, device->port, &attr) == 0) {
		device->port_attr.lid = attr.lid;
		device->port_attr.lmc = attr.lmc;
		device->port_attr.active_mtu = attr.active_mtu;
	}
	follow_partition(device);
	follow_interface(device);
	if (gid_table_read(&device->gids, device->context) == 0)
		gid_table_keep_port(&device->gids, device->port);
	return !had_gid || gid_table_find(&device->gids, &device->own_gid);
}

static void on_port_event(struct device *device, enum ibv_event_type type)
{
	const bool kept_gid = read_port_again(device);

	if (type == IBV_EVENT_PORT_ACTIVE && device->port_was_down)
		ia_report_recovery(device->ia);
	if (!kept_gid || (type != IBV_EVENT_PORT_ACTIVE && type != IBV_EVENT_GID_CHANGE))
		ia_report_failure(device->ia, DAT_IA_OTHER_ERROR);
	if (type == IBV_EVENT_PORT_ERR || type == IBV_EVENT_PORT_ACTIVE)
		device->port_was_down = type == IBV_EVENT_PORT_ERR;
}

static void on_qp_failure(struct qp *qp)
{
	/* siw raises an error for each transfer that meets a closed socket, even if we closed it. */
	const bool follows_close = device_is_iwarp(qp->device) && qp->stopped_at;

	if (qp->has_reported_failure || follows_close)
		return;
	qp->has_reported_failure = true;
	ep_report_failure(qp->ep);
}

static void report(struct device *device, const struct ibv_async_event *event)
{
	switch (event->event_type) {
	case IBV_EVENT_CQ_ERR:
		if (event->element.cq->cq_context)
			evd_report_overrun(event->element.cq->cq_context);
		break;
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
		if (event->element.qp->qp_context)
			on_qp_failure(event->element.qp->qp_context);
		break;
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		device->has_reported_last_receive = true;
		if (event->element.qp->qp_context)
			((struct qp *)event->element.qp->qp_context)->has_left_srq = true;
		break;
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		if (event->element.srq->srq_context)
			srq_report_low(event->element.srq->srq_context);
		break;
	case IBV_EVENT_DEVICE_FATAL:
		ia_report_failure(device->ia, DAT_IA_CATASTROPHIC_ERROR);
		break;
	case IBV_EVENT_PORT_ERR:
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_GID_CHANGE:
	case IBV_EVENT_LID_CHANGE:
	case IBV_EVENT_PKEY_CHANGE:
	case IBV_EVENT_SM_CHANGE:
		if (event->element.port_num == device->port)
			on_port_event(device, event->event_type);
		break;
	default: /* DAT has no event for the rest. */
		break;
	}
}

static bool take_event(const struct device *device, struct ibv_async_event *event)
{
	if (ibv_get_async_event(device->context, event) != 0)
		return false;
	log_message(LOG_DEVICE, "%s: %s", device_name(device), ibv_event_type_str(event->event_type));
	/* Acknowledge at once, since destroying a queue waits for that. The adapter's mutex keeps the queue alive. */
	ibv_ack_async_event(event);
	return true;
}

void device_on_async_events(struct watch *async_events)
{
	struct device *device = container_of(async_events, struct device, async_events);
	struct ibv_async_event event;

	while (take_event(device, &event))
		report(device, &event);
	/* A device that has been removed leaves the descriptor failing, and ready, for ever. */
	if (errno != EAGAIN)
		event_loop_unwatch(device->loop, async_events);
}
