/* How ucm's two ends come to use one version of RoCE. */
#include "test/providers/scm_ucm/rig/ud_peer.h"

enum {
	USES_ROCE_V1 = 0x4,
	V1_INDEX = 2,
	V2_INDEX = 3,
};

static const struct fake_port only_v1 = { .gids = { { V1_INDEX, HOST_GID, IBV_GID_TYPE_ROCE_V1, NULL } } };
static const struct fake_port both_versions = { .gids = { { V1_INDEX, HOST_GID, IBV_GID_TYPE_ROCE_V1, NULL },
							  { V2_INDEX, HOST_GID, IBV_GID_TYPE_ROCE_V2, NULL } } };

static void assert_pair_uses(struct fake_port client, struct fake_port server, uint8_t index)
{
	hold_timers();

	const struct pair pair = join(open_side_with(client), open_side_with(server));

	assert_int_equal(path_of(pair.client).grh.sgid_index, index);
	assert_int_equal(path_of(pair.server).grh.sgid_index, index);
	disconnect_pair(pair.client, pair.server, DAT_CLOSE_ABRUPT_FLAG);
	assert_int_equal(service_path(pair.client).grh.sgid_index, index);
	assert_int_equal(service_path(pair.server).grh.sgid_index, index);
}

UCM_TEST(two_ports_with_both_versions_of_roce_use_v2)
{
	assert_pair_uses(both_versions, both_versions, V2_INDEX);
}

UCM_TEST(an_acceptor_follows_a_requester_that_has_only_roce_v1)
{
	assert_pair_uses(only_v1, both_versions, V1_INDEX);
}

UCM_TEST(a_requester_follows_an_acceptor_that_has_only_roce_v1)
{
	assert_pair_uses(both_versions, only_v1, V1_INDEX);
}

/* The copy does not ask for v1, so a request that was merely lost still ends on v2. */
UCM_TEST(a_request_is_repeated_in_both_versions_of_roce)
{
	set_environment("DAPL_UCM_REP_TIME", "200");

	struct ud_peer *peer = acceptor_for(open_side_with(both_versions));

	be_asked(peer, "");
	assert_eventually(service_path(peer->side).grh.sgid_index == V1_INDEX);
	for (int copy = 0; copy < 2; copy++)
		assert_int_equal(hear(peer, REQ).bytes[AT_OFFERED], OFFERS_WAIT);
}

UCM_TEST(a_disconnect_for_no_connection_is_answered_in_its_version_of_roce)
{
	struct ud_peer *peer = requester_for(open_side_with(both_versions));

	tell(peer, with_byte(from_peer(peer, DREQ), AT_OFFERED, USES_ROCE_V1));
	hear(peer, DREP);
	assert_int_equal(service_path(peer->side).grh.sgid_index, V1_INDEX);
}
