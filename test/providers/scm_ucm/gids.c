/* Which GID a connection uses on RoCE. */
#include "test/providers/scm_ucm/rig/message.h"
#include "test/providers/scm_ucm/rig/providers.h"

#define V1 IBV_GID_TYPE_ROCE_V1
#define V2 IBV_GID_TYPE_ROCE_V2

/* As an adapter lists an interface and its VLAN. */
static const struct fake_port with_vlan = {
	.gids = { { 0, "fe80::5", V1, NULL },
		  { 1, "fe80::5", V2, NULL },
		  { 2, "::ffff:10.0.0.5", V1, NULL },
		  { 3, "::ffff:10.0.0.5", V2, NULL },
		  { 4, "fe80::10", V2, "eth0.10" },
		  { 5, "::ffff:10.0.10.5", V1, "eth0.10" },
		  { 6, "::ffff:10.0.10.5", V2, "eth0.10" } },
};

static void assert_path(struct ibv_ah_attr path, uint8_t source_index, const char *target)
{
	assert_true(path.is_global);
	assert_int_equal(path.grh.sgid_index, source_index);
	assert_gid(path.grh.dgid, target);
}

static struct pair assert_choice(struct fake_port port, uint8_t index, const char *gid)
{
	present_port(port);

	const struct pair pair = working_pair();

	assert_path(path_of(pair.client), index, gid);
	assert_path(path_of(pair.server), index, gid);
	if (is_ucm())
		assert_path(service_path(pair.client), index, gid);
	return pair;
}

FABRIC_TEST(two_new_ends_use_the_routable_gid_and_still_report_the_first)
{
	const struct pair pair = working_pair();
	const union ibv_gid reported = first_gid(pair.client);

	assert_gid(path_of(pair.client).grh.dgid, HOST_GID);
	assert_gid(path_of(pair.server).grh.dgid, HOST_GID);
	assert_int_equal(get16(reported.raw, 0), 0xfe80);
}

FABRIC_TEST(ipv4_on_roce_v2_comes_first_and_then_the_lowest_index)
{
	assert_choice(with_vlan, 3, "::ffff:10.0.0.5");
}

FABRIC_TEST(holes_in_the_table_are_skipped)
{
	const struct fake_port port = { .gids = { { 6, "fe80::5", V1, NULL },
						  { 7, "fe80::5", V2, NULL },
						  { 8, "2001:db8::5", V2, NULL },
						  { 9, "::ffff:10.0.0.5", V2, NULL } } };

	assert_gid(first_gid(assert_choice(port, 9, "::ffff:10.0.0.5").client), "fe80::5");
}

FABRIC_TEST(a_private_ipv6_address_comes_before_a_link_local_one)
{
	const struct fake_port port = {
		.gids = { { 0, "fe80::5", V2, NULL }, { 1, "fd93::5", V1, NULL }, { 2, "fd93::5", V2, NULL } }
	};

	assert_choice(port, 2, "fd93::5");
}

FABRIC_TEST(a_link_local_gid_serves_where_there_is_no_other)
{
	const struct fake_port port = { .gids = { { 0, "fe80::5", V1, NULL }, { 1, "fe80::5", V2, NULL } } };

	assert_choice(port, 1, "fe80::5");
}

FABRIC_TEST(the_gid_can_be_chosen_by_index)
{
	set_environment("DAPL_IB_GID_INDEX", "5");
	assert_choice(with_vlan, 5, "::ffff:10.0.10.5");
	set_environment("DAPL_IB_GID_INDEX", "0");
	assert_choice(with_vlan, 0, "fe80::5");
	set_environment("DAPL_IB_GID_INDEX", "");
	assert_choice(with_vlan, 3, "::ffff:10.0.0.5");
}

FABRIC_TEST(the_gid_can_be_chosen_by_interface)
{
	set_environment("DAPL_IB_NETDEV", "eth0.10");
	assert_choice(with_vlan, 6, "::ffff:10.0.10.5");
}

FABRIC_TEST(each_end_sends_from_its_own_gid_to_the_others)
{
	const struct fake_port other = { .gids = { { 0, "fe80::6", V1, NULL }, { 7, "::ffff:10.1.0.6", V2, NULL } } };
	struct side *client = open_side_with(with_vlan);
	const struct pair pair = join(client, open_side_with(other));

	assert_path(path_of(pair.client), 3, "::ffff:10.1.0.6");
	assert_path(path_of(pair.server), 7, "::ffff:10.0.0.5");
}

FABRIC_TEST(an_end_that_prefers_ipv4_meets_one_without_it_in_one_family)
{
	const struct fake_port both = { .gids = { { 0, "fe80::5", V2, NULL }, { 1, "::ffff:10.0.0.5", V2, NULL } } };
	const struct fake_port only_ipv6 = { .gids = { { 0, "fe80::6", V2, NULL } } };
	struct side *dual = open_side_with(both);
	struct side *single = open_side_with(only_ipv6);
	const struct pair pair = join(dual, single);

	assert_path(path_of(pair.client), 0, "fe80::6");
	assert_path(path_of(pair.server), 0, "fe80::5");
}

FABRIC_TEST(an_empty_index_fails_the_open_and_lists_the_table)
{
	present_port(with_vlan);
	assert_non_null(strstr(refusal_with("DAPL_IB_GID_INDEX", "9"), "10.0.10.5"));
}

FABRIC_TEST(an_interface_without_a_gid_fails_the_open_and_lists_the_others)
{
	present_port(with_vlan);
	assert_non_null(strstr(refusal_with("DAPL_IB_NETDEV", "docker0"), "eth0.10"));
}

SCM_TEST(the_gid_follows_the_interface_of_scms_socket_unless_it_is_chosen)
{
	set_environment("DAPL_SCM_NETDEV", "eth0.10");
	assert_choice(with_vlan, 6, "::ffff:10.0.10.5");
	set_environment("DAPL_IB_NETDEV", "eth0");
	assert_choice(with_vlan, 3, "::ffff:10.0.0.5");
}
