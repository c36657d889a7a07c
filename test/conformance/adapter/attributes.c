/* What dat_ia_query says. */
#include "test/conformance/adapter/attribute_fields.h"
#include "test/support/suite.h"

SIDE_TEST(every_attribute_is_written)
{
	assert_attributes_written(side->attributes);
}

SIDE_TEST(any_mask_bit_fills_the_whole_structure)
{
	struct attributes some;

	prefill(some);
	assert_ok(dat_ia_query(side->ia, NULL, DAT_IA_FIELD_IA_MAX_EPS, &some.ia, DAT_PROVIDER_FIELD_PZ_SUPPORT,
			       &some.provider));
	assert_attributes_equal(&some, side->attributes);
}

SIDE_TEST(the_provider_gives_its_configured_name_and_version)
{
	const DAT_PROVIDER_ATTR *provider = &side->attributes->provider;

	assert_string_equal(provider->provider_name, provider_name);
	assert_int_equal(provider->dapl_version_major, DAT_VERSION_MAJOR);
	assert_int_equal(provider->dapl_version_minor, DAT_VERSION_MINOR);
	assert_int_equal(provider->is_thread_safe, DAT_THREADSAFE);
	assert_int_equal(provider->iov_ownership_on_return, DAT_IOV_CONSUMER);
	assert_int_equal(provider->optimal_buffer_alignment, DAT_OPTIMAL_ALIGNMENT);
	assert_true(provider->max_private_data_size > 0);
}

SIDE_TEST(the_limits_allow_what_a_default_endpoint_has)
{
	const DAT_IA_ATTR *ia = &side->attributes->ia;

	assert_true(ia->adapter_name[0] != '\0');
	assert_true(ia->max_eps > 0 && ia->max_evds > 0 && ia->max_lmrs > 0 && ia->max_pzs > 0);
	assert_true(ia->max_dto_per_ep >= DEFAULT_DEPTH && ia->max_evd_qlen >= EVD_LENGTH);
	assert_true(ia->max_iov_segments_per_dto >= default_segments(side) && default_segments(side) > 0);
	assert_true(ia->max_iov_segments_per_rdma_read > 0 && ia->max_iov_segments_per_rdma_write > 0);
	assert_true(ia->max_rdma_read_per_ep_in >= DEFAULT_READS && ia->max_rdma_read_per_ep_out >= DEFAULT_READS);
	assert_true(ia->max_rdma_read_in >= ia->max_rdma_read_per_ep_in);
	assert_true(ia->max_rdma_read_out >= ia->max_rdma_read_per_ep_out);
	assert_true(ia->max_message_size > 0 && ia->max_rdma_size > 0 && ia->max_lmr_block_size > 0);
	assert_true(ia->max_lmr_virtual_address >= (uintptr_t)side->buffer.bytes);
}

SIDE_TEST(the_infiniband_extensions_are_advertised_as_programs_test_for_them)
{
	/* Programs take any of these for a promise of immediate data. */
	const bool promised = must_have(side, FEATURE_IMMEDIATE_DATA);

	assert_int_equal(side->attributes->ia.extension_supported, promised ? DAT_EXTENSION_IB : DAT_EXTENSION_NONE);
	if (promised)
		assert_int_equal(side->attributes->ia.extension_version, DAT_IB_EXTENSION_VERSION);
	assert_true(has_feature(side, "DAT_IB_RDMA_READ"));
	assert_int_equal(has_feature(side, "DAT_EXTENSION_INTERFACE"), promised);
	assert_int_equal(has_feature(side, DAT_IB_ATTR_IMMED_DATA), promised);
	assert_non_null(named_attribute(side->attributes, DAT_IB_ATTR_FETCH_AND_ADD));
	assert_non_null(named_attribute(side->attributes, DAT_IB_ATTR_CMP_AND_SWAP));
	assert_non_null(named_attribute(side->attributes, "DAT_IB_PROVIDER_NAME"));
}

SIDE_TEST(named_attributes_point_into_no_caller_and_no_other_adapter)
{
	const struct side *other = open_side();
	struct attributes *first = scratch(sizeof(*first)), *last = scratch(sizeof(*last));

	assert_ok(dat_ia_query(side->ia, NULL, DAT_IA_FIELD_ALL, &first->ia, DAT_PROVIDER_FIELD_ALL, &first->provider));
	assert_ok(dat_ia_query(other->ia, NULL, DAT_IA_FIELD_ALL, &last->ia, DAT_PROVIDER_FIELD_ALL, &last->provider));
	assert_ok(close_adapter(other->ia, DAT_CLOSE_ABRUPT_FLAG));
	memset(&first->ia, 0, sizeof(first->ia));
	memset(last, 0, sizeof(*last));

	const char *device = named_attribute(first, "DAT_IB_DEVICE_NAME");

	require(device != NULL);
	assert_string_equal(device, side->attributes->ia.adapter_name);
}

SIDE_TEST(adapter_query_refuses_bad_arguments_and_writes_nothing)
{
	const DAT_UINT64 unknown = UINT64_C(1) << 60;
	struct attributes out;
	DAT_EVD_HANDLE evd;

	prefill(out);
	prefill(evd);
	assert_bad_argument(dat_ia_query(side->ia, &evd, unknown, &out.ia, 0, NULL), 3);
	assert_bad_argument(dat_ia_query(side->ia, &evd, DAT_IA_FIELD_ALL, NULL, DAT_PROVIDER_FIELD_ALL, &out.provider),
			    4);
	assert_bad_argument(dat_ia_query(side->ia, &evd, DAT_IA_FIELD_ALL, &out.ia, DAT_PROVIDER_FIELD_ALL, NULL), 6);
	assert_untouched(out);
	assert_untouched(evd);
}
