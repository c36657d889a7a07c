/* Datagram endpoints trade address handles by connecting, and each way in which that ends. */
#include "test/support/datagram.h"
#include "test/support/suite.h"

static void assert_private_data(struct exchange exchange, const void *data, DAT_COUNT size)
{
	assert_int_equal(exchange.connection.private_data_size, size);
	if (size > 0)
		assert_memory_equal(exchange.connection.private_data, data, (size_t)size);
}

static void assert_no_event(const struct side *client, const struct side *server)
{
	expect_silence(client->connect_evd);
	assert_empty(server->connect_evd);
	assert_empty(server->cr_evd);
}

/* A failed exchange flushes nothing and does not stand in the way of the next. */
static void assert_unharmed(const struct side *side, const struct side *peer)
{
	expect_silence(side->connect_evd);
	assert_int_equal(ep_state(side), DAT_EP_STATE_UNCONNECTED);
	assert_empty(side->recv_evd);

	const struct exchange_ends ends = exchange_handles(side, peer);

	assert_ok(post_datagram(peer, &ends.acceptor.address, 0, NO_FLAGS));
	expect_datagram(side, 0, DATAGRAM_SIZE);
}

UD_TEST(each_end_is_told_the_others_address_once_and_is_connected_from_then_on)
{
	assert_int_equal(query_ep(client).ep_attr.service_type, DAT_IB_SERVICE_TYPE_UD);

	DAT_CR_HANDLE cr = request_exchange(client, server);

	assert_true(same_host(query_request(cr).remote_ia_address_ptr, address_of(client)));
	assert_int_equal(ep_state(client), DAT_EP_STATE_UNCONNECTED);
	assert_int_equal(ep_state(server), DAT_EP_STATE_UNCONNECTED);

	const struct exchange_ends ends = complete_exchange(client, server, cr);

	assert_true(same_host((const DAT_SOCK_ADDR *)&ends.requester.address.ia_addr, address_of(server)));
	assert_true(same_host((const DAT_SOCK_ADDR *)&ends.acceptor.address.ia_addr, address_of(client)));
	assert_exchange_works(client, server, ends);
	assert_no_event(client, server);
	assert_int_equal(ep_state(client), DAT_EP_STATE_CONNECTED);
	assert_int_equal(ep_state(server), DAT_EP_STATE_CONNECTED);
	assert_bad_handle(dat_cr_accept(cr, server->ep, 0, NULL), CR);
}

UD_TEST(the_requester_gets_the_replys_data_and_the_acceptor_the_requests_again)
{
	const DAT_COUNT limit = client->attributes->provider.max_private_data_size, sizes[] = { limit, 1, 0 };
	uint8_t *request = scratch((size_t)limit), *reply = scratch((size_t)limit);

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		const DAT_COUNT reply_size = sizes[(i + 1) % COUNT_OF(sizes)];

		fill_pattern(request, (size_t)limit, 2 * i);
		fill_pattern(reply, (size_t)limit, 2 * i + 1);
		assert_ok(try_connect_with(client, server, sizes[i], request));

		DAT_CR_HANDLE cr = expect_ud_request(server);

		assert_int_equal(query_request(cr).private_data_size, sizes[i]);
		assert_true(has_pattern(query_request(cr).private_data, (size_t)sizes[i], 2 * i));
		assert_ok(dat_cr_accept(cr, server->ep, reply_size, reply));
		assert_private_data(expect_exchange(client, DAT_IB_UD_REMOTE_AH), reply, reply_size);
		assert_private_data(expect_exchange(server, DAT_IB_UD_PASSIVE_REMOTE_AH), request, sizes[i]);
	}
}

static void assert_leads_to(const struct side *side, DAT_SOCK_ADDR6 address, const struct side *peer)
{
	assert_ok(try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&address, peer->qualifier, TEST_TIMEOUT));
	assert_exchange_works(side, peer, complete_exchange(side, peer, expect_ud_request(peer)));
}

UD_TEST(the_adapter_address_in_an_event_can_be_connected_to)
{
	const struct exchange_ends ends = exchange_handles(client, server);

	assert_leads_to(client, ends.requester.address.ia_addr, server);
	assert_leads_to(server, ends.acceptor.address.ia_addr, client);
}

UD_TEST(a_reject_brings_its_data_and_leaves_the_endpoint_as_it_was)
{
	char reason[] = "not now";

	post_receives(client, 0, 1);
	assert_ok(dat_cr_reject(request_exchange(client, server), sizeof(reason), reason));

	const struct exchange rejected = expect_exchange(client, DAT_IB_UD_CONNECT_REJECT);

	assert_private_data(rejected, reason, sizeof(reason));
	assert_ok(dat_ib_ud_cm_free(client->ep, rejected.context));
	assert_unharmed(client, server);
}

UD_TEST(nobody_listening_is_a_reject_without_data)
{
	char greeting[] = "anyone?";

	post_receives(client, 0, 1);
	assert_ok(dat_psp_free(server->psp));
	assert_ok(try_connect_with(client, server, sizeof(greeting), greeting));
	assert_private_data(expect_exchange(client, DAT_IB_UD_CONNECT_REJECT), NULL, 0);
	start_listening(server);
	assert_unharmed(client, server);
}

UD_TEST(a_request_whose_adapter_closes_is_rejected)
{
	post_receives(client, 0, 1);
	request_exchange(client, server);
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
	expect_exchange(client, DAT_IB_UD_CONNECT_REJECT);
	assert_unharmed(client, open_ud_side());
}

TEST(a_peer_that_is_gone_is_unreachable_unless_its_host_refuses_for_it)
{
	give_up_on_silence_soon();

	const struct side *client = open_ud_side(), *server = open_ud_side();

	post_receives(client, 0, 1);
	connect_to_closed_adapter(client);
	if (provider_of(client)->closed_adapter_is_silent)
		expect_connection_event(client, UNREACHABLE);
	else
		expect_exchange(client, DAT_IB_UD_CONNECT_REJECT);
	assert_unharmed(client, server);
}

UD_TEST(an_accept_that_comes_too_late_is_an_error_with_the_requests_data)
{
	const struct side *quitter = ud_sibling_of(open_side(), DEFAULT_DEPTH);
	char greeting[] = "gone soon";

	post_receives(server, 0, 1);
	assert_ok(try_connect_with(quitter, server, sizeof(greeting), greeting));

	DAT_CR_HANDLE cr = expect_ud_request(server);

	assert_ok(dat_ep_free(quitter->ep));
	assert_ok(dat_cr_accept(cr, server->ep, 0, NULL));
	assert_private_data(expect_exchange(server, DAT_IB_UD_CONNECT_ERROR), greeting, sizeof(greeting));
	assert_unharmed(server, client);
}

UD_TEST(an_exchange_has_no_time_out)
{
	assert_ok(try_connect_to(client->ep, address_of(server), server->qualifier, MILLISECOND));

	DAT_CR_HANDLE cr = expect_ud_request(server);

	assert_no_event(client, server);
	assert_exchange_works(client, server, complete_exchange(client, server, cr));
}

static void disconnect_both_ways(const struct side *side)
{
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_GRACEFUL_FLAG));
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_ABRUPT_FLAG));
}

UD_TEST(a_disconnect_succeeds_at_any_time_and_does_nothing)
{
	disconnect_both_ways(client);

	DAT_CR_HANDLE cr = request_exchange(client, server);

	disconnect_both_ways(client);

	const struct exchange_ends ends = complete_exchange(client, server, cr);

	disconnect_both_ways(client);
	disconnect_both_ways(server);
	assert_no_event(client, server);
	assert_int_equal(ep_state(client), DAT_EP_STATE_CONNECTED);
	assert_exchange_works(client, server, ends);
}

UD_TEST(nobody_is_told_when_a_peers_endpoint_or_adapter_goes)
{
	const struct side *other = open_ud_side();

	exchange_handles(client, server);
	exchange_handles(server, other);
	assert_ok(dat_ep_free(client->ep));
	assert_ok(close_adapter(other->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_no_event(client, server);
	assert_int_equal(ep_state(server), DAT_EP_STATE_CONNECTED);
}

UD_TEST(one_service_point_takes_both_kinds_of_request_each_on_its_own_kind_of_endpoint)
{
	const struct side *requester = sibling_of(client), *acceptor = sibling_of(server);
	DAT_CR_HANDLE reliable = request_connection(requester, server), datagram = request_exchange(client, server);

	assert_bad_argument(dat_cr_accept(reliable, server->ep, 0, NULL), 2);
	assert_bad_argument(dat_cr_accept(datagram, acceptor->ep, 0, NULL), 2);
	assert_no_event(client, server);
	establish(requester, acceptor, reliable);
	assert_exchange_works(client, server, complete_exchange(client, server, datagram));
	assert_connection_works(requester, acceptor);
}

UD_TEST(an_exchange_refuses_bad_arguments_and_changes_nothing)
{
	const DAT_COUNT too_much = client->attributes->provider.max_private_data_size + 1;
	struct sockaddr_in6 no_family = { .sin6_family = AF_UNIX };
	void *data = scratch((size_t)too_much);

	assert_error_type(try_connect_to(client->ep, (DAT_IA_ADDRESS_PTR)&no_family, server->qualifier, TEST_TIMEOUT),
			  DAT_INVALID_ADDRESS);
	assert_error_type(try_connect_to(client->ep, address_of(server), 0, TEST_TIMEOUT), DAT_INVALID_PARAMETER);
	assert_bad_argument(try_connect_with(client, server, too_much, data), 5);
	assert_bad_argument(try_connect_with(client, server, 1, NULL), 6);
	assert_no_event(client, server);

	DAT_CR_HANDLE cr = request_exchange(client, server);

	assert_bad_argument(dat_cr_accept(cr, server->ep, too_much, data), 3);
	assert_bad_handle(dat_cr_accept(cr, client->ep, 0, NULL), EP);
	assert_exchange_works(client, server, complete_exchange(client, server, cr));
}

TEST(an_endpoint_exchanges_with_itself)
{
	const struct side *side = open_ud_side();

	assert_exchange_works(side, side, exchange_handles(side, side));
}

UD_TEST(two_endpoints_that_ask_each_other_at_once_get_two_handles_each)
{
	DAT_CR_HANDLE forth = request_exchange(client, server), back = request_exchange(server, client);
	const struct exchange_ends first = complete_exchange(server, client, back);
	const struct exchange_ends second = complete_exchange(client, server, forth);

	assert_int_equal(first.requester.address.qpn, second.acceptor.address.qpn);
	assert_exchange_works(server, client, first);
	assert_exchange_works(client, server, second);
}

enum {
	PEERS = 48
};

static size_t number_in(const void *private_data)
{
	const uint8_t number = *(const uint8_t *)private_data;

	require(number < PEERS);
	return number;
}

/* All are under way together, and the private data tells them apart. The hub asks the even peers. */
UD_TEST(one_endpoint_exchanges_with_many_peers_at_once_in_both_roles)
{
	const struct side *hub = client, *peers[PEERS];
	struct exchange at_hub[PEERS] = { 0 }, at_peer[PEERS] = { 0 };

	for (size_t n = 0; n < PEERS; n++) {
		peers[n] = ud_sibling_of(server, 1);
		assert_ok(try_connect_with(n % 2 ? peers[n] : hub, n % 2 ? hub : server, 1, &(uint8_t){ (uint8_t)n }));
	}
	for (size_t i = 0; i < PEERS; i++) {
		DAT_CR_HANDLE cr = expect_ud_request(i % 2 ? hub : server);
		void *data = query_request(cr).private_data;

		assert_ok(dat_cr_accept(cr, i % 2 ? hub->ep : peers[number_in(data)]->ep, 1, data));
	}
	for (size_t i = 0; i < PEERS; i++) {
		const struct exchange near = next_exchange(hub->connect_evd), far = next_exchange(server->connect_evd);

		at_hub[number_in(near.connection.private_data)] = near;
		at_peer[number_in(far.connection.private_data)] = far;
	}
	assert_no_event(hub, server);
	for (size_t n = 0; n < PEERS; n++) {
		assert_int_equal(at_hub[n].type, n % 2 ? DAT_IB_UD_PASSIVE_REMOTE_AH : DAT_IB_UD_REMOTE_AH);
		assert_ptr_equal(at_peer[n].connection.ep_handle, peers[n]->ep);
		assert_exchange_works(hub, peers[n], (struct exchange_ends){ at_hub[n], at_peer[n] });
	}
}
