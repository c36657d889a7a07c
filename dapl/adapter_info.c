#include "dapl/adapter_info.h"

#include <dat2/dat_ib_extensions.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "dapl/status.h"

void adapter_info_add(struct adapter_info *info, const char *name, const char *format, ...)
{
	va_list arguments;

	if (info->named_count == MAX_NAMED_ATTRIBUTES)
		return;

	char *value = info->named_values[info->named_count];

	va_start(arguments, format);
	vsnprintf(value, MAX_NAMED_VALUE, format, arguments);
	va_end(arguments);
	info->named[info->named_count++] = (DAT_NAMED_ATTR){ .name = name, .value = value };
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
