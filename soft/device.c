/* Opening and closing a device, and what it says of itself. */
#include "soft/qp/device.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

#include "dapl/net/interface.h"
#include "dapl/provider/cm.h"
#include "dapl/provider/settings.h"
#include "dapl/util/cause.h"
#include "dapl/util/clock.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/log.h"
#include "dapl/util/memfd.h"
#include "dapl/util/thread.h"
#include "soft/socket/udp.h"
#include "soft/wire/frame.h"

enum {
	PLENTY = 1 << 24, /* for what only memory and descriptors limit */
	MAX_READS = 128,
};

static bool choose_paths(struct device *device)
{
	const char *given = setting_text(SETTING_SOFT_PATH);
	const bool either = !given || strcasecmp(given, "auto") == 0;

	device->uses_shared_memory = either || strcasecmp(given, "shm") == 0;
	device->uses_tcp = either || strcasecmp(given, "tcp") == 0;
	if (device->uses_shared_memory || device->uses_tcp)
		return true;
	log_message(LOG_ERRORS, "%s=%s is none of auto, shm and tcp", setting_name(SETTING_SOFT_PATH), given);
	return false;
}

/* A new network namespace has its loopback interface down, with no address. Shared memory works all the same. */
static DAT_RETURN choose_address(struct device *device, const struct interface *interface)
{
	device->address = interface->address;
	device->is_loopback = interface->is_loopback;
	if (interface->is_loopback && !interface->is_up && device->uses_shared_memory) {
		device->address = address_of_localhost();
		device->uses_tcp = false;
	}
	if (device->address.any.sa_family != AF_UNSPEC)
		return DAT_SUCCESS;
	log_message(LOG_DEVICE, "%s has no IP address", interface->name);
	return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
}

static void describe_limits(DAT_IA_ATTR *limits)
{
	*limits = (DAT_IA_ATTR){
		.adapter_name = "soft",
		.max_eps = PLENTY,
		.max_dto_per_ep = (DAT_COUNT)MIN(MAX_DEPTH, setting_read(SETTING_WR_MAX)),
		.max_rdma_read_per_ep_in = MAX_READS,
		.max_rdma_read_per_ep_out = MAX_READS,
		.max_evds = PLENTY,
		.max_evd_qlen = PLENTY / 4,
		.max_iov_segments_per_dto = MAX_SEGMENTS,
		.max_lmrs = MAX_KEYS / 2,
		.max_lmr_block_size = UINT32_MAX,
		.max_lmr_virtual_address = UINTPTR_MAX,
		.max_pzs = PLENTY,
		.max_message_size = MAX_MESSAGE,
		.max_rdma_size = MAX_MESSAGE,
		.max_rmrs = MAX_KEYS / 2 - 1,
		.max_srqs = PLENTY,
		.max_ep_per_srq = PLENTY,
		.max_recv_per_srq = 16 * MAX_DEPTH,
		.max_rmr_target_address = UINTPTR_MAX,
		.max_iov_segments_per_rdma_read = MAX_SEGMENTS,
		.max_iov_segments_per_rdma_write = MAX_SEGMENTS,
		.max_rdma_read_in = MAX_READS,
		.max_rdma_read_out = MAX_READS,
		.max_rdma_read_per_ep_in_guaranteed = DAT_TRUE,
		.max_rdma_read_per_ep_out_guaranteed = DAT_TRUE,
	};
}

static void describe(const struct device *device, const struct interface *interface, struct adapter_info *info)
{
	describe_limits(&info->limits);
	info->has_immediate_data = true;
	info->has_atomics = true;
	info->folds_keys = true;
	info->has_zone_windows = true;
	info->has_connection_windows = true;
	info->max_srq_segments = MAX_SEGMENTS;
	info->port = 1;
	info->address = device->address;
	info->max_connect_data = MAX_PRIVATE_DATA;
	info->max_accept_data = MAX_PRIVATE_DATA;
	info->max_reject_data = MAX_PRIVATE_DATA;
	info->max_datagram = MAX_DATAGRAM;
	info->kind = KIND_SOFT;
	info->port_info = (struct port_info){
		.mtu = MAX_DATAGRAM,
		.speed = interface_speed(interface),
		.link_layer = "TCP",
		.reaches_other_hosts = device->uses_tcp && !interface->is_loopback,
	};
}

DAT_RETURN cm_open_device(const char *parameters, struct adapter_info *info, struct device **device)
{
	struct interface interface;
	DAT_RETURN ret = interface_find(parameters, &interface);

	if (ret != DAT_SUCCESS)
		return ret;

	struct device *made = malloc(sizeof(*made));

	if (!made)
		return out_of_memory();
	*made = (struct device){
		.max_inline = setting_read(SETTING_MAX_INLINE),
		.timeout = setting_read(SETTING_SOFT_TIMEOUT_MS) * MILLISECOND,
		.doorbell_fd = -1,
		.epoll_fd = -1,
		.streams = -1,
		.signal = -1,
		.timer = -1,
		.bounce_file = { .fd = -1, .write_fd = -1 },
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	list_init(&made->shm_peers.list);
	list_init(&made->segments);
	list_init(&made->busy_poll.polled);
	ret = choose_paths(made) ? choose_address(made, &interface) : failure(DAT_INVALID_PARAMETER, DAT_NO_SUBTYPE);
	if (ret != DAT_SUCCESS) {
		free(made);
		return ret;
	}
	describe(made, &interface, info);
	*device = made;
	return DAT_SUCCESS;
}

static bool share_doorbell(struct device *device)
{
	const int trial = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (trial < 0) {
		device->fallback = explain_no_shared_memory(device->uses_tcp, "no Unix socket can be made", errno);
		return false;
	}
	close(trial);
	device->doorbell = memfd_map_new(sizeof(*device->doorbell), &device->doorbell_fd);
	if (!device->doorbell)
		device->fallback = explain_no_shared_memory(device->uses_tcp, "no memfd can be made", errno);
	return device->doorbell != NULL;
}

/* Without shared memory, only this process rings the doorbell. */
static bool make_doorbell(struct device *device)
{
	device->uses_shared_memory = device->uses_shared_memory && share_doorbell(device);
	if (!device->uses_shared_memory && device->uses_tcp)
		device->doorbell = private_map_new(sizeof(*device->doorbell));
	return device->doorbell != NULL;
}

DAT_RETURN transport_start(struct device *device, struct ia *ia, struct event_loop *loop)
{
	(void)ia; /* no failure affects the adapter as a whole */
	device->loop = loop;
	device->shm_peers.uses_cross_memory = setting_read_or(SETTING_SOFT_CROSS_MEMORY, !thread_may_be_filtered());
	device->qps = calloc(1, sizeof(*device->qps));
	if (!device->qps || !bounce_file_open(&device->bounce_file) || !make_doorbell(device))
		return out_of_memory();
	keys_open(&device->keys, &device->doorbell->keys, device->shm_peers.uses_cross_memory);
	return progress_thread_start(device) ? DAT_SUCCESS : out_of_memory();
}

uint64_t transport_read_counter(const struct device *device, DAT_IA_COUNTERS counter)
{
	(void)device; /* soft has no port of its own */
	(void)counter;
	return 0;
}

void transport_close(struct device *device)
{
	progress_thread_stop(device);
	bounce_file_close(&device->bounce_file);
	keys_close(&device->keys);
	memfd_unmap(device->doorbell, sizeof(*device->doorbell));
	close_on_fork_close(&device->doorbell_fd);
	free(device->qps);
	free(device);
}
