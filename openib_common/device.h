/* One port of a verbs device. A connection manager chooses the port, and the transport does the rest. */
#pragma once

#include <infiniband/verbs.h>

#include "dapl/adapter_info.h"
#include "dapl/progress.h"
#include "dapl/transport.h"

struct device {
	struct ibv_context *context;
	struct ibv_device_attr attr;
	struct ibv_port_attr port_attr;
	uint8_t port;
	uint32_t max_inline;	 /* as asked for; a QP may get less */
	struct ibv_cq *spare_cq; /* for the queues of endpoints that have no EVD; made when first needed */

	/* Null until the device is started. */
	struct ia *ia;
	struct progress *progress;
	struct watch async_events;
};

/* Takes over the context, and closes it on failure. A port that is not active is DAT_INVALID_ADDRESS. */
DAT_RETURN device_adopt(struct ibv_context *context, uint8_t port, struct device **device);
/* Fills in the transport's part of `info`. */
void device_describe(const struct device *device, struct adapter_info *info);
/* The handler of `async_events`. */
void device_on_async_events(struct watch *async_events);

/* The code for a verbs call that could not make a resource of `bytes` (0 if unknown) and has set errno. */
DAT_RETURN device_failure(const struct device *device, const char *call, DAT_RETURN_SUBTYPE resource, size_t bytes);

static inline const char *device_name(const struct device *device)
{
	return ibv_get_device_name(device->context->device);
}

static inline bool device_is_iwarp(const struct device *device)
{
	return device->context->device->transport_type == IBV_TRANSPORT_IWARP;
}

static inline bool device_has_atomics(const struct device *device)
{
	return device->attr.atomic_cap != IBV_ATOMIC_NONE && !device_is_iwarp(device);
}
