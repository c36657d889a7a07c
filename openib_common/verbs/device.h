/* One port of a verbs device. A connection manager chooses the port, and the transport does the rest. */
#pragma once

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <sys/param.h>

#include "dapl/provider/adapter_info.h"
#include "dapl/provider/settings.h"
#include "dapl/provider/transport.h"
#include "dapl/util/event_loop.h"
#include "dapl/util/log.h"
#include "openib_common/verbs/gids.h"

enum {
	SOFT_ROCE_VENDOR = 0xffffff,
	SOFT_IWARP_VENDOR = 0x626d74,
	BROADCOM_VENDOR = 0x14e4,
};

/* A watermark may be an SRQ's whole depth, but qedr takes only a limit that is below the depth. */
enum {
	SPARE_SRQ_SLOTS = 1
};

struct device {
	struct ibv_context *context;
	struct ibv_device_attr attr;
	struct ibv_port_attr port_attr;
	uint8_t port;
	uint32_t mtu_cap;
	struct gid_table gids; /* the port's; read again when it changes */

	/* The connection manager's choices. */
	struct ibv_gid_entry own_gid;	      /* the one behind the adapter's address */
	bool gid_is_fixed;		      /* no other may take its place */
	unsigned int gid_interface;	      /* if not 0, only a GID of this interface may take its place */
	char gid_interface_name[IF_NAMESIZE]; /* an interface that is made again gets another index */
	__be16 pkey;			      /* as it lies in the table; 0 if index 0 serves, whatever its key */
	uint16_t pkey_index;
	uint32_t usual_inline; /* 0 for the setting's own default */

	uint32_t max_inline;	   /* as asked for; a QP may get less */
	unsigned int window_kinds; /* the capability flags for windows, if it really has them */
	struct list deferred;
	bool has_reported_last_receive;
	bool never_reports_last_receive;
	struct ibv_cq *spare_cq; /* for the queues of endpoints that have no EVD; made when first needed */

	/* Null until the device is started. */
	struct ia *ia;
	struct event_loop *loop;
	struct watch async_events;
	bool port_was_down;
	uint32_t port_changes; /* a count; a path that was made before a change may be out of date */
};

/* Opens a context and reads its GIDs, which show the port to choose. On failure there is nothing to undo. */
DAT_RETURN device_open_context(struct ibv_device *verbs, struct ibv_context **context, struct gid_table *gids);
/* Keeps the descriptors of a context, which may be null, off those of the standard streams. */
void context_move_above_stdio(struct ibv_context *context);
/* Takes over the context and the GIDs, and frees them on failure. A port that is not active is DAT_INVALID_ADDRESS. */
DAT_RETURN device_adopt(struct ibv_context *context, struct gid_table *gids, uint8_t port, struct device **device);
/* The active MTU, capped by DAPL_IB_MTU. */
enum ibv_mtu device_mtu(const struct device *device);
/* As device_mtu, after asking the port again. Call it for a new connection. */
enum ibv_mtu device_present_mtu(struct device *device);
/* Fills in the transport's part of `info`. */
void device_describe(const struct device *device, struct adapter_info *info);
/* An address handle for the device's own port. Null, with errno set, on failure. */
struct ibv_ah *device_address_own_port(const struct device *device, struct ibv_pd *pd);
/* The handler of `async_events`. */
void device_on_async_events(struct watch *async_events);

/* The code for a verbs call that could not make a resource of `bytes` (0 if unknown) and has set errno. */
DAT_RETURN device_failure(const struct device *device, const char *call, DAT_RETURN_SUBTYPE resource, size_t bytes);

/* The code for a setting that names a network which is not there. It prints what is. */
DAT_RETURN device_lacks(const struct device *device, enum setting setting, const struct listing *present);

/* Drivers differ in the code and in its sign. */
static inline bool is_unsupported(int error)
{
	return abs(error) == EOPNOTSUPP || abs(error) == ENOSYS || abs(error) == EPROTONOSUPPORT;
}

static inline uint32_t mtu_bytes(enum ibv_mtu mtu)
{
	return UINT32_C(128) << mtu;
}

/*
 * A depth of at least 1 where the limit allows, since with 0 some devices hold a read for ever. librdmacm reserves 255.
 */
static inline uint8_t usable_read_depth(int wanted, int limit)
{
	return (uint8_t)MIN(MAX(wanted, 1), MIN(limit, UINT8_MAX - 1));
}

static inline bool device_is_ethernet(const struct device *device)
{
	return device->port_attr.link_layer == IBV_LINK_LAYER_ETHERNET;
}

static inline const char *device_name(const struct device *device)
{
	return ibv_get_device_name(device->context->device);
}

static inline bool device_is_iwarp(const struct device *device)
{
	return device->context->device->transport_type == IBV_TRANSPORT_IWARP;
}

static inline uint32_t device_read_segments(const struct device *device)
{
	const struct ibv_device_attr *attr = &device->attr;

	/*
	 * Where a driver gives no limit for reads, the one for sends applies. But iWARP's wire has room for one
	 * segment.
	 */
	if (!attr->max_sge_rd)
		return device_is_iwarp(device) ? 1 : (uint32_t)attr->max_sge;
	return (uint32_t)MIN(attr->max_sge_rd, attr->max_sge);
}

#define TYPE_2_WINDOWS (IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B)

/* Whether the device has windows of any of those kinds. */
static inline bool device_has_windows(const struct device *device, unsigned int capabilities)
{
	return device->window_kinds & capabilities;
}

static inline bool device_has_atomics(const struct device *device)
{
	return device->attr.atomic_cap != IBV_ATOMIC_NONE && !device_is_iwarp(device);
}
