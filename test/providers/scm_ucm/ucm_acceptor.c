/* ucm as the acceptor, against a bare UD queue pair. */
#include "test/providers/scm_ucm/rig/ud_peer.h"

static struct ud_peer *new_requester(void)
{
	return requester_for(open_patient_side());
}

static void assert_no_events(const struct ud_peer *peer)
{
	hear_nothing(peer);
	assert_empty(peer->side->cr_evd);
	assert_empty(peer->side->connect_evd);
}

UCM_TEST(a_reply_has_exactly_these_fields_and_only_the_rtu_establishes)
{
	struct ud_peer *peer = new_requester();

	peer->self.endpoint.mtu = peer->other.endpoint.mtu = IBV_MTU_512;
	tell(peer, saying(from_peer(peer, REQ), "hello"));
	accept_saying(peer->side, expect_request_saying(peer->side, "hello"), "hi");

	const struct message reply = hear(peer, REP);

	assert_int_not_equal(peer->other.id, 0);
	assert_message(reply, saying(from_side(peer, REP), "hi"));
	assert_int_equal(qp_of(peer->side).attr.qp_state, IBV_QPS_RTS);
	assert_no_events(peer);

	/* An old peer repeats its request's length. */
	tell(peer, with_word(from_peer(peer, RTU), AT_LENGTH, 5));
	expect_connection_event(peer->side, ESTABLISHED);
}

UCM_TEST(the_acceptor_allows_the_requests_read_depth_which_an_old_peer_will_use)
{
	struct ud_peer *peer = new_requester();

	peer->self.endpoint.read_depth = 16;
	be_accepted(peer);
	assert_int_equal(qp_of(peer->side).attr.max_dest_rd_atomic, 16);

	peer = next_requester(peer);
	peer->self.endpoint.read_depth = UINT8_MAX;
	be_accepted(peer);
	assert_int_equal(qp_of(peer->side).attr.max_dest_rd_atomic, peer->side->attributes->ia.max_rdma_read_per_ep_in);
}

UCM_TEST(a_request_that_names_no_mtu_gets_2048)
{
	hold_timers();

	struct ud_peer *peer = requester_for(open_side_with((struct fake_port){ .mtu = IBV_MTU_4096 }));

	tell(peer, with_word(with_byte(from_peer(peer, REQ), AT_MTU, 0), AT_VERSION, 8));
	accept_saying(peer->side, expect_request(peer->side), "");
	hear(peer, REP);
	assert_int_equal(qp_of(peer->side).attr.path_mtu, IBV_MTU_2048);
}

UCM_TEST(duplicates_of_an_unanswered_request_make_one_event_and_no_message_for_an_old_peer)
{
	const struct ud_peer *peer = new_requester();
	const struct message request = from_peer(peer, REQ);

	/* The first was overtaken by its repeat. */
	tell(peer, repeated(request, 1));
	tell(peer, request);
	tell(peer, request);
	tell(peer, repeated(request, 2));
	expect_request(peer->side);
	assert_no_events(peer);
}

UCM_TEST(requests_that_differ_only_in_their_target_port_are_two)
{
	struct ud_peer *peer = new_requester();
	DAT_CR_HANDLE first = ask(peer);

	peer->side = sibling_of(peer->side);
	assert_ok(try_listen(peer->side, ++peer->other.port));
	assert_ptr_not_equal(ask(peer), first);
}

UCM_TEST(a_peer_that_offers_to_wait_is_told_to_at_each_repeat)
{
	struct ud_peer *peer = new_requester();
	const struct message request = with_byte(from_peer(peer, REQ), AT_OFFERED, OFFERS_WAIT);

	tell(peer, request);

	DAT_CR_HANDLE cr = expect_request(peer->side);

	for (uint8_t count = 1; count < 3; count++) {
		tell(peer, repeated(request, count));
		assert_int_equal(get32(hear(peer, WAIT).bytes, AT_TARGET_ID), peer->self.id);
	}
	assert_no_events(peer);
	accept_saying(peer->side, cr, "");
	hear(peer, REP);
}

UCM_TEST(a_duplicate_after_the_accept_gets_the_reply_again)
{
	struct ud_peer *peer = new_requester();

	accept_saying(peer->side, ask(peer), "hi");

	const struct message reply = hear(peer, REP);

	for (uint8_t count = 0; count < 2; count++) {
		tell(peer, repeated(from_peer(peer, REQ), count));
		assert_message(repeated(hear(peer, REP), 0), reply);
	}
	assert_no_events(peer);
}

UCM_TEST(duplicates_change_nothing_once_connected)
{
	const struct ud_peer *peer = connected_requester(open_patient_side());

	tell(peer, from_peer(peer, RTU));
	tell(peer, from_peer(peer, REQ));
	assert_no_events(peer);
}

UCM_TEST(a_reject_is_repeated_for_a_duplicate_and_the_consumer_is_not_asked_again)
{
	struct ud_peer *peer = new_requester();
	char answer[] = "no";

	assert_ok(dat_cr_reject(ask(peer), 2, answer));

	const struct message reject = hear(peer, REJ_USER);

	peer->other.endpoint.qp = 0;
	assert_message(reject, saying(from_side(peer, REJ_USER), answer));
	for (uint8_t count = 0; count < 2; count++) {
		tell(peer, repeated(from_peer(peer, REQ), count));
		assert_message(repeated(hear(peer, REJ_USER), 0), reject);
	}
	assert_no_events(peer);
}

UCM_TEST(with_no_listener_the_reject_has_the_requests_type_and_what_an_old_peer_matches)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UD };
	struct ud_peer *peer = new_requester();

	peer->other.port++;
	for (size_t i = 0; i < COUNT_OF(types); i++, peer = next_requester(peer)) {
		peer->self.endpoint.type = types[i];
		tell(peer, saying(from_peer(peer, REQ), "hello"));

		const struct message reject = hear(peer, REJ_CM);
		const struct message expected = from_side(peer, REJ_CM);

		/* Up to the ids: ports, service QPs and the length. */
		assert_memory_equal(reject.bytes, expected.bytes, AT_SOURCE_ID);
		assert_int_equal(get16(reject.bytes, AT_SOURCE + ADDRESS_LID), 0);
		assert_int_equal(reject.bytes[AT_SOURCE + ADDRESS_TYPE], types[i]);
	}
	assert_no_events(peer);
}

static void be_refused_anew(struct ud_peer *stranger)
{
	stranger->self.port++;
	stranger->other.id = 0;
	tell(stranger, from_peer(stranger, REQ));
	hear(stranger, REJ_CM);
}

UCM_TEST(only_the_last_4096_failed_attempts_are_remembered)
{
	struct ud_peer *first = new_requester();
	struct ud_peer stranger = *first;

	assert_ok(dat_cr_reject(ask(first), 0, NULL));
	hear(first, REJ_USER);
	stranger.other.port++;
	for (int failed = 1; failed < 4096; failed++)
		be_refused_anew(&stranger);
	tell(first, repeated(from_peer(first, REQ), 1));
	hear(first, REJ_USER);

	be_refused_anew(&stranger);
	tell(first, repeated(from_peer(first, REQ), 2));
	expect_request(first->side);
}

UCM_TEST(a_lost_rtu_is_made_good_by_repeating_the_reply)
{
	set_environment("DAPL_UCM_RTU_TIME", "40");

	struct ud_peer *peer = new_requester();
	const struct message reply = be_accepted(peer);

	assert_message(hear(peer, REP), repeated(reply, 1));
	assert_message(hear(peer, REP), repeated(reply, 2));
	tell(peer, from_peer(peer, RTU));
	expect_connection_event(peer->side, ESTABLISHED);
}

UCM_TEST(an_accept_fails_when_its_replies_are_used_up)
{
	set_environment("DAPL_UCM_RTU_TIME", "40");
	set_environment("DAPL_UCM_RETRY", "3");

	struct ud_peer *peer = new_requester();

	be_accepted(peer);
	hear(peer, REP);
	hear(peer, REP);
	expect_connection_event(peer->side, ACCEPT_COMPLETION_ERROR);
	/* Only the RTUs may have been lost. */
	hear(peer, DREQ);
}

UCM_TEST(a_disconnect_whose_rtu_was_lost_ends_the_accept)
{
	struct ud_peer *peer = new_requester();

	be_accepted(peer);
	tell(peer, from_peer(peer, DREQ));
	hear(peer, DREP);
	/* The requester had been connected, and may have sent data. */
	expect_connection_event(peer->side, ESTABLISHED);
	expect_connection_event(peer->side, DISCONNECTED);
	tell(peer, from_peer(peer, RTU));
	assert_no_events(peer);
}

UCM_TEST(a_withdrawn_request_fails_its_accept_whether_that_came_first_or_not)
{
	struct ud_peer *early = new_requester();
	struct ud_peer *late = next_requester(early);
	DAT_CR_HANDLE cr = ask(early);

	tell(early, from_peer(early, REJ_CM));
	hear_nothing(early);
	accept_saying(early->side, cr, "");
	expect_connection_event(early->side, ACCEPT_COMPLETION_ERROR);

	be_accepted(late);
	tell(late, from_peer(late, REJ_CM));
	expect_connection_event(late->side, ACCEPT_COMPLETION_ERROR);
	assert_no_events(late);
}

UCM_TEST(requests_with_one_id_from_two_service_qps_are_two)
{
	const struct ud_peer *first = new_requester();
	const struct ud_peer *second = requester_for(first->side);

	assert_int_equal(first->self.id, second->self.id);
	assert_ptr_not_equal(ask(first), ask(second));
}

/* An old peer's ids are slot numbers, and a slot is free as soon as its endpoint is. */
UCM_TEST(an_id_that_comes_again_with_another_endpoint_is_a_new_request)
{
	struct ud_peer *first = connected_requester(open_patient_side());
	struct ud_peer *second = next_requester(first);

	tell(first, from_peer(first, DREQ));
	hear(first, DREP);
	second->self.port = second->self.id = first->self.id;
	be_accepted(second);
	assert_int_equal(qp_of(second->side).attr.dest_qp_num, PEER_QP + 1);
}

UCM_TEST(a_datagram_accept_gives_one_handle_however_many_rtus_come)
{
	struct ud_peer *peer = requester_for(for_datagrams(open_patient_side()));

	peer->self.endpoint.type = IBV_QPT_UD;
	tell(peer, from_peer(peer, REQ));
	accept_saying(peer->side, expect_ud_request(peer->side), "");
	assert_int_equal(hear(peer, REP).bytes[AT_SOURCE + ADDRESS_TYPE], IBV_QPT_UD);
	tell(peer, from_peer(peer, RTU));
	tell(peer, from_peer(peer, RTU));
	tell(peer, from_peer(peer, REQ));
	assert_int_equal(expect_exchange(peer->side, DAT_IB_UD_PASSIVE_REMOTE_AH).address.qpn, PEER_QP);
	assert_no_events(peer);
}
