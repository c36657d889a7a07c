/* A verbs port's limits and named attributes, in DAT's terms. */
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "dapl/provider/settings.h"
#include "openib_common/verbs/device.h"

/* The loopback interface has this index in every network namespace. */
enum {
	LOOPBACK_INDEX = 1
};

static void describe_versions(const struct ibv_device_attr *attr, DAT_IA_ATTR *limits)
{
	char *end;

	limits->hardware_version_major = attr->hw_ver;
	limits->firmware_version_major = (DAT_UINT32)strtoul(attr->fw_ver, &end, 10);
	if (*end == '.')
		limits->firmware_version_minor = (DAT_UINT32)strtoul(end + 1, NULL, 10);
}

static void describe_limits(const struct device *device, DAT_IA_ATTR *limits)
{
	const struct ibv_device_attr *attr = &device->attr;
	const DAT_COUNT wanted_depth = (DAT_COUNT)setting_read(SETTING_WR_MAX);
	const DAT_COUNT read_segments = (DAT_COUNT)device_read_segments(device);

	snprintf(limits->adapter_name, sizeof(limits->adapter_name), "%s", device_name(device));
	describe_versions(attr, limits);
	limits->max_eps = attr->max_qp;
	/* Even the deepest queue keeps room for the requests that one read is split into. */
	limits->max_dto_per_ep =
		MIN(attr->max_qp_wr - HIDDEN_REQUESTS - (attr->max_sge - 1) / read_segments, wanted_depth);
	limits->max_evds = attr->max_cq;
	limits->max_evd_qlen = attr->max_cqe;
	limits->max_pzs = attr->max_pd;

	limits->max_iov_segments_per_dto = attr->max_sge;
	limits->max_iov_segments_per_rdma_write = attr->max_sge;
	limits->max_iov_segments_per_rdma_read = read_segments;
	limits->max_message_size = device->port_attr.max_msg_sz;
	limits->max_rdma_size = device->port_attr.max_msg_sz;

	limits->max_lmrs = attr->max_mr;
	limits->max_lmr_block_size = (DAT_SEG_LENGTH)MIN(attr->max_mr_size, UINT32_MAX);
	limits->max_lmr_virtual_address = UINTPTR_MAX;
	limits->max_rmr_target_address = UINTPTR_MAX;

	limits->max_srqs = attr->max_srq;
	limits->max_ep_per_srq = attr->max_srq ? attr->max_qp : 0;
	/* bnxt_re refuses an SRQ as deep as its own limit. */
	limits->max_recv_per_srq = attr->max_srq ? attr->max_srq_wr - 1 - SPARE_SRQ_SLOTS : 0;

	limits->max_rdma_read_per_ep_in = attr->max_qp_rd_atom;
	limits->max_rdma_read_per_ep_out = attr->max_qp_init_rd_atom;
	limits->max_rdma_read_in = attr->max_qp_rd_atom;
	limits->max_rdma_read_out = attr->max_qp_init_rd_atom;
	limits->max_rdma_read_per_ep_in_guaranteed = DAT_TRUE;
	limits->max_rdma_read_per_ep_out_guaranteed = DAT_TRUE;
}

/* In Mb/s, at the rates that ibstat shows. Both fields have one bit set. */
static uint32_t port_speed(const struct ibv_port_attr *port)
{
	static const uint32_t lanes[] = { 1, 4, 8, 12, 2 };
	static const uint32_t lane_speeds[] = { 2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000 };
	const unsigned int width = (unsigned int)ffs(port->active_width) - 1;
	const unsigned int speed = (unsigned int)ffs(port->active_speed) - 1;

	return width < ARRAY_SIZE(lanes) && speed < ARRAY_SIZE(lane_speeds) ? lanes[width] * lane_speeds[speed] : 0;
}

static const char *link_layer(const struct device *device)
{
	if (device_is_iwarp(device))
		return "iWARP";
	return device_is_ethernet(device) ? "RoCE" : "InfiniBand";
}

void device_describe(const struct device *device, struct adapter_info *info)
{
	const union ibv_gid gid = device->gids.count ? device->gids.entries[0].gid : (union ibv_gid){ 0 };

	describe_limits(device, &info->limits);
	info->has_immediate_data = !device_is_iwarp(device);
	info->has_atomics = device_has_atomics(device);
	info->has_zone_windows = device_has_windows(device, IBV_DEVICE_MEM_WINDOW);
	info->has_connection_windows = device_has_windows(device, TYPE_2_WINDOWS);
	info->rebinds_in_two_steps = true;
	if (info->has_zone_windows || info->has_connection_windows)
		info->limits.max_rmrs = device->attr.max_mw ? device->attr.max_mw : device->attr.max_mr;
	info->max_device_depth = (uint32_t)device->attr.max_qp_wr;
	/* No query reports this, and a trial would have to cut a message in two, so the driver decides. */
	info->loses_shared_receives =
		device->attr.vendor_id == SOFT_ROCE_VENDOR || device->attr.vendor_id == BROADCOM_VENDOR;
	info->requester_sends_first = device_is_iwarp(device);
	info->skips_unfinished_reads = info->misses_first_bytes = device->attr.vendor_id == SOFT_IWARP_VENDOR;
	info->max_srq_segments = device->attr.max_srq_sge;
	info->port = device->port;
	info->pins_memory = true;
	info->reads_land_as_writes = device_is_iwarp(device);

	info->port_info = (struct port_info){
		.mtu = mtu_bytes(device_mtu(device)),
		.speed = port_speed(&device->port_attr),
		.link_layer = link_layer(device),
		.reaches_other_hosts = device->own_gid.ndev_ifindex != LOOPBACK_INDEX,
	};
	memcpy(info->port_info.node_guid, &device->attr.node_guid, sizeof(info->port_info.node_guid));
	memcpy(info->port_info.gid, gid.raw, sizeof(gid.raw));
}
