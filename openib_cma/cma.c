#include "openib_cma/cma.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

#include "dapl/net/interface.h"
#include "dapl/provider/settings.h"
#include "dapl/util/cause.h"
#include "dapl/util/clock.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/fd.h"
#include "dapl/util/fork_guard.h"
#include "dapl/util/log.h"

union address cma_service_address(union address address, DAT_CONN_QUAL qualifier)
{
	return address_with_port(address,
				 qualifier <= UINT16_MAX ? (uint16_t)qualifier : port_for_large_qualifier(qualifier));
}

DAT_RETURN cma_failure(const char *call)
{
	log_message(LOG_CONNECTIONS, "%s: %m", call);
	switch (errno) {
	case ENOMEM:
	case EMFILE:
	case ENFILE:
		explain_failure("use the RDMA connection manager");
		return out_of(DAT_RESOURCE_MEMORY);
	case EADDRNOTAVAIL:
	case ENETUNREACH:
	case EHOSTUNREACH:
	case ENODEV:
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
	default:
		return failure(DAT_INTERNAL_ERROR, DAT_NO_SUBTYPE);
	}
}

/* The event is acknowledged first, since its handler may destroy the id, which waits for that. */
static void dispatch(struct rdma_cm_event *original)
{
	struct rdma_cm_event event = *original;
	struct id_owner *owner = (event.listen_id ? event.listen_id : event.id)->context;
	uint8_t data[UINT8_MAX];

	if (!event.param.conn.private_data)
		event.param.conn.private_data_len = 0;
	else
		memcpy(data, event.param.conn.private_data, event.param.conn.private_data_len);
	event.param.conn.private_data = data;
	rdma_ack_cm_event(original);
	context_move_above_stdio(event.id->verbs); /* librdmacm opens a device of its own at the first use */

	log_message(LOG_CONNECTIONS, "id %p: %s, status %d", (void *)event.id, rdma_event_str(event.event),
		    event.status);
	owner->on_event(owner, &event);
}

DAT_RETURN cma_create_id(struct id_owner *owner)
{
	NO_FORK;

	if (rdma_create_id(owner->cm->channel, &owner->id, owner, RDMA_PS_TCP) != 0)
		return cma_failure("rdma_create_id");
	return DAT_SUCCESS;
}

void cma_destroy_id(struct rdma_cm_id *id)
{
	NO_FORK;

	if (id)
		rdma_destroy_id(id);
}

static struct rdma_cm_event *next_event(const struct cm *cm)
{
	NO_FORK;
	struct rdma_cm_event *event;

	return rdma_get_cm_event(cm->channel, &event) == 0 ? event : NULL;
}

static void on_events(struct watch *events)
{
	/* One event at a time: the loop comes back for the rest, and the consumer's calls get the mutex in between. */
	struct rdma_cm_event *event = next_event(container_of(events, struct cm, events));

	if (event)
		dispatch(event);
}

static DAT_RETURN open_channel(struct cm *cm)
{
	NO_FORK;

	cm->channel = rdma_create_event_channel();
	if (!cm->channel && errno != EMFILE && errno != ENFILE && errno != ENOMEM) {
		log_message(LOG_ERRORS, "cannot open /dev/infiniband/rdma_cm (is the rdma_ucm module loaded?): %m");
		return failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);
	}
	if (!cm->channel)
		return cma_failure("rdma_create_event_channel");

	const bool is_adopted = fd_adopt(&cm->channel->fd);

	cm->events = (struct watch){ .fd = cm->channel->fd, .ready = on_events };
	close_on_fork_add(cm->events.fd);
	if (!is_adopted || !event_loop_watch(cm->loop, &cm->events, EPOLLIN))
		return out_of(DAT_RESOURCE_MEMORY);
	return DAT_SUCCESS;
}

DAT_RETURN cm_open(struct device *device, struct adapter_info *info, struct event_loop *loop, struct cm **cm)
{
	struct cm *made = malloc(sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	*made = (struct cm){
		.device = device,
		.address = info->address,
		.loop = loop,
		.address_resolving.timeout_ms = (int)setting_read(SETTING_CM_ARP_TIMEOUT_MS),
		.address_resolving.tries = setting_read(SETTING_CM_ARP_RETRY_COUNT),
		.route_resolving.timeout_ms = (int)setting_read(SETTING_CM_ROUTE_TIMEOUT_MS),
		.route_resolving.tries = setting_read(SETTING_CM_ROUTE_RETRY_COUNT),
		.traffic_class = (uint8_t)setting_read_or(SETTING_CM_TOS, setting_read(SETTING_TCLASS)),
		.ack_timer = setting_text(SETTING_ACK_TIMER) ? (int)setting_read(SETTING_ACK_TIMER) : -1,
	};
	list_init(&made->disconnecting);
	list_init(&made->cancelling);
	list_init(&made->unconfirmed);
	list_init(&made->unreported);

	const DAT_RETURN ret = open_channel(made);

	if (ret == DAT_SUCCESS)
		*cm = made;
	else
		cm_close(made);
	return ret;
}

void cma_await_event(struct cm *cm, uint64_t longest)
{
	struct pollfd events = { .fd = cm->events.fd, .events = POLLIN };

	if (poll(&events, 1, (int)(longest / MILLISECOND) + 1) > 0)
		on_events(&cm->events);
}

static bool any_being_established(const struct cm *cm)
{
	list_for_each(struct cma_connection, connection, &cm->disconnecting, link)
		if (connection->is_being_established)
			return true;
	return false;
}

void cm_close(struct cm *cm)
{
	const uint64_t deadline = clock_now() + SECOND;

	event_loop_cancel_timer(cm->loop, &cm->unreported_timer);
	cma_finish_cancelling(cm);
	/* The event depends on no peer, so this wait is short. */
	while (any_being_established(cm) && clock_now() < deadline)
		cma_await_event(cm, 10 * MILLISECOND);
	list_while_first(struct cma_connection, connection, &cm->disconnecting, link)
		cma_connection_free(connection);
	if (cm->channel) {
		event_loop_unwatch(cm->loop, &cm->events);
		close_on_fork_remove(cm->events.fd);
		rdma_destroy_event_channel(cm->channel);
	}
	free(cm);
}
