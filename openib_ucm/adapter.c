/* Opening and closing a ucm adapter. */
#include <poll.h>
#include <stdlib.h>

#include "dapl/util/clock.h"
#include "openib_ucm/address.h"
#include "openib_ucm/ucm.h"

/* At a close, unanswered disconnects are repeated this often, and this far apart. */
enum {
	CLOSING_ROUNDS = 5
};
#define CLOSING_WAIT (100 * MILLISECOND)

/* This is longer than a peer usually goes on repeating a message. */
enum {
	LONG_TIME_WAIT_MS = 420000
};

static union address address_of(const struct device *device, uint32_t service_qp)
{
	const struct ib_address service = {
		.lid = device_is_ethernet(device) ? 0 : device->port_attr.lid,
		.qp_number = service_qp,
		.gid = device->own_gid.gid,
	};

	return ucm_address_encode(&service, device_is_ethernet(device));
}

DAT_RETURN cm_open_device(const char *parameters, struct adapter_info *info, struct device **device)
{
	const DAT_RETURN ret = port_open_device(parameters, device);

	if (ret != DAT_SUCCESS)
		return ret;
	info->address = address_of(*device, 0);
	info->address_has_no_port = true;
	if (device_is_ethernet(*device) && gid_kind(&(*device)->own_gid.gid) == GID_IPV4)
		info->gid_ipv4 = gid_ipv4(&(*device)->own_gid.gid);
	info->describe_address = ucm_address_describe;
	info->needs_keepalive = true;
	port_describe(*device, KIND_UCM, info);
	if (info->max_datagram)
		return DAT_SUCCESS;
	log_message(LOG_DEVICE, "%s has no datagrams, which ucm needs; use cma or scm", device_name(*device));
	transport_close(*device);
	return failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);
}

/* In a large job, everyone connects at once and answers are slow. */
static bool is_large_job(void)
{
	const uint64_t product = (uint64_t)setting_read(SETTING_NETWORK_NODES) * setting_read(SETTING_NETWORK_PPN);

	return setting_read_or(SETTING_NETWORK_PROCESS_NUM, (uint32_t)MIN(product, INT32_MAX)) >
	       setting_read(SETTING_NETWORK_THRESHOLD);
}

static uint32_t read_for_job(enum setting setting, bool large_job, uint32_t usual_if_large)
{
	return large_job ? setting_read_or(setting, usual_if_large) : setting_read(setting);
}

static void read_settings(struct cm *cm, const struct device *device)
{
	const bool large = is_large_job();
	const uint32_t repeats = setting_read(SETTING_UCM_RETRY) - 1;
	const uint32_t depth = read_for_job(SETTING_UCM_QP_SIZE, large, 5000);

	cm->request_schedule =
		(struct schedule){ read_for_job(SETTING_UCM_REP_TIME, large, 16000) * MILLISECOND, repeats };
	cm->accept_schedule =
		(struct schedule){ read_for_job(SETTING_UCM_RTU_TIME, large, 16000) * MILLISECOND, repeats };
	cm->disconnect_schedule.first_wait = read_for_job(SETTING_UCM_DREP_TIME, large, 400) * MILLISECOND;
	cm->disconnect_schedule.repeats = setting_read(SETTING_UCM_DREQ_RETRY);
	cm->time_wait = setting_read(SETTING_UCM_WAIT_TIME) * MILLISECOND;
	cm->long_time_wait = setting_read_or(SETTING_UCM_WAIT_TIME, LONG_TIME_WAIT_MS) * MILLISECOND;
	cm->uses_names = setting_read(SETTING_UCM_NAMES);
	cm->service.depth = MIN(depth, (uint32_t)MIN(device->attr.max_qp_wr, device->attr.max_cqe));
	cm->service.pkey_index = setting_read(SETTING_UCM_DEFAULT_PKEY) ? 0 : device->pkey_index;
}

static bool is_sending(struct cm *cm)
{
	return service_is_sending(&cm->service) || cm->ah_cache.waiting_count;
}

DAT_RETURN cm_open(struct device *device, struct adapter_info *info, struct event_loop *loop, struct cm **cm)
{
	struct cm *made = calloc(1, sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	path_config_init(&made->path_config, device, loop);
	made->loop = loop;
	made->service = (struct service){ .device = device, .loop = loop, .on_message = ucm_on_message };
	ah_cache_init(&made->ah_cache, &made->path_config, &made->service);
	list_init(&made->connections);
	list_init(&made->failed);
	/*
	 * Start from the clock, so that a process which gets an earlier one's QP numbers does not repeat its ids too.
	 */
	made->last_id = (uint32_t)(clock_now() / MICROSECOND % 0x8000);
	read_settings(made, device);
	made->names = name_config_read(info);
	time_wait_init(&made->time_waits, loop, made->time_wait);
	time_wait_init(&made->resolve_time_waits, loop, made->long_time_wait);

	const DAT_RETURN ret = service_open(&made->service);

	if (ret != DAT_SUCCESS) {
		cm_close(made);
		return ret;
	}
	info->address = address_of(device, made->service.qp->qp_num);
	info->is_sending = is_sending;
	*cm = made;
	return DAT_SUCCESS;
}

static bool any_disconnecting(const struct cm *cm)
{
	list_for_each(struct ucm_connection, connection, &cm->connections, link)
		if (connection->stage == UCM_DISCONNECTING)
			return true;
	return false;
}

/* Only these messages tell a peer of the end. The progress thread cannot run during a close, so this does its work. */
static void finish_disconnects(struct cm *cm)
{
	for (int round = 0; round < CLOSING_ROUNDS && any_disconnecting(cm); round++) {
		struct pollfd arrivals = { .fd = cm->service.arrivals.fd, .events = POLLIN };

		list_for_each(struct ucm_connection, connection, &cm->connections, link)
			if (round > 0 && connection->stage == UCM_DISCONNECTING)
				ucm_send_again(connection);
		ah_cache_wait_all(&cm->ah_cache);
		for (uint64_t now = clock_now(), end = now + CLOSING_WAIT; now < end && any_disconnecting(cm);
		     now = clock_now())
			if (poll(&arrivals, 1, (int)((end - now) / MILLISECOND) + 1) > 0)
				service_receive(&cm->service);
	}
}

static void free_all(struct list *connections)
{
	list_for_each_safe(struct ucm_connection, connection, connections, link)
		ucm_connection_free(connection);
}

void cm_close(struct cm *cm)
{
	finish_disconnects(cm);
	free_all(&cm->connections);
	free_all(&cm->failed);
	time_wait_destroy(&cm->time_waits);
	time_wait_destroy(&cm->resolve_time_waits);
	ah_cache_wait_all(&cm->ah_cache);
	service_stop(&cm->service);
	ah_cache_destroy(&cm->ah_cache);
	path_config_destroy(&cm->path_config);
	service_destroy(&cm->service);
	free(cm);
}
