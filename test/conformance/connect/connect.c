/* Connecting, and each way in which an attempt ends. */
#include "test/support/suite.h"

/* The attempt is over: its receives 0 to 2 were flushed before its one event. */
static void assert_attempt_ended(const struct side *client)
{
	assert_flushed(client->recv_evd, 0, 3);
	assert_int_equal(ep_state(client), DAT_EP_STATE_DISCONNECTED);
	expect_silence(client->connect_evd);
	assert_ok(dat_ep_free(client->ep));
	assert_empty(client->connect_evd);
	assert_empty(client->recv_evd);
}

/* Accepts a request that was given up. */
static void assert_late_accept_fails(const struct side *server, DAT_CR_HANDLE cr)
{
	post_receives(server, 0, 3);
	assert_ok(dat_cr_accept(cr, server->ep, 0, NULL));
	expect_late_accept_to_end(server);
	assert_attempt_ended(server);
}

PAIR_TEST(both_ends_are_told_once_and_receives_posted_early_are_used)
{
	post_receives(client, 0, 1);
	post_receives(server, 1, 2);
	connect_pair(client, server);
	if (provider_of(client)->requester_sends_first) {
		post_sends(client, 1, 2);
		assert_eventually(slots_arrived(server, 1, 2));
		post_sends(server, 0, 1);
	} else {
		post_sends(server, 0, 1);
		post_sends(client, 1, 2);
	}
	expect_success(client->recv_evd, 0);
	expect_success(server->recv_evd, 1);
	expect_silence(client->connect_evd);
	assert_empty(server->connect_evd);
	assert_empty(server->cr_evd);
}

PAIR_TEST(the_requester_may_send_as_soon_as_it_is_told)
{
	post_receives(server, 0, 1);
	assert_ok(dat_cr_accept(request_connection(client, server), server->ep, 0, NULL));
	expect_connection_event(client, ESTABLISHED);
	post_sends(client, 0, 1);
	expect_success(server->recv_evd, 0);
	expect_connection_event(server, ESTABLISHED);
}

SIDE_TEST(an_adapter_connects_to_itself)
{
	start_listening(side);

	struct side *acceptor = sibling_of(side);

	acceptor->connect_evd = create_evd(side, 4, DAT_EVD_CONNECTION_FLAG);
	acceptor->buffer = create_buffer(side, (size_t)SLOT_COUNT * SLOT_SIZE, ALL_RIGHTS);
	renew_ep(acceptor, NULL);
	connect_pair(side, acceptor);
	assert_connection_works(side, acceptor);
}

PAIR_TEST(a_request_reports_every_field_whatever_the_mask)
{
	const unsigned int masks[] = { DAT_CR_FIELD_ALL, DAT_CSP_FIELD_ALL, 0, UINT32_MAX };
	DAT_CR_HANDLE cr = request_connection(client, server);

	for (size_t i = 0; i < COUNT_OF(masks); i++) {
		DAT_CR_PARAM param;

		prefill(param);
		assert_ok(dat_cr_query(cr, masks[i], &param));
		assert_true(same_host(param.remote_ia_address_ptr, address_of(client)));
		assert_written(param.remote_port_qual);
		assert_written(param.private_data_size);
		assert_written(param.private_data);
		assert_null(param.local_ep_handle);
	}
	assert_bad_argument(dat_cr_query(cr, DAT_CR_FIELD_ALL, NULL), 3);
}

PAIR_TEST(connect_refuses_bad_arguments_and_sends_nothing)
{
	struct sockaddr_in6 no_family = { .sin6_family = AF_UNIX };
	DAT_IA_ADDRESS_PTR address = address_of(server);
	struct side deaf = *client;

	assert_true(try_connect_to(client->ep, NULL, server->qualifier, TEST_TIMEOUT) & DAT_CLASS_ERROR);
	assert_error_type(try_connect_to(client->ep, (DAT_IA_ADDRESS_PTR)&no_family, server->qualifier, TEST_TIMEOUT),
			  DAT_INVALID_ADDRESS);
	assert_error_type(try_connect_to(client->ep, address, 0, TEST_TIMEOUT), DAT_INVALID_PARAMETER);
	assert_bad_argument(try_connect_to(client->ep, address, server->qualifier, 0), 4);
	deaf.connect_evd = DAT_HANDLE_NULL;
	assert_bad_handle(try_connect(sibling_of(&deaf), server), EVD_CONN);
	assert_int_equal(ep_state(client), DAT_EP_STATE_UNCONNECTED);
	expect_silence(server->cr_evd);
	connect_pair(client, server);
}

PAIR_TEST(accept_needs_an_endpoint_and_a_refusal_keeps_the_request)
{
	DAT_CR_HANDLE cr = request_connection(client, server);

	assert_bad_handle(dat_cr_accept(cr, DAT_HANDLE_NULL, 0, NULL), EP);
	establish(client, server, cr);
}

PAIR_TEST(a_reject_ends_the_attempt)
{
	post_receives(client, 0, 3);
	assert_ok(dat_cr_reject(request_connection(client, server), 0, NULL));
	expect_connection_event(client, PEER_REJECTED);
	assert_attempt_ended(client);
	assert_empty(server->connect_evd);
}

PAIR_TEST(nobody_listening_ends_the_attempt)
{
	assert_ok(dat_psp_free(server->psp));
	post_receives(client, 0, 3);
	assert_ok(try_connect(client, server));
	expect_connection_event(client, NON_PEER_REJECTED);
	assert_attempt_ended(client);
}

TEST(an_adapter_that_is_gone_is_unreachable_unless_its_host_refuses_for_it)
{
	give_up_on_silence_soon();

	const struct side *client = open_side();

	post_receives(client, 0, 3);
	connect_to_closed_adapter(client);
	if (provider_of(client)->closed_adapter_is_silent)
		expect_connection_event(client, UNREACHABLE);
	else
		expect_connection_event(client, NON_PEER_REJECTED);
	assert_attempt_ended(client);
}

TEST(a_request_that_is_repeated_while_it_waits_is_reported_once)
{
	set_environment("DAPL_UCM_REP_TIME", "20");

	const struct side *client = open_side(), *server = open_listening_side();
	DAT_CR_HANDLE cr = request_connection(client, server);

	pause_for(300 * (uint64_t)MILLISECOND);
	establish(client, server, cr);
	expect_silence(server->cr_evd);
}

PAIR_TEST(a_time_out_ends_the_attempt_at_both_ends)
{
	DAT_EVENT event;

	/* On a slow machine the time-out can come before the request has left; then try a longer one. */
	for (DAT_TIMEOUT timeout = 200 * MILLISECOND;; timeout *= 3) {
		const uint64_t start = now();

		require(timeout < TEST_TIMEOUT);
		post_receives(client, 0, 3);
		assert_ok(try_connect_to(client->ep, address_of(server), server->qualifier, timeout));
		expect_connection_event(client, TIMED_OUT);
		assert_true(now() - start >= timeout);
		pause_for(QUIET_TIME);
		if (dat_evd_dequeue(server->cr_evd, &event) == DAT_SUCCESS)
			break;
		assert_attempt_ended(client);
		client = sibling_of(client);
	}
	assert_late_accept_fails(server, event.event_data.cr_arrival_event_data.cr_handle);
	assert_attempt_ended(client);
}

PAIR_TEST(a_disconnect_ends_the_attempt_at_both_ends)
{
	const DAT_CLOSE_FLAGS kinds[] = { DAT_CLOSE_ABRUPT_FLAG, DAT_CLOSE_GRACEFUL_FLAG };

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		const struct side *requester = sibling_of(client);
		DAT_CR_HANDLE cr = request_connection(requester, server);

		post_receives(requester, 0, 3);
		assert_ok(dat_ep_disconnect(requester->ep, kinds[i]));
		expect_connection_event(requester, DISCONNECTED);
		assert_late_accept_fails(sibling_of(server), cr);
		assert_attempt_ended(requester);
	}
}

PAIR_TEST(freeing_a_connecting_endpoint_ends_the_attempt_with_one_event)
{
	DAT_CR_HANDLE cr = request_connection(client, server);

	post_receives(client, 0, 3);
	assert_ok(dat_ep_free(client->ep));
	expect_connection_event(client, DISCONNECTED);
	assert_flushed(client->recv_evd, 0, 3);
	assert_late_accept_fails(server, cr);
	assert_empty(client->connect_evd);
	assert_empty(client->recv_evd);
}

PAIR_TEST(a_request_that_was_given_up_can_still_be_queried_and_rejected)
{
	DAT_CR_HANDLE cr = request_connection(client, server);

	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(client, DISCONNECTED);
	pause_for(QUIET_TIME);
	assert_true(same_host(query_request(cr).remote_ia_address_ptr, address_of(client)));
	assert_ok(dat_cr_reject(cr, 0, NULL));
	expect_silence(client->connect_evd);
}

PAIR_TEST(the_time_out_of_an_attempt_that_was_cancelled_does_not_end_the_next)
{
	const DAT_TIMEOUT timeout = 300 * MILLISECOND;
	const struct side *silent = open_listening_side();

	assert_ok(try_connect_to(client->ep, address_of(silent), silent->qualifier, timeout));
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	next_event(client->connect_evd);
	assert_ok(dat_ep_reset(client->ep));

	DAT_CR_HANDLE cr = request_connection(client, server);

	pause_for(timeout);
	expect_silence(client->connect_evd);
	establish(client, server, cr);
}

/* Accepts whatever arrives until the requester has an event, and returns its number. */
static DAT_EVENT_NUMBER accept_until_answered(const struct side *requester, const struct side *server)
{
	const uint64_t start = now();
	DAT_EVENT event;
	DAT_COUNT more;

	while (dat_evd_dequeue(requester->connect_evd, &event) != DAT_SUCCESS) {
		require(now() - start < TEST_TIMEOUT);
		if (dat_evd_wait(server->cr_evd, MILLISECOND, 1, &event, &more) != DAT_SUCCESS)
			continue;
		assert_ok(dat_cr_accept(event.event_data.cr_arrival_event_data.cr_handle, sibling_of(server)->ep, 0,
					NULL));
	}
	assert_ptr_equal(event.event_data.connect_event_data.ep_handle, requester->ep);
	return event.event_number;
}

/* The time-out grows after each loss and shrinks after each win, so it stays near the time of the reply. */
PAIR_TEST(a_time_out_that_races_with_the_reply_gives_one_event)
{
	DAT_TIMEOUT timeout = MILLISECOND, longest = 0;

	for (int round = 0; round < 24; round++) {
		const struct side *requester = sibling_of(client);

		longest = timeout > longest ? timeout : longest;
		assert_ok(try_connect_to(requester->ep, address_of(server), server->qualifier, timeout));

		const DAT_EVENT_NUMBER outcome = accept_until_answered(requester, server);

		if (outcome == DAT_CONNECTION_EVENT_ESTABLISHED) {
			timeout -= timeout / 4;
		} else {
			assert_int_equal(outcome, DAT_CONNECTION_EVENT_TIMED_OUT);
			timeout += timeout / 2;
		}
	}
	pause_for(longest);
	expect_silence(client->connect_evd);
}

CONNECTED_TEST(a_duplicate_connects_to_the_same_service_point)
{
	const struct side *duplicate = sibling_of(client), *acceptor = sibling_of(server);
	char greeting[] = "again";

	assert_error_type(
		dat_ep_dup_connect(duplicate->ep, sibling_of(client)->ep, TEST_TIMEOUT, 0, NULL, DAT_QOS_BEST_EFFORT),
		DAT_INVALID_STATE);
	assert_ok(dat_ep_dup_connect(duplicate->ep, client->ep, TEST_TIMEOUT, sizeof(greeting), greeting,
				     DAT_QOS_BEST_EFFORT));

	DAT_CR_HANDLE cr = expect_request(server);

	assert_memory_equal(query_request(cr).private_data, greeting, sizeof(greeting));
	establish(duplicate, acceptor, cr);
	assert_connection_works(duplicate, acceptor);
	assert_connection_works(client, server);
}

PAIR_TEST(each_requester_has_a_port_qualifier_of_its_own_which_the_acceptor_sees)
{
	DAT_PORT_QUAL seen[2];

	for (size_t i = 0; i < COUNT_OF(seen); i++) {
		const struct side *requester = sibling_of(client), *acceptor = sibling_of(server);
		DAT_CR_HANDLE cr = request_connection(requester, server);

		seen[i] = query_request(cr).remote_port_qual;
		establish(requester, acceptor, cr);
		assert_int_equal(query_ep(requester).local_port_qual, seen[i]);
		assert_int_equal(query_ep(acceptor).remote_port_qual, seen[i]);
	}
	assert_int_not_equal(seen[0], seen[1]);
}
