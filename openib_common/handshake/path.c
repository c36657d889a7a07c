/* The path to a peer. The link layer decides: a LID, with a GRH across subnets, or on Ethernet a GID alone. */
#include <sys/param.h>

#include "dapl/provider/settings.h"
#include "openib_common/handshake/path_config.h"

void path_config_init(struct path_config *path_config, struct device *device, struct event_loop *loop)
{
	const uint8_t ack_timer = (uint8_t)setting_read(SETTING_ACK_TIMER);

	*path_config = (struct path_config){
		.device = device,
		.service_level = (uint8_t)setting_read(SETTING_IB_SL),
		.traffic_class = (uint8_t)setting_read_or(SETTING_TCLASS, setting_read(SETTING_CM_TOS)),
		.hop_limit = (uint8_t)setting_read(SETTING_HOP_LIMIT),
		.always_global = setting_read(SETTING_GLOBAL_ROUTING) || device_is_ethernet(device) ||
				 (device->port_attr.flags & IBV_QPF_GRH_REQUIRED),
		/* A shorter timer would run out before the device has had time to acknowledge. */
		.ack_timer = MAX(ack_timer, device->attr.local_ca_ack_delay),
		.ack_retries = (uint8_t)setting_read(SETTING_ACK_RETRY),
		.rnr_timer = (uint8_t)setting_read(SETTING_RNR_TIMER),
		.rnr_retries = (uint8_t)setting_read(SETTING_RNR_RETRY),
		.mtu_if_unnamed = setting_text(SETTING_IB_MTU) ? IBV_MTU_4096 : IBV_MTU_2048,
	};
	resolver_init(&path_config->resolver, device, loop);
}

void path_config_destroy(struct path_config *path_config)
{
	resolver_destroy(&path_config->resolver);
}

static uint16_t path_bits_mask(const struct path_config *path_config)
{
	return (uint16_t)((1U << path_config->device->port_attr.lmc) - 1);
}

uint16_t path_config_next_lid(struct path_config *path_config)
{
	if (device_is_ethernet(path_config->device))
		return 0;
	return (uint16_t)(path_config->device->port_attr.lid |
			  (path_config->paths_made++ & path_bits_mask(path_config)));
}

bool port_has_lid(const struct path_config *path_config, uint16_t lid)
{
	return (lid & ~path_bits_mask(path_config)) == path_config->device->port_attr.lid;
}

bool path_config_can_reach(const struct path_config *path_config, const struct ib_address *peer)
{
	return device_is_ethernet(path_config->device) || lid_is_unicast(peer->lid);
}

/* RoCE v2 derives the UDP source port from it, and switches choose among equal paths by that. */
static uint32_t flow_label(uint32_t from_qp, uint32_t to_qp)
{
	const uint64_t mixed = ((uint64_t)from_qp << 24 | to_qp) * UINT64_C(0x9e3779b97f4a7c15);
	const uint32_t label = (uint32_t)(mixed >> 44);

	return label ? label : 1; /* 0 means none */
}

struct ibv_ah_attr path_config_route(const struct path_config *path_config, const struct ib_address *from,
				     uint32_t gid_index, const struct ib_address *to)
{
	const bool ethernet = device_is_ethernet(path_config->device);
	struct ibv_ah_attr path = {
		.dlid = ethernet ? 0 : to->lid,
		.src_path_bits = ethernet ? 0 : (uint8_t)(from->lid & path_bits_mask(path_config)),
		.sl = path_config->service_level,
		.port_num = path_config->device->port,
	};

	/* Programs that cut an InfiniBand address down to its LID leave no GID. */
	if (gid_is_zero(&to->gid) ||
	    (!path_config->always_global && to->gid.global.subnet_prefix == from->gid.global.subnet_prefix))
		return path;
	path.is_global = true;
	path.grh = (struct ibv_global_route){
		.dgid = to->gid,
		.sgid_index = (uint8_t)gid_index,
		.flow_label = flow_label(from->qp_number, to->qp_number),
		.hop_limit = path_config->hop_limit,
		.traffic_class = path_config->traffic_class,
	};
	return path;
}
