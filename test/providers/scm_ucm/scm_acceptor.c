/* scm as the acceptor, against a bare socket. */
#include "test/providers/scm_ucm/rig/tcp_peer.h"

SCM_TEST(a_reply_to_an_old_peer_is_exactly_these_bytes_and_uses_index_0)
{
	struct side *side = open_side();
	const struct tcp_peer *peer = calling(side);
	const union ibv_gid first = first_gid(side);

	write_message(peer, saying(peer_message(peer, REQ), "hello"));
	accept_saying(side, expect_request_saying(side, "hello"), "welcome");
	assert_message(read_message(peer), saying(side_message(peer, REP), "welcome"));
	assert_int_equal(qp_of(side).attr.qp_state, IBV_QPS_RTS);
	assert_int_equal(path_of(side).grh.sgid_index, 0);
	assert_memory_equal(path_of(side).grh.dgid.raw, first.raw, sizeof(first.raw));
	expect_silence(side->connect_evd);

	write_message(peer, rtu_message());
	expect_connection_event(side, ESTABLISHED);
}

SCM_TEST(a_qualifier_listens_1000_higher_in_16_bits)
{
	struct side *side = open_side();
	const struct tcp_peer *peer = unconnected_peer(side);

	assert_ok(try_listen(side, 70000));
	assert_int_equal(DAT_GET_TYPE(try_listen(open_side(), 70000 - 65536)), DAT_CONN_QUAL_IN_USE);
	tcp_connect(peer, 5464);
	establish_by_request(peer, peer_message(peer, REQ));
}

SCM_TEST(an_offer_of_a_better_gid_is_taken_up_and_unknown_offers_are_not)
{
	const struct tcp_peer *peer = calling(open_side_with((struct fake_port){ 0 }));
	const struct message request = with_byte(peer_message(peer, REQ), AT_OFFERED, 0xf0);
	const struct message reply = establish_by_request(
		peer, with_better_gid(request, AT_OFFERED, "::ffff:10.0.0.7", IBV_GID_TYPE_ROCE_V2));

	assert_message(reply, with_better_gid(side_message(peer, REP), AT_TAKEN_UP, HOST_GID, IBV_GID_TYPE_ROCE_V2));
	assert_gid(path_of(peer->side).grh.dgid, "::ffff:10.0.0.7");
}

static void assert_offer_is_declined(struct side *side, enum ibv_gid_type type)
{
	const struct tcp_peer *peer = calling(side);
	const struct message reply = establish_by_request(
		peer, with_better_gid(peer_message(peer, REQ), AT_OFFERED, "::ffff:10.0.0.7", type));

	assert_message(reply, side_message(peer, REP));
	assert_int_equal(path_of(peer->side).grh.sgid_index, 0);
}

SCM_TEST(an_offer_of_a_gid_that_the_port_cannot_reach_is_declined)
{
	assert_offer_is_declined(open_side(), IBV_GID_TYPE_ROCE_V1);
}

SCM_TEST(an_offer_of_a_gid_with_no_route_is_declined_and_index_0_serves)
{
	struct side *side = open_side_with((struct fake_port){ .unroutable = "::ffff:10.0.0.7" });

	assert_offer_is_declined(side, IBV_GID_TYPE_ROCE_V2);
}

SCM_TEST(a_reject_has_its_data_and_the_requests_type_and_closes)
{
	const struct tcp_peer *peer = calling(open_side());
	char answer[] = { 'n', 'o' };

	write_message(peer, saying(peer_message(peer, REQ), "hello"));
	assert_ok(dat_cr_reject(expect_request(peer->side), sizeof(answer), answer));

	const struct message reject = read_message(peer);

	assert_int_equal(get16(reject.bytes, AT_VERSION), 9);
	assert_int_equal(get16(reject.bytes, AT_OPERATION), REJ_USER);
	assert_int_equal(reject.bytes[AT_SOURCE + ADDRESS_TYPE], IBV_QPT_RC);
	assert_int_equal(reject.size, HEADER_SIZE + sizeof(answer));
	assert_memory_equal(reject.bytes + HEADER_SIZE, answer, sizeof(answer));
	expect_hang_up(peer);
}

/* An old requester that is merely hung up on tries again, with a malformed request. */
SCM_TEST(the_provider_refuses_with_a_message_that_has_the_requests_type)
{
	struct side *side = open_side();
	struct tcp_peer *peer = calling(side);

	peer->endpoint.type = IBV_QPT_UD;
	write_message(peer, saying(peer_message(peer, REQ), "hello"));
	expect_ud_request(side);
	assert_ok(close_adapter(side->ia, DAT_CLOSE_ABRUPT_FLAG));

	const struct message reject = read_message(peer);

	assert_int_equal(get16(reject.bytes, AT_OPERATION), REJ_CM);
	assert_int_equal(reject.bytes[AT_SOURCE + ADDRESS_TYPE], IBV_QPT_UD);
	assert_int_equal(reject.size, HEADER_SIZE);
	expect_hang_up(peer);
}

static void accept_and_finish(const struct tcp_peer *peer, const char *text)
{
	accept_saying(peer->side, expect_request_saying(peer->side, text), "welcome");
	assert_message(read_message(peer), saying(side_message(peer, REP), "welcome"));
	write_in_pieces(peer, rtu_message());
	expect_connection_event(peer->side, ESTABLISHED);
	expect_silence(peer->side->connect_evd);
}

SCM_TEST(a_request_and_an_rtu_may_come_in_pieces)
{
	const struct tcp_peer *peer = calling(open_side());

	write_in_pieces(peer, saying(peer_message(peer, REQ), "hello"));
	accept_and_finish(peer, "hello");
}

/* dtestcm takes the first events for its connections' ESTABLISHED, whatever they are. */
SCM_TEST(an_rtu_that_has_arrived_is_reported_before_its_hosts_later_disconnect)
{
	struct side *side = open_listening_side();
	const struct tcp_peer *first = calling(side), *second = calling(sibling_of(side));
	const int more_than_an_rtu = HEADER_SIZE;

	establish_by_request(first, peer_message(first, REQ));
	write_message(second, peer_message(second, REQ));
	accept_saying(second->side, expect_request(side), "");
	read_message(second);
	/* So that the provider hears of the other socket first. */
	require(setsockopt(far_socket(second), SOL_SOCKET, SO_RCVLOWAT, &more_than_an_rtu, sizeof(int)) == 0);
	write_message(second, rtu_message());
	write_message(first, farewell_message());
	expect_connection_event(second->side, ESTABLISHED);
	expect_connection_event(side, DISCONNECTED);
}

SCM_TEST(an_old_peers_second_try_has_two_stray_bytes_before_its_data)
{
	static const char *const texts[] = { "", "x", "hello",
					     "sixty-eight bytes are the most private data that a request can carry" };
	struct side *side = open_listening_side();

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		const struct tcp_peer *peer = calling(sibling_of(side));
		const struct message header = resized(saying(peer_message(peer, REQ), texts[i]), OLD_HEADER_SIZE);

		write_message(peer, saying(header, texts[i]));
		accept_and_finish(peer, texts[i]);
	}
}

/* The request says MTU 256 and read depth 1, where the port has 4096 and the endpoint 4. */
static struct ibv_qp_attr accept_version(uint16_t version, size_t header_size)
{
	struct tcp_peer *peer = calling(open_side_with((struct fake_port){ .mtu = IBV_MTU_4096 }));

	peer->endpoint.mtu = IBV_MTU_256;
	peer->endpoint.read_depth = 1;
	write_message(peer,
		      saying(resized(with_word(peer_message(peer, REQ), AT_VERSION, version), header_size), "old"));
	accept_saying(peer->side, expect_request_saying(peer->side, "old"), "new");

	const struct message reply = read_bytes(peer, header_size + 3);

	assert_int_equal(get16(reply.bytes, AT_OPERATION), REP);
	assert_memory_equal(reply.bytes + header_size, "new", 3);
	write_message(peer, with_word(rtu_message(), AT_VERSION, get16(reply.bytes, AT_VERSION)));
	expect_connection_event(peer->side, ESTABLISHED);
	return qp_of(peer->side).attr;
}

SCM_TEST(each_version_from_6_is_answered_in_its_size_and_read_for_the_fields_it_has)
{
	static const struct {
		uint16_t version, header_size, read_depth;
		enum ibv_mtu mtu;
	} cases[] = {
		{ 6, OLD_HEADER_SIZE, DEFAULT_READS, IBV_MTU_2048 },
		{ 7, OLD_HEADER_SIZE, 1, IBV_MTU_2048 },
		{ 8, HEADER_SIZE, 1, IBV_MTU_2048 },
		{ 9, HEADER_SIZE, 1, IBV_MTU_256 },
		{ 10, HEADER_SIZE, 1, IBV_MTU_256 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct ibv_qp_attr attr = accept_version(cases[i].version, cases[i].header_size);

		assert_int_equal(attr.max_rd_atomic, cases[i].read_depth);
		assert_int_equal(attr.path_mtu, cases[i].mtu);
	}
}

SCM_TEST(a_peer_that_names_no_mtu_gets_the_one_that_is_set)
{
	set_environment("DAPL_IB_MTU", "4096");
	assert_int_equal(accept_version(8, HEADER_SIZE).path_mtu, IBV_MTU_4096);
}

static struct tcp_peer *connected_peer(void)
{
	struct tcp_peer *peer = calling(open_side());

	establish_by_request(peer, peer_message(peer, REQ));
	return peer;
}

SCM_TEST(a_farewell_any_other_byte_or_a_close_disconnects)
{
	const struct tcp_peer *polite = connected_peer();
	const struct tcp_peer *noisy = connected_peer();
	struct tcp_peer *dying = connected_peer();

	write_message(polite, farewell_message());
	expect_connection_event(polite->side, DISCONNECTED);
	write_message(noisy, resized(rtu_message(), 1));
	expect_connection_event(noisy->side, DISCONNECTED);
	hang_up(dying);
	expect_connection_event(dying->side, DISCONNECTED);
}

SCM_TEST(a_farewell_in_one_segment_with_the_rtu_is_not_lost)
{
	const struct tcp_peer *peer = calling(open_side());

	write_message(peer, peer_message(peer, REQ));
	accept_saying(peer->side, expect_request(peer->side), "");
	read_message(peer);
	write_message(peer, with_word(resized(rtu_message(), 8), 6, 0xdead));
	expect_connection_event(peer->side, ESTABLISHED);
	expect_connection_event(peer->side, DISCONNECTED);
}
