/* Qualifiers as TCP ports, and the address that is listened on. The suite has its network namespace to itself. */
#include "test/providers/soft/path.h"
#include "test/providers/soft/socket.h"

#include <stdlib.h>

static uint16_t mapped_port(DAT_CONN_QUAL qualifier)
{
	return (uint16_t)(33534 + qualifier % 32001);
}

/* Another test's connection may still hold the port. */
static void listen_from(struct side *side, DAT_CONN_QUAL first, DAT_CONN_QUAL step)
{
	for (DAT_CONN_QUAL tries = 0; try_listen(side, first + tries * step) != DAT_SUCCESS; tries++)
		require(tries < 20);
}

SIDE_TEST(qualifiers_from_1024_to_65535_are_their_own_ports)
{
	const uint16_t qualifiers[] = { 1024, 20000, UINT16_MAX };

	for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
		assert_ok(try_listen(side, qualifiers[i]));
		assert_true(try_tcp_connect(socket_address(side, qualifiers[i])) >= 0);
	}
}

SIDE_TEST(other_qualifiers_are_mapped_into_the_high_ports)
{
	const DAT_CONN_QUAL down = UINT64_MAX;
	const DAT_CONN_QUAL starts[][2] = {
		{ 1, 1 }, { 1023, down }, { 65536, 1 }, { (UINT64_C(1) << 40) + 5000, 1 }, { UINT64_MAX, down },
	};

	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		listen_from(side, starts[i][0], starts[i][1]);
		assert_true(try_tcp_connect(socket_address(side, mapped_port(side->qualifier))) >= 0);
		assert_int_equal(DAT_GET_TYPE(try_listen(side, mapped_port(side->qualifier))), DAT_CONN_QUAL_IN_USE);
		assert_ok(dat_psp_free(side->psp));
	}
}

EACH_PATH_TEST(a_port_that_another_program_holds_is_a_qualifier_in_use)
{
	struct side *side = open_side();
	struct sockaddr_in address = socket_address(side, 0);

	listen_at(&address);
	assert_status(try_listen(side, ntohs(address.sin_port)), DAT_CONN_QUAL_IN_USE);
}

EACH_PATH_TEST(an_adapter_listens_on_its_own_address_alone)
{
	if (!second_provider_name)
		skip_on_this_machine("no second adapter was given");

	struct side *client = open_side(), *server = open_side_on(second_provider_name, DAT_HANDLE_NULL);

	start_listening(server);
	client->qualifier = server->qualifier;
	assert_int_equal(try_tcp_connect(socket_address(client, (uint16_t)server->qualifier)), -1);
	assert_ok(try_connect(client, client));
	expect_connection_event(client, NON_PEER_REJECTED);
	assert_empty(server->cr_evd);
}

static void assert_reaches(const struct side *client, const struct side *server, DAT_IA_ADDRESS_PTR address)
{
	assert_ok(try_connect_to(client->ep, address, server->qualifier, TEST_TIMEOUT));
	establish(client, server, expect_request(server));
	assert_path(client, getenv("DAPL_SOFT_PATH"));
	assert_connection_works(client, server);
}

EACH_PATH_TEST(the_addresses_that_a_hosts_own_names_have_reach_the_adapter_at_localhost)
{
	const struct side *client = open_side(), *server = open_listening_side();
	struct sockaddr_in host_name = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(0x7f000101) };
	struct sockaddr_in6 localhost = { .sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };

	assert_reaches(client, server, (DAT_IA_ADDRESS_PTR)&host_name);
	assert_reaches(sibling_of(client), sibling_of(server), (DAT_IA_ADDRESS_PTR)&localhost);
}

EACH_PATH_TEST(a_listener_at_the_very_address_comes_before_the_one_at_localhost)
{
	if (!second_provider_name)
		skip_on_this_machine("no second adapter was given");

	struct side *client = open_listening_side(), *server = open_side_on(second_provider_name, DAT_HANDLE_NULL);

	assert_ok(try_listen(server, client->qualifier));
	assert_reaches(client, server, address_of(server));
	assert_empty(client->cr_evd);
}

/* As dtest does. On a busy machine the listener may come after the grace has ended, but not every time. */
EACH_PATH_TEST(a_connect_that_comes_just_before_its_listener_succeeds)
{
	const struct side *client = open_side();
	struct side *server = open_listening_side();
	DAT_EVENT event;

	for (int attempt = 0;; attempt++) {
		require(attempt < 20);
		assert_ok(dat_psp_free(server->psp));
		assert_ok(try_connect(client, server));
		pause_for(2 * (uint64_t)MILLISECOND);
		assert_ok(try_listen(server, server->qualifier));
		assert_eventually(dat_evd_dequeue(server->cr_evd, &event) == DAT_SUCCESS ||
				  dat_evd_dequeue(client->connect_evd, &event) == DAT_SUCCESS);
		if (event.event_number == DAT_CONNECTION_REQUEST_EVENT)
			break;
		assert_ok(dat_ep_reset(client->ep));
	}
	establish(client, server, event.event_data.cr_arrival_event_data.cr_handle);
}
