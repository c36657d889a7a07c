/* InfiniBand and iWARP, as far as a fake can show them. */
#include "test/support/guest/fake_verbs.h"
#include "test/support/suite.h"

static int moves_to_init_for_one_connection(enum fake_link link)
{
	struct fake_verbs *fake = fake_verbs();

	fake->link = link;

	struct side *client = open_side();
	struct side *server = open_listening_side();

	assert_string_equal(client->attributes->ia.adapter_name, "rxe0");
	post_receives(server, 0, 1);
	fake->moves_to_init = 0;
	connect_pair(client, server);
	post_sends(client, 0, 1);
	expect_success(server->recv_evd, 0);
	return fake->moves_to_init;
}

TEST(an_ipoib_interface_leads_to_its_port_and_each_qp_takes_the_paths_partition)
{
	assert_int_equal(moves_to_init_for_one_connection(INFINIBAND_LINK), 2);
}

TEST(roce_spares_that_step)
{
	assert_int_equal(moves_to_init_for_one_connection(REAL_LINK), 0);
}

TEST(an_iwarp_port_is_found_by_its_mac_address_and_offers_no_extensions)
{
	static const char *const extensions[] = { "DAT_EXTENSION_INTERFACE", DAT_IB_ATTR_FETCH_AND_ADD,
						  DAT_IB_ATTR_CMP_AND_SWAP, DAT_IB_ATTR_IMMED_DATA };
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;

	fake_verbs()->link = IWARP_LINK;

	const struct attributes *attributes = query_attributes(open_adapter(provider_name, &async_evd));

	assert_string_equal(attributes->ia.adapter_name, "rxe0");
	assert_int_equal(attributes->ia.extension_supported, DAT_EXTENSION_NONE);
	assert_int_equal(attributes->provider.rdma_write_for_rdma_read_req, DAT_TRUE);
	for (size_t i = 0; i < COUNT_OF(extensions); i++)
		assert_string_equal(named_attribute(attributes, extensions[i]), "FALSE");
}
