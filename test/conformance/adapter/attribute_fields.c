#include "test/conformance/adapter/attribute_fields.h"

struct field {
	const char *name;
	size_t offset, size;
};

#define FIELD(member)                                                                                                  \
	{                                                                                                              \
#member, offsetof(struct attributes, member), sizeof(((struct attributes *)NULL)->member)              \
	}

static const struct field fields[] = {
	FIELD(ia.hardware_version_major),
	FIELD(ia.hardware_version_minor),
	FIELD(ia.firmware_version_major),
	FIELD(ia.firmware_version_minor),
	FIELD(ia.max_eps),
	FIELD(ia.max_dto_per_ep),
	FIELD(ia.max_rdma_read_per_ep_in),
	FIELD(ia.max_rdma_read_per_ep_out),
	FIELD(ia.max_evds),
	FIELD(ia.max_evd_qlen),
	FIELD(ia.max_iov_segments_per_dto),
	FIELD(ia.max_lmrs),
	FIELD(ia.max_lmr_block_size),
	FIELD(ia.max_lmr_virtual_address),
	FIELD(ia.max_pzs),
	FIELD(ia.max_message_size),
	FIELD(ia.max_rdma_size),
	FIELD(ia.max_rmrs),
	FIELD(ia.max_rmr_target_address),
	FIELD(ia.max_srqs),
	FIELD(ia.max_ep_per_srq),
	FIELD(ia.max_recv_per_srq),
	FIELD(ia.max_iov_segments_per_rdma_read),
	FIELD(ia.max_iov_segments_per_rdma_write),
	FIELD(ia.max_rdma_read_in),
	FIELD(ia.max_rdma_read_out),
	FIELD(ia.max_rdma_read_per_ep_in_guaranteed),
	FIELD(ia.max_rdma_read_per_ep_out_guaranteed),
	FIELD(ia.zb_supported),
	FIELD(ia.extension_supported),
	FIELD(ia.extension_version),
	FIELD(ia.num_transport_attr),
	FIELD(ia.num_vendor_attr),
	FIELD(provider.provider_version_major),
	FIELD(provider.provider_version_minor),
	FIELD(provider.dapl_version_major),
	FIELD(provider.dapl_version_minor),
	FIELD(provider.lmr_mem_types_supported),
	FIELD(provider.iov_ownership_on_return),
	FIELD(provider.dat_qos_supported),
	FIELD(provider.completion_flags_supported),
	FIELD(provider.is_thread_safe),
	FIELD(provider.max_private_data_size),
	FIELD(provider.supports_multipath),
	FIELD(provider.ep_creator),
	FIELD(provider.pz_support),
	FIELD(provider.optimal_buffer_alignment),
	FIELD(provider.evd_stream_merging_supported),
	FIELD(provider.srq_supported),
	FIELD(provider.srq_watermarks_supported),
	FIELD(provider.srq_ep_pz_difference_supported),
	FIELD(provider.srq_info_supported),
	FIELD(provider.ep_recv_info_supported),
	FIELD(provider.lmr_sync_req),
	FIELD(provider.dto_async_return_guaranteed),
	FIELD(provider.rdma_write_for_rdma_read_req),
	FIELD(provider.rdma_read_lmr_rmr_context_exposure),
	FIELD(provider.rmr_scope_supported),
	FIELD(provider.is_signal_safe),
	FIELD(provider.ha_supported),
	FIELD(provider.ha_loadbalancing),
	FIELD(provider.num_provider_specific_attr),
};

static const void *value_of(const struct attributes *attributes, const struct field *field)
{
	return (const char *)attributes + field->offset;
}

void assert_attributes_written(const struct attributes *attributes)
{
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (bytes_are(value_of(attributes, &fields[i]), fields[i].size, PREFILL_BYTE))
			fail_at(HERE, "%s was not written", fields[i].name);
	assert_non_null(memchr(attributes->ia.adapter_name, '\0', DAT_NAME_MAX_LENGTH));
	assert_non_null(memchr(attributes->ia.vendor_name, '\0', DAT_NAME_MAX_LENGTH));
	assert_non_null(memchr(attributes->provider.provider_name, '\0', DAT_NAME_MAX_LENGTH));
	assert_written(attributes->ia.ia_address_ptr);
	assert_written(attributes->ia.transport_attr);
	assert_written(attributes->ia.vendor_attr);
	assert_written(attributes->provider.provider_specific_attr);
}

void assert_attributes_equal(const struct attributes *left, const struct attributes *right)
{
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (memcmp(value_of(left, &fields[i]), value_of(right, &fields[i]), fields[i].size) != 0)
			fail_at(HERE, "%s differs", fields[i].name);
	assert_string_equal(left->ia.adapter_name, right->ia.adapter_name);
	assert_string_equal(left->ia.vendor_name, right->ia.vendor_name);
	assert_string_equal(left->provider.provider_name, right->provider.provider_name);
	for (DAT_COUNT i = 0; i < left->provider.num_provider_specific_attr; i++) {
		const DAT_NAMED_ATTR *one = &left->provider.provider_specific_attr[i];
		const DAT_NAMED_ATTR *other = &right->provider.provider_specific_attr[i];

		assert_string_equal(one->name, other->name);
		assert_string_equal(one->value, other->value);
	}
}
