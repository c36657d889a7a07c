/* Published names, folded keys, scalable endpoints and shared transmit contexts, as the library records them. */
#include "test/tools/datinfo_pid/look.h"

/* The last sample of that metric has these last labels and this value. */
static void assert_sample_ends(const char *name, const char *end)
{
	assert_says(run("\"$DATINFO\" --metrics --pid %d | grep '^dapl_%s{'", getpid(), name).text, end);
}

PAIR_TEST(a_name_is_shown_with_its_answers_until_it_is_withdrawn)
{
	const struct sockaddr_in loopback = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const DAT_SOCK_ADDR *at = (const DAT_SOCK_ADDR *)&loopback;
	DAT_SOCK_ADDR6 address;
	DAT_CONN_QUAL qualifier;

	assert_ok(datx_name_publish(server->psp, "a \"b\"\n", at));
	assert_shows(getpid(), "server.names[0].answers == 0");
	assert_ok(datx_name_resolve(client->ia, at, "a \"b\"\n", TEST_TIMEOUT, &address, &qualifier));
	await_showing(getpid(),
		      "server.names[0] | .name == \"a \\\"b\\\"?\" and .address == \"127.0.0.1\" and "
		      ".qualifier == %llu and .port >= 20480 and .answers >= 1",
		      (unsigned long long)server->qualifier);
	assert_says(look(getpid(), "").text, " 127.0.0.1       a \"b\"?\n");
	assert_sample_ends("name_answers_total", "name=\"a \\\"b\\\"?\",address=\"127.0.0.1\"} ");
	assert_ok(datx_name_withdraw(server->psp));
	assert_shows(getpid(), "server.names == []");
}

SIDE_TEST(a_folded_key_is_shown_until_it_is_freed)
{
	const DAT_VADDR start = (uintptr_t)side->buffer.bytes;
	const DATX_RUN runs[] = { { start, SLOT_SIZE, 8, side->buffer.rmr_context },
				  { start + 100, SLOT_SIZE, 2, side->buffer.rmr_context } };
	DATX_KEY_HANDLE key;
	DAT_RMR_TRIPLET range;
	const DAT_RETURN status = datx_key_fold(side->pz, &(DATX_LAYOUT){ runs, 2, 30, 0 }, &key, &range);

	if (provider_of(side)->uses_verbs) {
		assert_error_type(status, DAT_MODEL_NOT_SUPPORTED);
	} else {
		assert_ok(status);
		assert_shows(getpid(), "client.folded_keys == [{number: 1, length: 300, runs: 2, repeat: 30}]");
		assert_says(look(getpid(), "").text, "1      300 B     2         30\n");
		assert_sample_ends("folded_keys", "} 1\n");
		assert_ok(datx_key_free(key));
	}
	assert_shows(getpid(), "client.folded_keys == []");
}

/* The side's own endpoint is lane 0. */
static DATX_SEP_HANDLE create_sep(const struct side *side, DAT_COUNT count)
{
	DAT_EP_HANDLE lanes[DATX_MAX_LANES] = { side->ep };
	DATX_SEP_HANDLE sep;

	for (DAT_COUNT i = 1; i < count; i++)
		assert_ok(try_create_ep(side, NULL, &lanes[i]));
	assert_ok(datx_sep_create(side->connect_evd, count, lanes, &sep));
	return sep;
}

static void listen_for_lanes(struct side *server)
{
	assert_ok(dat_psp_free(server->psp));
	assert_ok(datx_sep_listen(server->ia, server->qualifier, server->cr_evd, &server->psp));
}

PAIR_TEST(a_scalable_endpoint_and_its_lanes_name_each_other)
{
	DATX_SEP_HANDLE requester = create_sep(client, 3), acceptor = create_sep(server, 2);

	assert_shows(getpid(), "client.scalable_endpoints | map(del(.state_ms)) == "
			       "[{number: 1, state: \"unconnected\", lanes: 3, agreed_lanes: 0, connected_lanes: 0}]");
	listen_for_lanes(server);
	assert_ok(datx_sep_connect(requester, address_of(server), server->qualifier, TEST_TIMEOUT, 0, NULL));
	assert_ok(datx_sep_accept(acceptor, expect_request(server), 0, NULL));
	expect_event(client->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_event(server->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	assert_shows(getpid(),
		     "[.adapters[].scalable_endpoints[] | [.state, .lanes, .agreed_lanes, .connected_lanes]] == "
		     "[[\"connected\", 3, 2, 2], [\"connected\", 2, 2, 2]]");
	assert_shows(getpid(), "client.endpoints | map([.scalable_endpoint, .lane, .state]) == "
			       "[[1, 0, \"connected\"], [1, 1, \"connected\"], [1, 2, \"unconnected\"]]");

	const char *text = look(getpid(), "").text;

	assert_says(text, "1 connected         3      2         2\n");
	assert_says(text, "-, lane 2 of scalable endpoint 1\n");
	assert_sample_ends("scalable_endpoint_lanes", "scalable_endpoint=\"1\"} 3\n");
	assert_sample_ends("scalable_endpoint_connected_lanes", "scalable_endpoint=\"1\"} 2\n");
	assert_sample_ends("endpoint_info", "scalable_endpoint=\"1\",lane=\"2\"} 1\n");
	assert_ok(datx_sep_free(requester));
	assert_shows(getpid(), "client | .scalable_endpoints == [] and all(.endpoints[]; .scalable_endpoint == 0)");
}

/* An ordinary endpoint plays lane 0 of three, so the other two never come. */
PAIR_TEST(an_acceptor_that_waits_for_lanes_is_named_until_the_requester_leaves)
{
	uint8_t header[16] = { 'D', 'A', 'P', 'L', 'L', 'N', 1, 3 };
	DATX_SEP_HANDLE acceptor = create_sep(server, 3);

	listen_for_lanes(server);
	assert_ok(try_connect_with(client, server, sizeof(header), header));
	assert_ok(datx_sep_accept(acceptor, expect_request(server), 0, NULL));
	expect_connection_event(client, ESTABLISHED);
	await_showing(getpid(), "causes == [\"lanes-pending\"] and server.stalls[0].scalable_endpoint == 1");
	assert_says(look(getpid(), "").text, "Scalable endpoint 1: it waits for lanes, with 1 of 3 connected after");
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_end(client);
	expect_event(server->connect_evd, DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
	assert_shows(getpid(), "causes == []");
}

static struct side *connect_in_context(DATX_STX_HANDLE stx, const struct side *client, const struct side *server)
{
	const DAT_EP_ATTR attributes = attributes_for(client, 3);
	struct side *member = sibling_of(client);

	assert_ok(dat_ep_free(member->ep));
	assert_ok(datx_stx_ep_create(stx, member->pz, member->recv_evd, member->connect_evd, DAT_HANDLE_NULL,
				     &attributes, &member->ep));
	connect_pair(member, server);
	return member;
}

PAIR_TEST(a_full_context_is_named_until_a_place_comes_free)
{
	DATX_STX_HANDLE stx;

	need_sends_that_wait(client);
	assert_ok(datx_stx_create(client->request_evd, 4, &stx));

	const struct side *one = connect_in_context(stx, client, server);
	const struct side *other = connect_in_context(stx, client, sibling_of(server));

	post_sends(one, 0, 3);
	assert_shows(getpid(),
		     "client.transmit_contexts | map([.endpoints, .requests.outstanding, .requests.depth]) == "
		     "[[2, 3, 4]]");
	assert_shows(getpid(), "client | (.endpoints | map(.transmit_context)) == [0, 1, 1] and "
			       ".transmit_contexts[0].requests.evd == .endpoints[1].requests.evd");
	assert_sample_ends("transmit_context_outstanding_requests", "transmit_context=\"1\"} 3\n");
	assert_sample_ends("transmit_context_capacity_requests", "transmit_context=\"1\"} 4\n");
	post_sends(other, 0, 1);
	await_showing(getpid(), "any(client.stalls[]; .cause == \"context-full\" and .transmit_context == 1)");

	const char *text = look(getpid(), "").text;

	assert_says(text, "Transmit context 1: its budget of 4 is full");
	assert_says(text, ", in context 1\n");
	post_receives(server, 0, 1);
	expect_success(client->request_evd, 0);
	assert_shows(getpid(), "all(causes[]; . != \"context-full\") and "
			       "client.transmit_contexts[0].requests.outstanding == 3");
}
