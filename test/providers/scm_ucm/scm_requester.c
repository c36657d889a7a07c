/* scm as the requester, against a bare socket. */
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "test/providers/scm_ucm/rig/tcp_peer.h"

static struct message new_request(const struct tcp_peer *peer, const char *text)
{
	return with_better_gid(saying(side_message(peer, REQ), text), AT_OFFERED, HOST_GID, IBV_GID_TYPE_ROCE_V2);
}

static bool has_option(int descriptor, int name)
{
	int is_on;
	socklen_t size = sizeof(is_on);

	require(getsockopt(descriptor, SOL_SOCKET, name, &is_on, &size) == 0);
	return is_on;
}

SCM_TEST(a_request_an_rtu_and_a_disconnect_are_exactly_these_bytes)
{
	struct side *side = open_side();
	const struct tcp_peer *peer = called_by(side, "hello");

	assert_message(read_message(peer), new_request(peer, "hello"));
	write_message(peer, saying(peer_message(peer, REP), "welcome"));
	assert_message(read_bytes(peer, 4), rtu_message());
	expect_event_saying(side, ESTABLISHED, "welcome");
	assert_int_equal(qp_of(side).attr.dest_qp_num, PEER_QP);

	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_GRACEFUL_FLAG));
	assert_message(read_bytes(peer, 4), farewell_message());
	expect_hang_up(peer);
	expect_connection_event(side, DISCONNECTED);
}

static atomic_int dials;
/* If not 0, a bound socket that starts to listen just before the second TCP connect. */
static atomic_int late_listener;

int connect(int fd, __CONST_SOCKADDR_ARG addr, socklen_t len)
{
	if (++dials == 2 && late_listener)
		listen(atomic_exchange(&late_listener, 0), 1);
	return (int)syscall(SYS_connect, fd, addr.__sockaddr__, len);
}

SCM_TEST(a_refused_connect_is_tried_five_times)
{
	struct side *side = open_side();

	bound_to(side, QUALIFIER + PORT_OFFSET);
	dials = 0;
	connect_saying(side, address_of(side), QUALIFIER, "");
	expect_connection_event(side, NON_PEER_REJECTED);
	assert_int_equal(dials, 5);
}

SCM_TEST(the_second_try_is_as_well_formed_as_the_first)
{
	struct side *side = open_side();
	const struct tcp_peer *listener = bound_to(side, QUALIFIER + PORT_OFFSET);

	dials = 0;
	late_listener = listener->socket;
	connect_saying(side, address_of(side), QUALIFIER, "hello");
	assert_eventually(has_option(listener->socket, SO_ACCEPTCONN));

	const struct tcp_peer *peer = take_call(listener);

	assert_message(establish_by_reply(peer, peer_message(peer, REP)), new_request(peer, "hello"));
}

SCM_TEST(a_qualifier_is_a_port_1000_higher_in_16_bits)
{
	struct side *side = open_side();
	const struct tcp_peer *listener = listen_on(side, 464);

	connect_saying(side, address_of(side), (1ull << 40) + 65000, "");
	assert_int_equal(get16(read_message(take_call(listener)).bytes, AT_OPERATION), REQ);
}

SCM_TEST(an_acceptor_that_ignores_the_better_gid_is_reached_from_index_0)
{
	struct tcp_peer *peer = called_by(open_side_with((struct fake_port){ 0 }), "");

	peer->endpoint.gid = gid_from("fe80::77");
	/* Without its bit the field means nothing. */
	establish_by_reply(peer, with_better_gid(peer_message(peer, REP), AT_OFFERED, HOST_GID, IBV_GID_TYPE_ROCE_V2));
	assert_int_equal(path_of(peer->side).grh.sgid_index, 0);
	assert_gid(path_of(peer->side).grh.dgid, "fe80::77");
}

SCM_TEST(an_acceptor_that_takes_up_the_better_gid_is_reached_at_its_own)
{
	const struct tcp_peer *peer = called_by(open_side_with((struct fake_port){ 0 }), "");

	establish_by_reply(
		peer, with_better_gid(peer_message(peer, REP), AT_TAKEN_UP, "::ffff:10.0.0.7", IBV_GID_TYPE_ROCE_V2));
	assert_int_not_equal(path_of(peer->side).grh.sgid_index, 0);
	assert_gid(path_of(peer->side).grh.dgid, "::ffff:10.0.0.7");
}

SCM_TEST(a_reply_lowers_the_mtu_and_the_read_depth_but_cannot_raise_them)
{
	static const struct {
		enum ibv_mtu mtu, agreed_mtu;
		uint8_t depth, agreed_depth;
	} cases[] = { { IBV_MTU_256, IBV_MTU_256, 2, 2 }, { IBV_MTU_4096, IBV_MTU_1024, 200, DEFAULT_READS } };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct tcp_peer *peer = called_by(open_side(), "");

		peer->endpoint.mtu = cases[i].mtu;
		peer->endpoint.read_depth = cases[i].depth;
		establish_by_reply(peer, peer_message(peer, REP));
		assert_int_equal(qp_of(peer->side).attr.path_mtu, cases[i].agreed_mtu);
		assert_int_equal(qp_of(peer->side).attr.max_rd_atomic, cases[i].agreed_depth);
	}
}

SCM_TEST(a_reply_may_come_in_pieces)
{
	const struct tcp_peer *peer = called_by(open_side(), "");

	read_message(peer);
	write_in_pieces(peer, saying(peer_message(peer, REP), "welcome"));
	expect_event_saying(peer->side, ESTABLISHED, "welcome");
}

SCM_TEST(a_reply_of_version_7_has_the_longer_header)
{
	const struct tcp_peer *peer = called_by(open_side(), "");

	read_message(peer);
	write_message(peer, saying(resized(with_word(peer_message(peer, REP), AT_VERSION, 7), OLD_HEADER_SIZE), "old"));
	expect_event_saying(peer->side, ESTABLISHED, "old");
	assert_int_equal(get16(read_bytes(peer, 4).bytes, AT_OPERATION), RTU);
}

static const struct side *refused_by_echo(enum operation operation, const char *text)
{
	struct tcp_peer *peer = called_by(open_side(), "a longer request");
	const struct message header = resized(read_message(peer), HEADER_SIZE);

	write_message(peer, saying(with_word(header, AT_OPERATION, (uint16_t)operation), text));
	hang_up(peer);
	return peer->side;
}

SCM_TEST(a_reject_may_echo_the_requests_header)
{
	expect_event_saying(refused_by_echo(REJ_USER, "busy"), PEER_REJECTED, "busy");
	expect_event_saying(refused_by_echo(REJ_USER, ""), PEER_REJECTED, "");
	expect_connection_event(refused_by_echo(REJ_CM, ""), NON_PEER_REJECTED);
}

SCM_TEST(any_other_operation_in_place_of_a_reply_is_the_providers_reject)
{
	expect_connection_event(refused_by_echo(REQ, ""), NON_PEER_REJECTED);
	expect_connection_event(refused_by_echo(DREP, ""), NON_PEER_REJECTED);
}

static void expect_failure(const struct side *side)
{
	const DAT_EVENT_NUMBER end = next_event(side->connect_evd).event_number;

	require(end == DAT_CONNECTION_EVENT_NON_PEER_REJECTED || end == DAT_CONNECTION_EVENT_BROKEN);
	assert_int_equal(ep_state(side), DAT_EP_STATE_DISCONNECTED);
	expect_silence(side->connect_evd);
}

SCM_TEST(a_reply_that_is_too_old_or_too_long_ends_the_attempt)
{
	const struct tcp_peer *old = called_by(open_side(), "");
	const struct tcp_peer *wordy = called_by(open_side(), "");

	write_message(old, resized(with_word(peer_message(old, REP), AT_VERSION, 5), OLD_HEADER_SIZE));
	expect_failure(old->side);
	write_message(wordy, resized(with_word(peer_message(wordy, REP), AT_LENGTH, MAX_DATA + 1), 217));
	expect_failure(wordy->side);
}

SCM_TEST(an_acceptor_that_closes_in_mid_reply_ends_the_attempt)
{
	struct tcp_peer *peer = called_by(open_side(), "");

	read_message(peer);
	write_message(peer, resized(peer_message(peer, REP), 100));
	hang_up(peer);
	expect_failure(peer->side);
}

SCM_TEST(a_time_out_closes_the_socket)
{
	struct side *side = open_side();
	const struct tcp_peer *listener = listen_on(side, QUALIFIER + PORT_OFFSET);

	assert_ok(try_connect_to(side->ep, address_of(side), QUALIFIER, SECOND));

	const struct tcp_peer *peer = take_call(listener);

	read_message(peer);
	expect_connection_event(side, TIMED_OUT);
	expect_hang_up(peer);
}

SCM_TEST(both_roles_keep_their_socket_alive)
{
	const struct tcp_peer *peers[] = { called_by(open_side(), ""), calling(open_side()) };

	establish_by_reply(peers[0], peer_message(peers[0], REP));
	establish_by_request(peers[1], peer_message(peers[1], REQ));
	for (size_t i = 0; i < COUNT_OF(peers); i++)
		assert_true(has_option(far_socket(peers[i]), SO_KEEPALIVE));
}

SCM_TEST(a_datagram_request_says_ud_and_outlives_its_socket)
{
	struct tcp_peer *peer = called_by(for_datagrams(open_side()), "");

	assert_int_equal(read_message(peer).bytes[AT_SOURCE + ADDRESS_TYPE], IBV_QPT_UD);
	peer->endpoint.type = IBV_QPT_UD;
	write_message(peer, peer_message(peer, REP));
	assert_message(read_bytes(peer, 4), rtu_message());
	hang_up(peer);
	assert_int_equal(expect_exchange(peer->side, DAT_IB_UD_REMOTE_AH).address.qpn, PEER_QP);
	expect_silence(peer->side->connect_evd);
}
