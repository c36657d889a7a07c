/* Work that must not grow, shown by counting the calls that the libraries make. */
#include "test/stress/failures/fallible.h"
#include "test/support/child_peer.h"
#include "test/support/srq.h"
#include "test/support/suite.h"

enum {
	SRQ_DEPTH = 256,
	CONNECTIONS = 40,
};

SIDE_TEST(endpoints_that_come_and_go_on_two_shared_queues_do_not_grow_their_evds_cq)
{
	const DAT_SRQ_HANDLE srqs[] = { create_srq(side, SRQ_DEPTH), create_srq(side, SRQ_DEPTH) };

	if (!provider_of(side)->uses_verbs)
		skip_on_this_provider("its CQs have no length");
	count_calls_of("ibv_resize_cq");
	srq_sibling_of(side, srqs[0]);
	srq_sibling_of(side, srqs[1]);
	assert_ok(dat_ep_free(srq_sibling_of(side, srqs[0])->ep));
	assert_int_not_equal(calls_counted(), 0);
	count_calls_of("ibv_resize_cq");
	for (size_t i = 0; i < CONNECTIONS; i++)
		assert_ok(dat_ep_free(srq_sibling_of(side, srqs[i % 2])->ep));
	assert_int_equal(calls_counted(), 0);
}

CHILD_ROLE(ask_for_many_connections)
{
	const struct side *side = open_side();
	struct introduction server;

	channel_receive(PARENT_CHANNEL, &server, sizeof(server));
	for (size_t i = 0; i < CONNECTIONS; i++)
		assert_ok(try_connect_to(sibling_of(side)->ep, (DAT_IA_ADDRESS_PTR)&server.address, server.qualifier,
					 DAT_TIMEOUT_INFINITE));
	channel_await_end(PARENT_CHANNEL);
}

static void leave_accepts_unconfirmed(const struct side *server)
{
	struct child *requester = spawn_role("ask_for_many_connections");
	DAT_CR_HANDLE requests[CONNECTIONS];

	introduce_on(requester->channel, server);
	for (size_t i = 0; i < CONNECTIONS; i++)
		requests[i] = expect_request(server);
	stop_child(requester);
	for (size_t i = 0; i < CONNECTIONS; i++)
		assert_ok(dat_cr_accept(requests[i], sibling_of(server)->ep, 0, NULL));
}

PAIR_TEST(a_connections_end_reads_no_socket_of_the_accepts_that_are_unconfirmed)
{
	struct side *clients[CONNECTIONS], *servers[CONNECTIONS];

	if (provider_of(server)->uses_verbs)
		skip_on_this_provider("only soft looks for confirmations when a connection ends");
	count_calls_of("recvmsg");
	for (size_t i = 0; i < CONNECTIONS; i++)
		connect_pair(clients[i] = sibling_of(client), servers[i] = sibling_of(server));
	assert_true(calls_counted() >= CONNECTIONS);
	leave_accepts_unconfirmed(server);
	count_calls_of("recvmsg");
	for (size_t i = 0; i < CONNECTIONS; i++)
		disconnect_pair(clients[i], servers[i], DAT_CLOSE_ABRUPT_FLAG);
	assert_in_range(calls_counted(), 0, 4 * CONNECTIONS);
}
