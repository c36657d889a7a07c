/* How long address handles and the records of exchanges last, and that nothing outlasts them. */
#include "test/support/datagram.h"
#include "test/support/process.h"
#include "test/support/suite.h"

UD_TEST(duplicate_handles_for_a_peer_are_freed_one_by_one_and_the_last_still_works)
{
	struct exchange_ends all[4];

	for (size_t i = 0; i < COUNT_OF(all); i++)
		all[i] = exchange_handles(client, server);
	for (size_t i = 1; i < COUNT_OF(all); i++) {
		assert_exchange_works(client, server, all[i]);
		free_exchange(client, &all[i].requester);
		free_exchange(server, &all[i].acceptor);
	}
	assert_exchange_works(client, server, all[0]);
}

UD_TEST(a_handle_outlasts_the_record_of_its_exchange)
{
	struct exchange_ends ends = exchange_handles(client, server);

	assert_ok(dat_ib_ud_cm_free(client->ep, ends.requester.context));
	assert_ok(dat_ib_ud_cm_free(server->ep, ends.acceptor.context));
	assert_exchange_works(client, server, ends);
	assert_ok(dat_ib_ud_ah_free(client->ep, &ends.requester.address));
	assert_ok(dat_ib_ud_ah_free(server->ep, &ends.acceptor.address));
}

UD_TEST(private_data_outlasts_its_handle_and_later_exchanges)
{
	char request[] = "request", reply[] = "reply";

	assert_ok(try_connect_with(client, server, sizeof(request), request));
	assert_ok(dat_cr_accept(expect_ud_request(server), server->ep, sizeof(reply), reply));

	struct exchange active = expect_exchange(client, DAT_IB_UD_REMOTE_AH);
	struct exchange passive = expect_exchange(server, DAT_IB_UD_PASSIVE_REMOTE_AH);

	assert_ok(dat_ib_ud_ah_free(client->ep, &active.address));
	assert_ok(dat_ib_ud_ah_free(server->ep, &passive.address));
	exchange_handles(client, server);
	exchange_handles(server, client);
	assert_string_equal(active.connection.private_data, reply);
	assert_string_equal(passive.connection.private_data, request);
	assert_ok(dat_ib_ud_cm_free(client->ep, active.context));
	assert_ok(dat_ib_ud_cm_free(server->ep, passive.context));
}

UD_TEST(a_handle_works_on_any_datagram_endpoint_of_its_zone)
{
	const struct side *seasoned = ud_sibling_of(client, 1), *fresh = ud_sibling_of(client, 1);
	const struct exchange_ends ends = exchange_handles(client, server);

	exchange_handles(seasoned, ud_sibling_of(server, 1));
	assert_datagram_arrives(seasoned, &ends.requester.address, server);
	assert_datagram_arrives(fresh, &ends.requester.address, server);
	assert_ok(dat_ep_free(seasoned->ep));
	assert_exchange_works(client, server, ends);
}

UD_TEST(a_second_free_is_refused_and_spares_other_exchanges)
{
	const struct exchange_ends kept = exchange_handles(client, server);
	struct exchange first = exchange_handles(client, server).requester, copy = first;

	assert_ok(dat_ib_ud_ah_free(client->ep, &first.address));
	assert_bad_argument(dat_ib_ud_ah_free(client->ep, &copy.address), 2);
	assert_ok(dat_ib_ud_cm_free(client->ep, first.context));
	assert_bad_argument(dat_ib_ud_cm_free(client->ep, copy.context), 2);
	assert_bad_argument(dat_ib_ud_ah_free(client->ep, &copy.address), 2);
	assert_exchange_works(client, server, kept);
}

UD_TEST(the_free_calls_refuse_what_no_event_gave)
{
	struct exchange_ends ends = exchange_handles(client, server);
	void *const strangers[] = { NULL, (void *)0x7777, scratch(1), client->pz };

	for (size_t i = 0; i < COUNT_OF(strangers); i++) {
		DAT_IB_ADDR_HANDLE address = { .ah = strangers[i], .qpn = ends.requester.address.qpn };

		assert_bad_argument(dat_ib_ud_ah_free(client->ep, &address), 2);
		assert_bad_argument(dat_ib_ud_cm_free(client->ep, strangers[i]), 2);
	}
	assert_bad_argument(dat_ib_ud_ah_free(client->ep, NULL), 2);
	assert_bad_argument(dat_ib_ud_ah_free(client->ep, &ends.acceptor.address), 2);
	assert_bad_handle(dat_ib_ud_ah_free(client->pz, &ends.requester.address), EP);
	assert_bad_handle(dat_ib_ud_cm_free(client->pz, ends.requester.context), EP);
	assert_exchange_works(client, server, ends);
	free_exchange(client, &ends.requester);
}

UD_TEST(freeing_an_endpoint_frees_its_handles_and_its_exchanges_under_way)
{
	struct exchange done = exchange_handles(client, server).requester;
	DAT_CR_HANDLE unanswered = request_exchange(client, server);

	assert_ok(dat_cr_accept(request_exchange(server, client), client->ep, 0, NULL));
	assert_ok(dat_ep_free(client->ep));
	assert_bad_handle(dat_ib_ud_ah_free(client->ep, &done.address), EP);
	assert_bad_handle(dat_ib_ud_cm_free(client->ep, done.context), EP);
	assert_ok(dat_cr_reject(unanswered, 0, NULL));
	close_side_gracefully(client);
}

static void exchange_and_free(const struct side *client, const struct side *server, int count)
{
	for (int i = 0; i < count; i++) {
		struct exchange_ends ends = exchange_handles(client, server);

		free_exchange(client, &ends.requester);
		free_exchange(server, &ends.acceptor);
	}
}

UD_TEST(finished_exchanges_keep_no_descriptor)
{
	/* Each of the EVDs may get one at its first sleep. */
	const size_t descriptors = count_descriptors() + 3;

	for (int i = 0; i < 12; i++)
		exchange_handles(client, server);
	assert_eventually(count_descriptors() <= descriptors);
}

TEST(exchanges_that_are_freed_do_not_grow_the_heap)
{
	/* Freed handles fill their pool first. Then the allowance is less than the smallest block for each. */
	const int warm_up = 1100, count = 400;
	const size_t allowance = 16 * (size_t)count;

	set_environment("DAPL_UCM_WAIT_TIME", "10");

	const struct side *client = open_ud_side(), *server = open_ud_side();

	skip_if_sanitized("its allocator keeps no such count, but it finds leaks itself");
	require(heap_in_use() > 0);
	exchange_and_free(client, server, warm_up);

	const size_t before = heap_in_use();

	exchange_and_free(client, server, count);
	assert_eventually(heap_in_use() <= before + allowance);
}

enum release {
	FREE_ENDPOINT,
	FREE_HANDLE,
	FREE_HANDLE_THROUGH_ANOTHER_ENDPOINT,
};

static void assert_sends_outlast(const struct side *client, const struct side *server, enum release release)
{
	const struct side *sender = ud_sibling_of(client, DEFAULT_DEPTH);
	struct exchange_ends ends = exchange_handles(sender, server);

	post_receives(server, 0, DEFAULT_DEPTH);
	for (uint64_t n = 0; n < DEFAULT_DEPTH; n++)
		assert_ok(post_datagram(sender, &ends.requester.address, n, SUPPRESS));
	if (release == FREE_ENDPOINT)
		assert_ok(dat_ep_free(sender->ep));
	else
		assert_ok(dat_ib_ud_ah_free((release == FREE_HANDLE ? sender : client)->ep, &ends.requester.address));
	for (uint64_t n = 0; n < DEFAULT_DEPTH; n++)
		expect_datagram(server, n, DATAGRAM_SIZE);
	assert_empty(sender->request_evd);
}

/* Many rounds, since a device may be quick enough by luck. */
UD_TEST(suppressed_datagrams_leave_though_their_handle_or_endpoint_is_freed_at_once)
{
	for (int round = 0; round < 40; round++)
		assert_sends_outlast(client, server, round % 2 ? FREE_ENDPOINT : FREE_HANDLE);
}

UD_TEST(suppressed_datagrams_leave_though_their_handle_is_freed_through_another_endpoint)
{
	for (int round = 0; round < 20; round++)
		assert_sends_outlast(client, server, FREE_HANDLE_THROUGH_ANOTHER_ENDPOINT);
}
