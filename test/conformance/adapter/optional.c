/* The parts of DAT that a provider may lack: a call works if the attributes say so, and is refused if not. */
#include "test/support/datagram.h"
#include "test/support/suite.h"

#define assert_agrees(advertised, call)                                                                                \
	((advertised) ? assert_ok(call) : assert_error_type(call, DAT_MODEL_NOT_SUPPORTED))

SIDE_TEST(shared_receive_queues_agree_with_the_attributes)
{
	const DAT_IA_ATTR *ia = &side->attributes->ia;
	const bool advertised = side->attributes->provider.srq_supported == DAT_TRUE;
	DAT_SRQ_ATTR attributes = { .max_recv_dtos = 4, .max_recv_iov = 1 };
	DAT_SRQ_HANDLE srq;

	assert_agrees(advertised, dat_srq_create(side->ia, side->pz, &attributes, &srq));
	assert_int_equal(ia->max_srqs > 0, advertised);
	assert_int_equal(ia->max_ep_per_srq > 0, advertised);
	assert_int_equal(ia->max_recv_per_srq > 0, advertised);
}

SIDE_TEST(remote_memory_regions_agree_with_the_attributes)
{
	DAT_RMR_HANDLE rmr;

	assert_agrees(side->attributes->ia.max_rmrs > 0, dat_rmr_create(side->pz, &rmr));
}

static DAT_RETURN register_as(const struct side *side, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region,
			      DAT_VA_TYPE va_type)
{
	DAT_LMR_HANDLE lmr;

	return dat_lmr_create(side->ia, type, region, SLOT_SIZE, side->pz, DAT_MEM_PRIV_ALL_FLAG, va_type, &lmr, NULL,
			      NULL, NULL, NULL);
}

SIDE_TEST(memory_types_agree_with_the_attributes)
{
	static char name[DAT_LMR_COOKIE_SIZE] = "conformance";
	const DAT_MEM_TYPE types = side->attributes->provider.lmr_mem_types_supported;
	const DAT_REGION_DESCRIPTION plain = { .for_va = side->buffer.bytes };
	const DAT_REGION_DESCRIPTION existing = { .for_lmr_handle = side->buffer.lmr };
	const DAT_REGION_DESCRIPTION shared = { .for_shared_memory = { side->buffer.bytes, &name } };

	assert_agrees(types & DAT_MEM_TYPE_LMR, register_as(side, DAT_MEM_TYPE_LMR, existing, DAT_VA_TYPE_VA));
	assert_agrees(types & DAT_MEM_TYPE_SHARED_VIRTUAL,
		      register_as(side, DAT_MEM_TYPE_SHARED_VIRTUAL, shared, DAT_VA_TYPE_VA));
	assert_agrees(side->attributes->ia.zb_supported,
		      register_as(side, DAT_MEM_TYPE_VIRTUAL, plain, DAT_VA_TYPE_ZB));
}

SIDE_TEST(provider_made_endpoints_agree_with_the_attributes)
{
	assert_agrees(side->attributes->provider.ep_creator != DAT_PSP_CREATES_EP_NEVER,
		      dat_psp_create_any(side->ia, &side->qualifier, side->cr_evd, DAT_PSP_PROVIDER_FLAG, &side->psp));
}

SIDE_TEST(datagram_endpoints_agree_with_the_attributes)
{
	const DAT_EP_ATTR attributes = ud_attributes(4);
	DAT_EP_HANDLE ep;

	assert_agrees(has_feature(side, DAT_IB_ATTR_UD), try_create_ep(side, &attributes, &ep));
}

CONNECTED_TEST(immediate_data_agrees_with_the_attributes)
{
	post_receives(server, 0, 1);
	assert_agrees(has_feature(client, DAT_IB_ATTR_IMMED_DATA),
		      dat_ib_post_rdma_write_immed(client->ep, 0, NULL, cookie_of(0), NULL, 1, NO_FLAGS));
}

PAIR_TEST(qualities_of_service_and_multipath_agree_with_the_attributes)
{
	const DAT_PROVIDER_ATTR *provider = &client->attributes->provider;

	assert_agrees(provider->dat_qos_supported & DAT_QOS_PREMIUM,
		      dat_ep_connect(client->ep, address_of(server), server->qualifier, TEST_TIMEOUT, 0, NULL,
				     DAT_QOS_PREMIUM, DAT_CONNECT_DEFAULT_FLAG));
	assert_agrees(provider->supports_multipath,
		      dat_ep_connect(sibling_of(client)->ep, address_of(server), server->qualifier, TEST_TIMEOUT, 0,
				     NULL, DAT_QOS_BEST_EFFORT, DAT_CONNECT_MULTIPATH_REQUIRED_FLAG));
}
