#include "openib_common/verbs/device.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "dapl/util/cause.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/fd.h"
#include "dapl/util/fork_guard.h"
#include "dapl/util/status.h"
#include "openib_common/verbs/trials.h"

static DAT_RETURN read_attributes(struct device *device)
{
	if (ibv_query_device(device->context, &device->attr) ||
	    ibv_query_port(device->context, device->port, &device->port_attr)) {
		log_message(LOG_DEVICE, "%s: cannot read the attributes of port %u", device_name(device), device->port);
		return failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);
	}
	/*
	 * The kernel calls an iWARP port INIT unless its own interface, and not a VLAN or a bond, has an IPv4 address.
	 */
	if (device->port_attr.state != IBV_PORT_ACTIVE &&
	    !(device_is_iwarp(device) && device->port_attr.state == IBV_PORT_INIT)) {
		log_message(LOG_DEVICE, "%s: port %u is in state %s", device_name(device), device->port,
			    ibv_port_state_str(device->port_attr.state));
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
	}
	device->window_kinds = device_makes_windows(device) ? device->attr.device_cap_flags : 0;
	return DAT_SUCCESS;
}

DAT_RETURN device_open_context(struct ibv_device *verbs, struct ibv_context **context, struct gid_table *gids)
{
	NO_FORK;

	*context = ibv_open_device(verbs);

	const int error = *context ? gid_table_read(gids, *context) : errno;

	if (*context && !error)
		return DAT_SUCCESS;
	log_message(LOG_DEVICE, "%s: %s", ibv_get_device_name(verbs), strerror(error));
	if (*context)
		ibv_close_device(*context);
	if (error == ENOMEM || error == EMFILE || error == ENFILE) {
		errno = error;
		explain_failure("open an RDMA device");
		return out_of(DAT_RESOURCE_MEMORY);
	}
	if (error == EACCES || error == EPERM)
		log_once(LOG_ERRORS, "%s: no permission to open /dev/infiniband/%s (let this user read and write it)",
			 ibv_get_device_name(verbs), verbs->dev_name);
	return failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);
}

DAT_RETURN device_adopt(struct ibv_context *context, struct gid_table *gids, uint8_t port, struct device **device)
{
	struct device *adopted = calloc(1, sizeof(*adopted));

	if (!adopted) {
		gid_table_destroy(gids);
		ibv_close_device(context);
		return out_of(DAT_RESOURCE_MEMORY);
	}
	adopted->context = context;
	adopted->port = port;
	adopted->mtu_cap = setting_read(SETTING_IB_MTU);
	adopted->gids = *gids;
	list_init(&adopted->deferred);
	gid_table_keep_port(&adopted->gids, port);

	const DAT_RETURN ret = read_attributes(adopted);

	if (ret == DAT_SUCCESS)
		*device = adopted;
	else
		transport_close(adopted);
	return ret;
}

void context_move_above_stdio(struct ibv_context *context)
{
	if (!context || (context->cmd_fd > STDERR_FILENO && context->async_fd > STDERR_FILENO))
		return;
	fd_move_above_stdio(&context->cmd_fd);
	fd_move_above_stdio(&context->async_fd);
}

DAT_RETURN transport_start(struct device *device, struct ia *ia, struct event_loop *loop)
{
	device->max_inline = device->usual_inline ? setting_read_or(SETTING_MAX_INLINE, device->usual_inline)
						  : setting_read(SETTING_MAX_INLINE);
	context_move_above_stdio(device->context);
	device->async_events = (struct watch){ .fd = device->context->async_fd, .ready = device_on_async_events };
	if (!fd_adopt(&device->context->async_fd) || !event_loop_watch(loop, &device->async_events, EPOLLIN))
		return out_of(DAT_RESOURCE_MEMORY);
	device->ia = ia;
	device->loop = loop;
	close_on_fork_add(device->context->cmd_fd);
	return DAT_SUCCESS;
}

void transport_close(struct device *device)
{
	if (device->loop) {
		event_loop_unwatch(device->loop, &device->async_events);
		close_on_fork_remove(device->context->cmd_fd);
	}
	if (device->spare_cq)
		ibv_destroy_cq(device->spare_cq);
	gid_table_destroy(&device->gids);
	ibv_close_device(device->context);
	free(device);
}

enum ibv_mtu device_mtu(const struct device *device)
{
	/* A setting that is no valid MTU caps nothing. */
	for (enum ibv_mtu mtu = IBV_MTU_256; mtu < device->port_attr.active_mtu; mtu++)
		if (mtu_bytes(mtu) == device->mtu_cap)
			return mtu;
	return device->port_attr.active_mtu;
}

enum ibv_mtu device_present_mtu(struct device *device)
{
	struct ibv_port_attr attr;

	/* No event reports a change to an Ethernet interface's MTU. */
	if (device_is_ethernet(device) && ibv_query_port(device->context, device->port, &attr) == 0)
		device->port_attr.active_mtu = attr.active_mtu;
	return device_mtu(device);
}

struct ibv_ah *device_address_own_port(const struct device *device, struct ibv_pd *pd)
{
	const struct ibv_gid_entry *gid = gid_table_find(&device->gids, &device->own_gid);
	struct ibv_ah_attr path = {
		.dlid = device->port_attr.lid,
		.port_num = device->port,
		.is_global = device_is_ethernet(device) || (device->port_attr.flags & IBV_QPF_GRH_REQUIRED),
		.grh = { .dgid = device->own_gid.gid, .sgid_index = gid ? (uint8_t)gid->gid_index : 0, .hop_limit = 1 },
	};

	return ibv_create_ah(pd, &path);
}

DAT_RETURN device_lacks(const struct device *device, enum setting setting, const struct listing *present)
{
	log_message(LOG_ERRORS, "%s port %u: %s=%s is not there; the choices are %s", device_name(device), device->port,
		    setting_name(setting), setting_text(setting), present->text[0] ? present->text : "none");
	return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
}

/* The limit on locked memory is the commonest cause of failure on a cluster, and no return code can name it. */
static void explain_locked_memory(const struct device *device, const char *call, size_t bytes)
{
	struct rlimit limit;
	char asked[40] = "";

	if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
		return;
	if (bytes)
		snprintf(asked, sizeof(asked), " for %zu bytes", bytes);
	log_once(LOG_ERRORS, "%s: %s failed%s; the locked-memory limit is %llu KiB (raise it with ulimit -l)",
		 device_name(device), call, asked, (unsigned long long)limit.rlim_cur / 1024);
}

DAT_RETURN device_failure(const struct device *device, const char *call, DAT_RETURN_SUBTYPE resource, size_t bytes)
{
	const int error = errno;

	log_message(LOG_DEVICE, "%s: %s: %m", device_name(device), call);
	/* A limit of 0 gives EPERM. */
	if (error == ENOMEM || error == EPERM)
		explain_locked_memory(device, call, bytes);
	else if (error == EMFILE || error == ENFILE)
		explain_failure("make a completion channel");
	else if (error == EINVAL && bytes && (getenv("RDMAV_FORK_SAFE") || getenv("IBV_FORK_SAFE")) &&
		 !getenv("RDMAV_HUGEPAGES_SAFE"))
		log_once(LOG_ERRORS,
			 "%s: %s failed; under RDMAV_FORK_SAFE, huge pages also need RDMAV_HUGEPAGES_SAFE=1",
			 device_name(device), call);
	return out_of(resource);
}
