#include "openib_common/device.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "dapl/status.h"
#include "dapl/util/fork_guard.h"
#include "dapl/util/nonblocking.h"
#include "dapl/util/parent_only.h"

static DAT_RETURN read_attributes(struct device *device)
{
	if (ibv_query_device(device->context, &device->attr) ||
	    ibv_query_port(device->context, device->port, &device->port_attr)) {
		log_message(LOG_DEVICE, "%s: cannot read the attributes of port %u", device_name(device), device->port);
		return failure(DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);
	}
	if (device->port_attr.state != IBV_PORT_ACTIVE) {
		log_message(LOG_DEVICE, "%s: port %u is in state %s", device_name(device), device->port,
			    ibv_port_state_str(device->port_attr.state));
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
	}
	return DAT_SUCCESS;
}

struct ibv_device **device_list(void)
{
	NO_FORK;

	return ibv_get_device_list(NULL);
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
	if (error == ENOMEM || error == EMFILE || error == ENFILE)
		return out_of(DAT_RESOURCE_MEMORY);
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
	adopted->gids = *gids;
	gid_table_keep_port(&adopted->gids, port);

	const DAT_RETURN ret = read_attributes(adopted);

	if (ret == DAT_SUCCESS)
		*device = adopted;
	else
		transport_close(adopted);
	return ret;
}

DAT_RETURN transport_start(struct device *device, struct ia *ia, struct progress *progress)
{
	device->max_inline = device->usual_inline ? setting_read_or(SETTING_MAX_INLINE, device->usual_inline)
						  : setting_read(SETTING_MAX_INLINE);
	device->async_events = (struct watch){ .fd = device->context->async_fd, .ready = device_on_async_events };
	if (!make_nonblocking(device->async_events.fd) || !progress_watch(progress, &device->async_events, EPOLLIN))
		return out_of(DAT_RESOURCE_MEMORY);
	device->ia = ia;
	device->progress = progress;
	parent_only_add(device->context->cmd_fd);
	return DAT_SUCCESS;
}

void transport_close(struct device *device)
{
	if (device->progress) {
		progress_unwatch(device->progress, &device->async_events);
		parent_only_remove(device->context->cmd_fd);
	}
	if (device->spare_cq)
		ibv_destroy_cq(device->spare_cq);
	gid_table_destroy(&device->gids);
	ibv_close_device(device->context);
	free(device);
}

enum ibv_mtu device_mtu(const struct device *device)
{
	const uint32_t cap = setting_read(SETTING_IB_MTU);

	/* A value that is no MTU caps nothing. */
	for (enum ibv_mtu mtu = IBV_MTU_256; mtu < device->port_attr.active_mtu; mtu++)
		if (mtu_bytes(mtu) == cap)
			return mtu;
	return device->port_attr.active_mtu;
}

DAT_RETURN device_lacks(const struct device *device, enum setting setting, const struct listing *present)
{
	log_message(LOG_ERRORS, "%s port %u: %s=%s is not there; the choices are %s", device_name(device), device->port,
		    setting_name(setting), setting_text(setting), present->text[0] ? present->text : "none");
	return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
}

/* The commonest cause on a cluster, and one that no return code can name. */
static void explain_locked_memory(const struct device *device, const char *call, size_t bytes)
{
	static atomic_bool explained;
	struct rlimit limit;
	char asked[40] = "";

	if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
	    atomic_exchange(&explained, true))
		return;
	if (bytes)
		snprintf(asked, sizeof(asked), " for %zu bytes", bytes);
	log_message(LOG_ERRORS, "%s: %s failed%s; the locked-memory limit is %llu KiB (raise it with ulimit -l)",
		    device_name(device), call, asked, (unsigned long long)limit.rlim_cur / 1024);
}

DAT_RETURN device_failure(const struct device *device, const char *call, DAT_RETURN_SUBTYPE resource, size_t bytes)
{
	const int error = errno;

	log_message(LOG_DEVICE, "%s: %s: %m", device_name(device), call);
	/* A limit of 0 gives EPERM. */
	if (error == ENOMEM || error == EPERM)
		explain_locked_memory(device, call, bytes);
	return out_of(resource);
}
