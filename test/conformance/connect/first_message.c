/* A requester's first message may overtake its confirmation. The acceptor still sees ESTABLISHED first. */
#include "test/support/child_peer.h"
#include "test/support/srq.h"
#include "test/support/suite.h"

enum {
	/* It is a race. */
	CONNECTIONS = 24
};

CHILD_ROLE(send_as_soon_as_established)
{
	const struct side *side = open_side();
	struct introduction server;

	channel_receive(PARENT_CHANNEL, &server, sizeof(server));
	for (uint64_t n = 0; n < CONNECTIONS; n++) {
		const struct side *client = sibling_of(side);

		post_receives(client, n + 1, n + 2);
		assert_ok(try_connect_to(client->ep, (DAT_IA_ADDRESS_PTR)&server.address, server.qualifier,
					 DAT_TIMEOUT_INFINITE));
		assert_int_equal(poll_event(client->connect_evd).event_number, DAT_CONNECTION_EVENT_ESTABLISHED);
		post_sends(client, n, n + 1);
		expect_success(client->request_evd, n);
		expect_success(client->recv_evd, n + 1);
	}
	await_partner();
}

static void answer_first_message(const struct side *server, uint64_t n)
{
	assert_ok(dat_cr_accept(expect_request(server), server->ep, 0, NULL));
	assert_int_equal(poll_event(server->recv_evd).event_number, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_success(server->recv_evd, n);
	assert_ok(post_send(server, n, NO_FLAGS));
	expect_success(server->request_evd, n);
}

SIDE_TEST(established_comes_before_the_first_receive_whether_own_or_shared)
{
	DAT_SRQ_HANDLE srq = create_srq(side, 1);
	struct child *requester = spawn_role("send_as_soon_as_established");

	side->connect_evd = side->recv_evd = create_evd(side, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG | DAT_EVD_DTO_FLAG);
	start_listening(side);
	introduce_on(requester->channel, side);
	for (uint64_t n = 0; n < CONNECTIONS; n++) {
		const struct side *server = n % 2 ? srq_sibling_of(side, srq) : sibling_of(side);

		assert_ok(n % 2 ? post_shared_receive(server, srq, n) : post_receive(server, n));
		answer_first_message(server, n);
	}
	tell_child(requester);
	expect_clean_exit(requester);
}
