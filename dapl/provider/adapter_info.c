#include "dapl/provider/adapter_info.h"

#include <dat2/dat_ib_extensions.h>
#include <dat2/datx.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "dapl/util/status.h"

static const char *const names[NAMED_COUNT] = {
	[NAMED_PROVIDER_NAME] = "DAT_IB_PROVIDER_NAME",
	[NAMED_DEVICE_NAME] = "DAT_IB_DEVICE_NAME",
	[NAMED_CONNECTIVITY_MODE] = "DAT_IB_CONNECTIVITY_MODE",
	[NAMED_RDMA_READ] = "DAT_IB_RDMA_READ",
	[NAMED_NODE_GUID] = "DAT_IB_NODE_GUID",
	[NAMED_GID] = "DAT_IB_GID",
	[NAMED_MTU] = "DAT_IB_TRANSPORT_MTU",
	[NAMED_PORT_STATUS] = "DAT_IB_PORT_STATUS",
	[NAMED_PORT_NUMBER] = "DAT_IB_PORT_NUMBER",
	[NAMED_EXTENSIONS] = "DAT_EXTENSION_INTERFACE",
	[NAMED_FETCH_AND_ADD] = DAT_IB_ATTR_FETCH_AND_ADD,
	[NAMED_COMPARE_AND_SWAP] = DAT_IB_ATTR_CMP_AND_SWAP,
	[NAMED_IMMEDIATE_DATA] = DAT_IB_ATTR_IMMED_DATA,
	[NAMED_DATAGRAMS] = DAT_IB_ATTR_UD,
	[NAMED_COUNTERS] = DAT_IB_ATTR_COUNTERS,
	[NAMED_LINK_LAYER] = DAT_ATTR_LINK_LAYER,
	[NAMED_LINK_SPEED] = DAT_ATTR_LINK_SPEED,
	[NAMED_REACHES_OTHER_HOSTS] = DAT_ATTR_REACHES_OTHER_HOSTS,
	[NAMED_MEMORY] = DATX_ATTR_MEMORY,
	[NAMED_TAGS] = DATX_ATTR_TAGS,
	[NAMED_NAMES] = DATX_ATTR_NAMES,
	[NAMED_LAYOUTS] = DATX_ATTR_LAYOUTS,
	[NAMED_FOLDED_KEYS] = DATX_ATTR_FOLDED_KEYS,
	[NAMED_SCALABLE] = DATX_ATTR_SCALABLE,
	[NAMED_STX] = DATX_ATTR_STX,
};

__attribute__((format(printf, 3, 4))) static void set_named(struct adapter_info *info, enum named_attribute attribute,
							    const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(info->named_values[attribute], MAX_NAMED_VALUE, format, arguments);
	va_end(arguments);
}

static void set_flag(struct adapter_info *info, enum named_attribute attribute, bool value)
{
	set_named(info, attribute, "%s", value ? "TRUE" : "FALSE");
}

/* Writes the identifier in groups of four hexadecimal digits, as ibv_devinfo does. */
static void set_identifier(struct adapter_info *info, enum named_attribute attribute, const uint8_t *bytes, size_t size)
{
	char *text = info->named_values[attribute];

	for (size_t i = 0; i < size; i += 2)
		text += sprintf(text, "%s%02x%02x", i ? ":" : "", bytes[i], bytes[i + 1]);
}

static void name_port(struct adapter_info *info)
{
	const struct port_info *port = &info->port_info;

	set_identifier(info, NAMED_NODE_GUID, port->node_guid, sizeof(port->node_guid));
	set_identifier(info, NAMED_GID, port->gid, sizeof(port->gid));
	set_named(info, NAMED_MTU, "%u", port->mtu);
	set_named(info, NAMED_LINK_LAYER, "%s", port->link_layer);
	set_named(info, NAMED_LINK_SPEED, "%u", port->speed);
	set_flag(info, NAMED_REACHES_OTHER_HOSTS, port->reaches_other_hosts);
}

void adapter_info_finish(struct adapter_info *info)
{
	static const char *const kinds[KIND_COUNT] = { "CMA", "SCM", "UCM", "SOFT" };

	name_port(info);
	set_named(info, NAMED_PROVIDER_NAME, "%s", kinds[info->kind]);
	set_named(info, NAMED_DEVICE_NAME, "%s", info->limits.adapter_name);
	set_named(info, NAMED_CONNECTIVITY_MODE, "DIRECT");
	set_named(info, NAMED_PORT_STATUS, "ACTIVE"); /* a port in any other state does not open */
	set_named(info, NAMED_PORT_NUMBER, "%u", info->port);
	set_flag(info, NAMED_RDMA_READ, info->limits.max_rdma_read_per_ep_out > 0);
	set_flag(info, NAMED_EXTENSIONS, info->has_immediate_data);
	set_flag(info, NAMED_FETCH_AND_ADD, info->has_atomics);
	set_flag(info, NAMED_COMPARE_AND_SWAP, info->has_atomics);
	set_flag(info, NAMED_IMMEDIATE_DATA, info->has_immediate_data);
	set_flag(info, NAMED_COUNTERS, true);
	set_flag(info, NAMED_MEMORY, true);
	set_flag(info, NAMED_TAGS, adapter_has_tags(info));
	set_flag(info, NAMED_NAMES, true);
	set_flag(info, NAMED_LAYOUTS, true);
	set_flag(info, NAMED_SCALABLE, true);
	set_flag(info, NAMED_STX, true);
	if (info->folds_keys)
		set_flag(info, NAMED_FOLDED_KEYS, true);
	if (info->max_datagram)
		set_flag(info, NAMED_DATAGRAMS, true);
	for (size_t i = 0; i < NAMED_COUNT; i++)
		if (*info->named_values[i])
			info->named[info->named_count++] = (DAT_NAMED_ATTR){ names[i], info->named_values[i] };
}

DAT_RETURN attribute_query_check(const struct attribute_query *query)
{
	if (query->ia_mask && !query->ia)
		return bad_argument(4);
	if (query->provider_mask && !query->provider)
		return bad_argument(6);
	return DAT_SUCCESS;
}

static void describe_adapter(DAT_IA_ATTR *attr, struct adapter_info *info)
{
	*attr = info->limits;
	attr->ia_address_ptr = &info->address.any;
	attr->extension_supported = info->has_immediate_data ? DAT_EXTENSION_IB : DAT_EXTENSION_NONE;
	attr->extension_version = info->has_immediate_data ? DAT_IB_EXTENSION_VERSION : 0;
}

/* DAT gives each watermark, and each count of a query, a hexadecimal digit. */
enum {
	ALL_WATERMARKS = 0x111,
	BOTH_COUNTS = 0x11,
};

#define MERGES_WITH_ALL                                                                                                \
	{                                                                                                              \
		DAT_TRUE, DAT_TRUE, DAT_TRUE, DAT_TRUE, DAT_TRUE, DAT_TRUE                                             \
	}

static void describe_provider(DAT_PROVIDER_ATTR *attr, const DAT_PROVIDER_INFO *key, struct adapter_info *info)
{
	static const DAT_PROVIDER_ATTR common = {
		.provider_version_major = 2,
		.provider_version_minor = 0,
		.lmr_mem_types_supported = DAT_MEM_TYPE_VIRTUAL | DAT_MEM_TYPE_LMR | DAT_MEM_TYPE_SHARED_VIRTUAL,
		.iov_ownership_on_return = DAT_IOV_CONSUMER,
		.dat_qos_supported = DAT_QOS_BEST_EFFORT,
		.completion_flags_supported = DAT_COMPLETION_SUPPRESS_FLAG | DAT_COMPLETION_SOLICITED_WAIT_FLAG |
					      DAT_COMPLETION_BARRIER_FENCE_FLAG | DAT_COMPLETION_EVD_THRESHOLD_FLAG,
		.ep_creator = DAT_PSP_CREATES_EP_IFASKED,
		.pz_support = DAT_PZ_UNIQUE,
		.optimal_buffer_alignment = DAT_OPTIMAL_ALIGNMENT,
		.evd_stream_merging_supported = { MERGES_WITH_ALL, MERGES_WITH_ALL, MERGES_WITH_ALL, MERGES_WITH_ALL,
						  MERGES_WITH_ALL, MERGES_WITH_ALL },
		.ep_recv_info_supported = BOTH_COUNTS,
		.ha_loadbalancing = DAT_HA_LB_NONE,
	};

	/* The structure has a const member, so it cannot be assigned. */
	memcpy(attr, &common, sizeof(common));
	memcpy(attr->provider_name, key->ia_name, sizeof(attr->provider_name));
	/* DAPL 2.1.10's registry rebuilds the entry's key from these three when it closes an adapter. */
	attr->dapl_version_major = key->dapl_version_major;
	attr->dapl_version_minor = key->dapl_version_minor;
	attr->is_thread_safe = key->is_thread_safe;
	attr->rdma_write_for_rdma_read_req = info->reads_land_as_writes ? DAT_TRUE : DAT_FALSE;
	attr->rdma_read_lmr_rmr_context_exposure = attr->rdma_write_for_rdma_read_req;
	if (info->limits.max_srqs) {
		attr->srq_supported = attr->srq_ep_pz_difference_supported = DAT_TRUE;
		attr->srq_watermarks_supported = ALL_WATERMARKS;
		attr->srq_info_supported = BOTH_COUNTS;
	}
	if (info->has_zone_windows)
		attr->rmr_scope_supported = info->has_connection_windows ? DAT_RMR_SCOPE_ANY : DAT_RMR_SCOPE_PZ;
	attr->max_private_data_size = info->max_connect_data;
	attr->num_provider_specific_attr = info->named_count;
	attr->provider_specific_attr = info->named;
}

void attribute_query_answer(const struct attribute_query *query, const DAT_PROVIDER_INFO *key,
			    struct adapter_info *info)
{
	if (query->ia_mask)
		describe_adapter(query->ia, info);
	if (query->provider_mask)
		describe_provider(query->provider, key, info);
}
