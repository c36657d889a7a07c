/* The settings of a connection's queue pairs. */
#include "test/providers/scm_ucm/rig/message.h"
#include "test/providers/scm_ucm/rig/providers.h"
#include "test/support/guest/device.h"
#include "test/support/guest/fake_verbs.h"
#include "test/support/process.h"

struct tuning {
	uint8_t ack_timer, ack_retry, rnr_timer, rnr_retry, service_level, traffic_class, hop_limit;
};

static const struct tuning usual = { 20, 6, 12, 7, 0, 0, 255 };

static void assert_route(struct ibv_ah_attr path, struct tuning tuning)
{
	assert_true(path.is_global);
	assert_int_equal(path.sl, tuning.service_level);
	assert_int_equal(path.grh.traffic_class, tuning.traffic_class);
	assert_int_equal(path.grh.hop_limit, tuning.hop_limit);
}

static void assert_tuned(const struct side *side, struct tuning tuning)
{
	const struct ibv_qp_attr attr = qp_of(side).attr;

	assert_int_equal(attr.timeout, tuning.ack_timer);
	assert_int_equal(attr.retry_cnt, tuning.ack_retry);
	assert_int_equal(attr.min_rnr_timer, tuning.rnr_timer);
	assert_int_equal(attr.rnr_retry, tuning.rnr_retry);
	assert_route(attr.ah_attr, tuning);
	if (is_ucm())
		assert_route(service_path(side), tuning);
}

static void assert_as_old_peers_assume(const struct side *side, const struct side *peer)
{
	const struct ibv_qp_attr attr = qp_of(side).attr;

	assert_tuned(side, usual);
	assert_int_equal(attr.dest_qp_num, qp_of(peer).number);
	assert_int_equal(attr.rq_psn, 1);
	assert_int_equal(attr.sq_psn, 1);
	assert_int_equal(attr.pkey_index, 0);
	assert_int_equal(attr.qp_access_flags & ~(unsigned)IBV_ACCESS_LOCAL_WRITE,
			 IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC);
}

FABRIC_TEST(the_defaults_are_what_an_old_peer_assumes)
{
	const struct pair pair = working_pair();

	assert_as_old_peers_assume(pair.client, pair.server);
	assert_as_old_peers_assume(pair.server, pair.client);
}

static void set_tuning(void)
{
	set_environment("DAPL_ACK_TIMER", "18");
	set_environment("DAPL_ACK_RETRY", "5");
	set_environment("DAPL_RNR_TIMER", "0x10");
	set_environment("DAPL_RNR_RETRY", "6");
	set_environment("DAPL_IB_SL", "3");
	set_environment("DAPL_TCLASS", "106");
	set_environment("DAPL_HOP_LIMIT", "64");
}

static const struct tuning tuned = { 18, 5, 16, 6, 3, 106, 64 };

FABRIC_TEST(each_end_is_tuned_by_the_variables_at_its_own_open)
{
	struct side *plain = open_side();

	set_tuning();

	struct side *side = open_side();

	join(side, plain);
	assert_tuned(side, tuned);
	assert_tuned(plain, usual);
	assert_tuned(join(sibling_of(plain), sibling_of(side)).server, tuned);
}

FABRIC_TEST(a_value_out_of_range_is_clamped_with_one_warning)
{
	set_environment("DAPL_ACK_RETRY", "10");

	struct capture *capture = begin_capture();
	const struct pair pair = working_pair();
	const char *printed = end_capture(capture);

	assert_one_line(printed);
	assert_non_null(strstr(printed, "DAPL_ACK_RETRY=10"));
	assert_int_equal(qp_of(pair.client).attr.retry_cnt, 7);
}

FABRIC_TEST(an_endpoints_own_options_outrank_the_traffic_class_that_is_set_for_cma)
{
	DAT_NAMED_ATTR options[] = { { DAT_IB_ATTR_FLOW_LABEL, "0x12345" }, { DAT_IB_ATTR_TRAFFIC_CLASS, "0" } };
	DAT_EP_ATTR attributes = ep_attributes(4);

	set_environment("DAPL_CM_TOS", "104");

	struct side *client = open_side();
	struct side *server = open_side();

	attributes.ep_transport_specific = options;
	attributes.ep_transport_specific_count = COUNT_OF(options);
	renew_ep(client, &attributes);
	join(client, server);
	assert_int_equal(path_of(server).grh.traffic_class, 104);
	assert_int_equal(path_of(client).grh.traffic_class, 0);
	assert_int_equal(path_of(client).grh.flow_label, 0x12345);
}

FABRIC_TEST(an_empty_value_is_unset)
{
	static const char *const names[] = { "DAPL_IB_PKEY",   "DAPL_IB_NETDEV", "DAPL_SCM_NETDEV", "DAPL_IB_MTU",
					     "DAPL_HOP_LIMIT", "DAPL_ACK_TIMER", "DAPL_RNR_RETRY" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		set_environment(names[i], "");

	struct capture *capture = begin_capture();
	const struct pair pair = working_pair();

	assert_string_equal(end_capture(capture), "");
	assert_as_old_peers_assume(pair.client, pair.server);
}

/* RoCE v2's source port is folded from the label. */
FABRIC_TEST(flow_labels_spread_connections_over_source_ports)
{
	enum {
		CONNECTIONS = 8,
		PORTS = 1 << 14
	};
	struct pair pair = working_pair();
	bool *used = scratch(PORTS);
	int ports = 0;

	for (int i = 0; i < CONNECTIONS; i++, pair = another_pair(pair)) {
		const uint32_t label = path_of(pair.client).grh.flow_label;
		const unsigned port = ibv_flow_label_to_udp_sport(label) % PORTS;

		assert_in_range(label, 1, 0xfffff);
		assert_in_range(path_of(pair.server).grh.flow_label, 1, 0xfffff);
		ports += !used[port];
		used[port] = true;
	}
	/* A hash may collide. */
	assert_in_range(ports, CONNECTIONS - 2, CONNECTIONS);
}

static void assert_mtu(struct side *client, struct side *server, enum ibv_mtu mtu)
{
	join(client, server);
	assert_int_equal(qp_of(client).attr.path_mtu, mtu);
	assert_int_equal(qp_of(server).attr.path_mtu, mtu);
}

FABRIC_TEST(both_ends_use_the_smaller_mtu_whoever_connects)
{
	struct side *large = open_side_with((struct fake_port){ .mtu = IBV_MTU_4096 });
	struct side *small = open_side_with((struct fake_port){ .mtu = IBV_MTU_512 });

	assert_mtu(large, small, IBV_MTU_512);
	assert_mtu(sibling_of(small), sibling_of(large), IBV_MTU_512);
}

FABRIC_TEST(the_mtu_variable_caps_the_ports_and_cannot_raise_it)
{
	struct side *real = open_side();

	set_environment("DAPL_IB_MTU", "256");
	assert_mtu(real, open_side(), IBV_MTU_256);
	set_environment("DAPL_IB_MTU", "4096");
	assert_mtu(open_side(), open_side(), IBV_MTU_1024);
}

static void assert_reads(const struct side *side, uint8_t in, uint8_t out)
{
	assert_int_equal(qp_of(side).attr.max_dest_rd_atomic, in);
	assert_int_equal(qp_of(side).attr.max_rd_atomic, out);
}

static struct side *open_reader(DAT_COUNT in, DAT_COUNT out)
{
	struct side *side = open_side();

	set_read_depths(side, in, out);
	return side;
}

FABRIC_TEST(neither_end_reads_deeper_than_the_other_allows)
{
	const struct pair pair = join(open_reader(2, 16), open_reader(8, 16));

	assert_reads(pair.client, 2, 8);
	assert_reads(pair.server, 8, 2);
	assert_int_equal(query_ep(pair.client).ep_attr.max_rdma_read_out, 8);
	assert_int_equal(query_ep(pair.server).ep_attr.max_rdma_read_out, 2);
}

FABRIC_TEST(a_read_depth_of_0_counts_as_1)
{
	const struct pair pair = join(open_reader(0, 0), open_reader(0, 0));

	assert_reads(pair.client, 1, 1);
	assert_ok(post_read(pair.client, pair.server, 0, NO_FLAGS));
	expect_success(pair.client->request_evd, 0);
}

FABRIC_TEST(the_inline_size_is_the_providers_own_or_what_the_device_allows)
{
	const size_t size = is_ucm() ? 64 : 200;
	struct side *client = open_side();

	limit_inline_size(40);

	const struct side *server = join(client, open_side()).server;

	assert_true(goes_inline(client, server, size));
	assert_false(goes_inline(client, server, size + 1));
	assert_true(goes_inline(server, client, 20));
	assert_false(goes_inline(server, client, 41));
}

FABRIC_TEST(datagrams_take_a_tuned_path_too)
{
	set_tuning();

	const struct side *sender = for_datagrams(open_side());

	exchange_a_datagram(sender, for_datagrams(open_listening_side()));
	assert_route(path_of(sender), tuned);
	assert_gid(path_of(sender).grh.dgid, HOST_GID);
	assert_int_equal(qp_of(sender).attr.qkey, Q_KEY);
}
