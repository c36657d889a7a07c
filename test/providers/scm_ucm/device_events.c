/* What the device reports by itself. */
#include "test/providers/scm_ucm/rig/message.h"
#include "test/providers/scm_ucm/rig/providers.h"
#include "test/support/child.h"
#include "test/support/guest/device.h"
#include "test/support/guest/fake_verbs.h"

FABRIC_TEST(a_port_that_goes_down_and_comes_up_tells_every_adapter)
{
	assert_flap_is_reported(entry("flapping"), "eth2");
}

FABRIC_TEST(a_write_on_a_link_that_has_dropped_fails_and_breaks_the_connection)
{
	set_environment("DAPL_ACK_TIMER", "15");
	assert_drop_breaks_a_write(entry("dropping"), is_ucm() ? "eth5" : "eth4");
}

static void inject_port_event(enum ibv_event_type type, int port)
{
	inject_event((struct ibv_async_event){ .event_type = type, .element.port_num = port });
}

/* Events are handled in order, so this also shows that those before it gave nothing. */
static void expect_nothing_before_a_fatal_error(const struct side *side)
{
	inject_event((struct ibv_async_event){ .event_type = IBV_EVENT_DEVICE_FATAL });
	expect_async(side, DAT_ASYNC_ERROR_IA_CATASTROPHIC, side->ia, DAT_IA_CATASTROPHIC_ERROR);
}

FABRIC_TEST(a_change_of_lid_key_or_manager_is_reported_for_the_adapters_port_only)
{
	static const enum ibv_event_type types[] = { IBV_EVENT_LID_CHANGE, IBV_EVENT_PKEY_CHANGE, IBV_EVENT_SM_CHANGE };

	fake_verbs()->injects_events = true;

	const struct side *side = open_side();

	for (size_t i = 0; i < COUNT_OF(types); i++) {
		inject_port_event(types[i], 2);
		inject_port_event(types[i], 1);
		expect_port_trouble(side);
	}
	expect_nothing_before_a_fatal_error(side);
}

FABRIC_TEST(a_port_is_said_to_be_up_only_after_it_was_down)
{
	fake_verbs()->injects_events = true;

	const struct side *side = open_side();

	inject_port_event(IBV_EVENT_PORT_ACTIVE, 1);
	inject_port_event(IBV_EVENT_PORT_ERR, 1);
	inject_port_event(IBV_EVENT_PORT_ACTIVE, 1);
	inject_port_event(IBV_EVENT_PORT_ACTIVE, 1);
	expect_port_trouble(side);
	expect_port_recovery(side);
	expect_nothing_before_a_fatal_error(side);
	connect_to_itself(side);
}

FABRIC_TEST(a_gid_that_moves_in_the_table_is_followed_without_an_event)
{
	struct fake_port *port = present_port((struct fake_port){
		.gids = { { 0, "fe80::5", IBV_GID_TYPE_ROCE_V2, NULL },
			  { 1, "::ffff:10.0.0.5", IBV_GID_TYPE_ROCE_V2, NULL } },
	});

	fake_verbs()->injects_events = true;

	const struct side *side = open_side();

	assert_int_equal(path_of(connect_to_itself(sibling_of(side))).grh.sgid_index, 1);
	port->gids[1].index = 4;
	inject_port_event(IBV_EVENT_GID_CHANGE, 1);
	inject_port_event(IBV_EVENT_SM_CHANGE, 1);
	expect_port_trouble(side);
	expect_silence(side->async_evd);
	assert_int_equal(path_of(connect_to_itself(side)).grh.sgid_index, 4);
	assert_int_equal(path_of(side).grh.sgid_index, 4);
	if (is_ucm())
		assert_int_equal(service_path(side).grh.sgid_index, 4);
}

SCM_TEST(connections_after_a_change_of_lid_use_the_new_one)
{
	struct fake_port *port =
		present_port((struct fake_port){ .lid = 5, .gids = { { 0, "fe80::5", IBV_GID_TYPE_IB, NULL } } });

	fake_verbs()->injects_events = true;

	const struct side *side = open_side();

	port->lid = 9;
	inject_port_event(IBV_EVENT_LID_CHANGE, 1);
	expect_port_trouble(side);
	assert_int_equal(path_of(connect_to_itself(side)).dlid, 9);
}

FABRIC_TEST(a_partition_that_moves_in_the_table_is_followed)
{
	struct fake_port *port = present_port((struct fake_port){ .key_count = 3, .keys = { 0xffff, 0x8001, 0x8002 } });

	set_environment("DAPL_IB_PKEY", "0x8001");
	fake_verbs()->injects_events = true;

	const struct side *side = open_side();

	assert_int_equal(qp_of(side).attr.pkey_index, 1);
	port->keys[1] = 0x8002;
	port->keys[2] = 0x8001;
	inject_port_event(IBV_EVENT_PKEY_CHANGE, 1);
	expect_port_trouble(side);
	assert_int_equal(qp_of(sibling_of(side)).attr.pkey_index, 2);
}

UCM_TEST(a_send_that_fails_on_the_service_qp_counts_as_a_lost_message)
{
	set_environment("DAPL_UCM_REP_TIME", "50");

	struct side *client = open_side();
	struct side *server = open_side();

	spoil_next_datagram();
	another_pair(join(client, server));
	join(sibling_of(server), sibling_of(client));
	assert_empty(client->async_evd);
}

UCM_TEST(a_service_qp_that_cannot_restart_is_a_catastrophic_error)
{
	fake_verbs()->profile = profile_named("e810-roce");

	const struct side *client = open_side();
	const struct side *server = open_listening_side();

	spoil_next_datagram();
	assert_ok(try_connect_to(client->ep, server->attributes->ia.ia_address_ptr, server->qualifier, TEST_TIMEOUT));
	expect_async(client, DAT_ASYNC_ERROR_IA_CATASTROPHIC, client->ia, DAT_IA_CATASTROPHIC_ERROR);
	expect_connection_event(client, BROKEN);
}

FABRIC_TEST(a_new_connection_has_the_mtu_that_the_port_has_now)
{
	struct fake_port *port = present_port((struct fake_port){ .mtu = IBV_MTU_1024 });
	const struct pair pair = working_pair();

	port->mtu = IBV_MTU_512;
	assert_int_equal(qp_of(pair.client).attr.path_mtu, IBV_MTU_1024);
	assert_int_equal(qp_of(another_pair(pair).client).attr.path_mtu, IBV_MTU_512);
}

static void change_address(const char *verb, const char *address)
{
	const char *arguments[] = { "/bin/ip", "address", verb, address, "dev", is_ucm() ? "eth7" : "eth3", NULL };

	expect_clean_exit(spawn_program((char *const *)arguments));
}

FABRIC_TEST(every_adapter_hears_of_the_loss_of_its_own_gid_and_of_no_other)
{
	const struct side *first = open_entry(entry("changing"));
	const struct side *second = open_entry(entry("changing"));

	change_address("add", "198.18.33.1/24");
	change_address("delete", "198.18.33.1/24");
	expect_silence(first->async_evd);

	change_address("delete", is_ucm() ? "198.18.7.1/24" : "198.18.3.1/24");
	expect_port_trouble(first);
	expect_port_trouble(second);
}

FABRIC_TEST(a_qp_error_breaks_its_connection_and_the_peer_is_told)
{
	fake_verbs()->injects_events = true;

	const struct side *client = open_side();
	const struct ibv_async_event error = { .event_type = IBV_EVENT_QP_FATAL, .element.qp = fake_verbs()->last_qp };
	const struct side *server = connect_to_itself(client);

	inject_event(error);
	expect_connection_event(client, BROKEN);
	expect_connection_event(server, DISCONNECTED);
	expect_async(client, DAT_ASYNC_ERROR_EP_BROKEN, client->ep, DAT_EP_TRANSFER_TO_ERROR);
}

FABRIC_TEST(a_qp_error_ends_a_pending_exchange_and_earlier_handles_outlast_the_reset)
{
	fake_verbs()->injects_events = true;

	const struct side *client = for_datagrams(open_side());
	const struct ibv_async_event error = { .event_type = IBV_EVENT_QP_FATAL, .element.qp = fake_verbs()->last_qp };
	struct side *server = sibling_of(client);

	server->connect_evd = create_evd(server, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	start_listening(for_datagrams(server));

	struct exchange earlier = exchange_handles(client, server).requester;

	request_exchange(client, server);
	inject_event(error);
	expect_exchange(client, DAT_IB_UD_CONNECT_ERROR);
	expect_async(client, DAT_ASYNC_ERROR_EP_BROKEN, client->ep, DAT_EP_TRANSFER_TO_ERROR);

	assert_ok(dat_ep_reset(client->ep));
	assert_datagram_arrives(client, &earlier.address, server);
	free_exchange(client, &earlier);
}
