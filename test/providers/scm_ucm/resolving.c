/* Connections whose peer's MAC address is slow to come. A call that waited for it would hang its test. */
#include <errno.h>

#include "test/providers/scm_ucm/rig/network.h"
#include "test/providers/scm_ucm/rig/tcp_peer.h"
#include "test/providers/scm_ucm/rig/ud_peer.h"
#include "test/support/process.h"

#define SLOW_GID "::ffff:10.9.0.1"

/* Every path leads back to rxe0, and the side's own GID is not slow. */
static struct side *open_near_side(void)
{
	hold_timers();
	stall_lookups(SLOW_GID);
	return open_side_with((struct fake_port){ 0 });
}

/* Its own GID is slow for others. */
static struct side *open_slow_side(void)
{
	set_environment("DAPL_SCM_NETDEV", "eth0");
	return open_side_with((struct fake_port){ .gids = { { 0, SLOW_GID, IBV_GID_TYPE_ROCE_V2, "eth0" } } });
}

static void await_stall(void)
{
	assert_eventually(stalled_lookups() == 1);
}

static void assert_serves_others(const struct side *side)
{
	struct side *client = sibling_of(side);
	struct side *server = sibling_of(side);

	client->connect_evd = create_evd(side, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	server->connect_evd = create_evd(side, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	renew_ep(client, NULL);
	renew_ep(server, NULL);
	if (!server->psp)
		start_listening(server);
	connect_pair(client, server);
}

FABRIC_TEST(an_acceptor_serves_others_while_it_resolves)
{
	struct side *server = open_near_side();
	const struct side *client = open_slow_side();

	start_listening(server);
	accept_saying(server, request_connection(client, server), "late");
	await_stall();
	assert_serves_others(server);
	end_stall(0);
	expect_event_saying(client, ESTABLISHED, "late");
	expect_connection_event(server, ESTABLISHED);
	assert_connection_works(client, server);
}

FABRIC_TEST(a_requester_serves_others_while_it_resolves)
{
	const struct side *client = open_near_side();
	struct side *server = open_slow_side();

	start_listening(server);
	assert_ok(try_connect(client, server));
	/* ucm's request needs the address itself. */
	if (!is_ucm())
		accept_saying(server, expect_request(server), "late");
	await_stall();
	assert_serves_others(client);
	end_stall(0);
	if (is_ucm())
		accept_saying(server, expect_request(server), "late");
	expect_event_saying(client, ESTABLISHED, "late");
	expect_connection_event(server, ESTABLISHED);
	assert_connection_works(client, server);
}

FABRIC_TEST(a_datagram_acceptor_serves_others_while_it_resolves)
{
	struct side *server = for_datagrams(open_near_side());
	const struct side *client = for_datagrams(open_slow_side());

	start_listening(server);
	accept_saying(server, request_exchange(client, server), "");
	await_stall();
	assert_serves_others(server);
	end_stall(0);

	const struct exchange_ends ends = { next_exchange(client->connect_evd), next_exchange(server->connect_evd) };

	assert_exchange_works(client, server, ends);
}

FABRIC_TEST(an_accept_that_is_resolving_ends_when_the_requester_gives_up)
{
	struct side *server = open_near_side();
	const struct side *client = open_slow_side();

	start_listening(server);
	accept_saying(server, request_connection(client, server), "");
	await_stall();
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(server, ACCEPT_COMPLETION_ERROR);
}

FABRIC_TEST(freeing_an_endpoint_that_is_resolving_refuses_the_request_and_leaves_no_thread)
{
	struct side *server = open_near_side();
	const struct side *client = open_slow_side();
	const size_t threads = count_threads();

	start_listening(server);
	accept_saying(server, request_connection(client, server), "");
	await_stall();
	renew_ep(server, NULL);
	end_stall(0);
	expect_connection_event(client, NON_PEER_REJECTED);
	assert_eventually(count_threads() <= threads);
}

FABRIC_TEST(an_accept_fails_if_the_address_never_comes)
{
	struct side *server = open_near_side();
	const struct side *client = open_slow_side();

	start_listening(server);
	accept_saying(server, request_connection(client, server), "");
	await_stall();
	end_stall(ETIMEDOUT);
	expect_connection_event(server, ACCEPT_COMPLETION_ERROR);
	if (!is_ucm())
		expect_connection_event(client, NON_PEER_REJECTED);
}

SCM_TEST(a_better_gid_that_never_resolves_is_declined_and_the_data_is_kept)
{
	const struct tcp_peer *peer = calling(open_near_side());
	char text[] = "kept";

	write_message(peer, with_better_gid(peer_message(peer, REQ), AT_OFFERED, SLOW_GID, IBV_GID_TYPE_ROCE_V2));
	accept_saying(peer->side, expect_request(peer->side), text);
	text[0] = 0;
	await_stall();
	end_stall(ETIMEDOUT);
	assert_message(read_message(peer), saying(side_message(peer, REP), "kept"));
	write_message(peer, rtu_message());
	expect_connection_event(peer->side, ESTABLISHED);
}

SCM_TEST(a_requester_that_is_resolving_sees_the_acceptor_leave)
{
	struct tcp_peer *peer = called_by(open_near_side(), "");

	peer->endpoint.gid = gid_from(SLOW_GID);
	read_message(peer);
	write_message(peer, peer_message(peer, REP));
	await_stall();
	hang_up(peer);
	expect_connection_event(peer->side, NON_PEER_REJECTED);
}

/* Messages go to the address that was dialled, so the peer still hears the side. */
static struct ud_peer *acceptor_being_resolved(void)
{
	struct ud_peer *peer = acceptor_for(open_near_side());

	be_asked(peer, "");

	struct ud_peer slow = *peer;

	slow.self.endpoint.gid = gid_from(SLOW_GID);
	tell(peer, saying(from_peer(&slow, REP), "first"));
	await_stall();
	return peer;
}

UCM_TEST(a_requester_that_is_resolving_passes_over_a_repeated_accept)
{
	struct ud_peer *peer = acceptor_being_resolved();

	tell(peer, repeated(from_peer(peer, REP), 1));
	hear_nothing(peer);
	end_stall(0);
	hear(peer, RTU);
	expect_event_saying(peer->side, ESTABLISHED, "first");
}

UCM_TEST(a_requester_that_gives_up_while_it_resolves_refuses_the_accept)
{
	struct ud_peer *peer = acceptor_being_resolved();

	assert_ok(dat_ep_disconnect(peer->side->ep, DAT_CLOSE_ABRUPT_FLAG));
	assert_int_equal(get32(hear(peer, REJ_CM).bytes, AT_TARGET_ID), peer->self.id);
	expect_connection_event(peer->side, DISCONNECTED);
}

UCM_TEST(an_acceptor_that_is_resolving_says_wait_and_is_not_established_by_an_rtu_or_a_dreq)
{
	struct ud_peer *peer = requester_for(open_near_side());

	peer->self.endpoint.gid = gid_from(SLOW_GID);

	const struct message request = with_byte(from_peer(peer, REQ), AT_OFFERED, OFFERS_WAIT);

	tell(peer, request);
	accept_saying(peer->side, expect_request(peer->side), "");
	await_stall();
	tell(peer, repeated(request, 1));
	tell(peer, from_peer(peer, RTU));
	tell(peer, from_peer(peer, DREQ));
	expect_connection_event(peer->side, ACCEPT_COMPLETION_ERROR);
	end_stall(0);
	hear(peer, WAIT);
	hear(peer, DREP);
}
