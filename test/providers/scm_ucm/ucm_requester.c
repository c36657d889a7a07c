/* ucm as the requester, against a bare UD queue pair. */
#include "test/providers/scm_ucm/rig/ud_peer.h"

static struct ud_peer *asked_peer(const char *text)
{
	struct ud_peer *peer = acceptor_for(open_patient_side());

	be_asked(peer, text);
	return peer;
}

UCM_TEST(a_request_and_an_rtu_have_exactly_these_fields_and_true_lengths)
{
	struct ud_peer *peer = acceptor_for(open_patient_side());
	const struct message request = be_asked(peer, "hello");

	assert_int_not_equal(peer->other.id, 0);
	assert_message(request, saying(from_side(peer, REQ), "hello"));

	peer->self.endpoint.mtu = peer->other.endpoint.mtu = IBV_MTU_512;
	tell(peer, saying(from_peer(peer, REP), "welcome"));
	assert_message(hear(peer, RTU), from_side(peer, RTU));
	expect_event_saying(peer->side, ESTABLISHED, "welcome");
	assert_int_equal(qp_of(peer->side).attr.dest_qp_num, PEER_QP);
	assert_int_equal(qp_of(peer->side).attr.path_mtu, IBV_MTU_512);
}

UCM_TEST(a_request_is_repeated_with_its_count_and_a_growing_pause_and_then_withdrawn)
{
	set_environment("DAPL_UCM_REP_TIME", "40");
	set_environment("DAPL_UCM_RETRY", "4");

	struct ud_peer *peer = acceptor_for(open_patient_side());
	const uint64_t began = now();
	const struct message first = be_asked(peer, "hello");

	for (uint8_t count = 1; count < 4; count++) {
		assert_message(hear(peer, REQ), repeated(first, count));
		assert_true(now() - began >= (39u * MILLISECOND) << (count - 1));
	}
	assert_int_equal(get32(hear(peer, REJ_CM).bytes, AT_SOURCE_ID), peer->other.id);
	expect_connection_event(peer->side, UNREACHABLE);
	hear_nothing(peer);
}

/* A handle holds the peer's MAC address, which may have changed. */
UCM_TEST(a_second_repeat_after_five_seconds_gets_a_new_address_handle)
{
	set_environment("DAPL_UCM_REP_TIME", "2600");
	set_environment("DAPL_UCM_RETRY", "3");

	struct ud_peer *peer = acceptor_for(open_patient_side());
	const size_t handles = address_handles_made();
	const struct message first = be_asked(peer, "");

	for (uint8_t count = 1; count < 3; count++)
		assert_message(hear(peer, REQ), repeated(first, count));
	/* For each of the two routes, the resolver's and its own. */
	assert_int_equal(address_handles_made(), handles + 4);
}

UCM_TEST(a_large_job_waits_longer_before_it_repeats)
{
	struct ud_peer *in_small_job = acceptor_for(open_side());

	set_environment("DAPL_NETWORK_NODES", "33");

	struct ud_peer *in_large_job = acceptor_for(open_side());

	be_asked(in_large_job, "");
	be_asked(in_small_job, "");
	hear(in_small_job, REQ);
	hear_nothing(in_large_job);
}

UCM_TEST(the_consumers_time_out_withdraws_the_request_and_a_late_reply_is_refused)
{
	struct ud_peer *peer = acceptor_for(open_patient_side());

	assert_ok(try_connect_to(peer->side->ep, (DAT_IA_ADDRESS_PTR)peer_address(peer), SERVICE, SECOND));
	hear(peer, REQ);
	hear(peer, REJ_CM);
	expect_connection_event(peer->side, TIMED_OUT);

	tell(peer, from_peer(peer, REP));
	assert_int_equal(get32(hear(peer, REJ_CM).bytes, AT_TARGET_ID), peer->self.id);
	assert_empty(peer->side->connect_evd);
}

UCM_TEST(being_told_to_wait_restarts_the_tries)
{
	enum {
		TRIES = 4
	};

	set_environment("DAPL_UCM_REP_TIME", "250");
	set_environment("DAPL_UCM_RETRY", "4");

	struct ud_peer *peer = asked_peer("");

	for (int sent = 1; sent <= TRIES; sent++) {
		tell(peer, from_peer(peer, WAIT));
		assert_int_not_equal(hear(peer, REQ).bytes[AT_REPEAT], 0);
	}
	tell(peer, from_peer(peer, REP));
	hear_after(peer, REQ, RTU);
	expect_connection_event(peer->side, ESTABLISHED);
}

UCM_TEST(a_repeated_reply_gets_the_rtu_again_and_no_second_event)
{
	struct ud_peer *peer = connected_acceptor(open_patient_side());

	tell(peer, repeated(from_peer(peer, REP), 1));
	assert_message(repeated(hear(peer, RTU), 0), from_side(peer, RTU));
	tell(peer, from_peer(peer, WAIT));
	hear_nothing(peer);
	assert_empty(peer->side->connect_evd);
}

/* The old acceptor made a second connection out of a duplicate request. */
UCM_TEST(a_second_reply_from_another_connection_leaves_the_first_alone)
{
	struct ud_peer *peer = connected_acceptor(open_patient_side());
	struct ud_peer twin = *peer;

	twin.self.id++;
	twin.self.endpoint.qp++;
	tell(&twin, from_peer(&twin, REP));
	assert_int_equal(get32(hear(&twin, REJ_CM).bytes, AT_TARGET_ID), twin.self.id);
	assert_int_equal(ep_state(peer->side), DAT_EP_STATE_CONNECTED);
	assert_int_equal(qp_of(peer->side).attr.dest_qp_num, PEER_QP);
}

static const struct side *answered_with(enum operation operation, const char *text, uint16_t length)
{
	const struct ud_peer *peer = asked_peer("a request with data");

	tell(peer, with_word(saying(from_peer(peer, operation), text), AT_LENGTH, length));
	return peer->side;
}

UCM_TEST(private_data_is_the_smaller_of_the_length_field_and_what_came)
{
	expect_event_saying(answered_with(REP, "", 19), ESTABLISHED, "");
	expect_event_saying(answered_with(REP, "part", 19), ESTABLISHED, "part");
	expect_event_saying(answered_with(REP, "padded", 3), ESTABLISHED, "pad");
	expect_event_saying(answered_with(REJ_USER, "", 19), PEER_REJECTED, "");
	expect_event_saying(answered_with(REJ_USER, "busy", 4), PEER_REJECTED, "busy");
}

UCM_TEST(the_requester_reads_as_deep_as_the_reply_allows_whatever_it_allows_itself)
{
	struct side *side = open_patient_side();

	set_read_depths(side, 2, 16);

	struct ud_peer *peer = acceptor_for(side);

	assert_int_equal(be_asked(peer, "").bytes[AT_READ_DEPTH], 2);
	tell(peer, with_byte(from_peer(peer, REP), AT_READ_DEPTH, 8));
	expect_connection_event(side, ESTABLISHED);
	assert_int_equal(qp_of(side).attr.max_rd_atomic, 8);
}

UCM_TEST(an_old_peers_no_listener_reject_has_no_ids_and_says_ud_and_counts_once)
{
	struct ud_peer *peer = asked_peer("hello");
	struct ud_peer nobody = *peer;

	nobody.self.id = nobody.other.id = 0;
	nobody.self.endpoint = (struct endpoint){ .gid = peer->self.endpoint.gid, .type = IBV_QPT_UD };
	for (int i = 0; i < 2; i++)
		tell(peer, from_peer(&nobody, REJ_CM));
	expect_connection_event(peer->side, NON_PEER_REJECTED);
	hear_nothing(peer);
	assert_empty(peer->side->connect_evd);
}

UCM_TEST(a_datagram_request_says_ud_and_a_reject_counts_as_ud_whatever_it_says)
{
	struct ud_peer *peer = acceptor_for(for_datagrams(open_patient_side()));

	assert_int_equal(be_asked(peer, "").bytes[AT_SOURCE + ADDRESS_TYPE], IBV_QPT_UD);
	tell(peer, from_peer(peer, REJ_USER));
	expect_event(peer->side->connect_evd, DAT_IB_UD_CONNECTION_REJECT_EVENT);
}

UCM_TEST(a_datagram_exchange_answers_a_repeated_reply_and_gives_one_handle)
{
	struct ud_peer *peer = acceptor_for(for_datagrams(open_patient_side()));

	peer->self.endpoint.type = IBV_QPT_UD;
	be_asked(peer, "");
	for (uint8_t count = 0; count < 2; count++) {
		tell(peer, repeated(from_peer(peer, REP), count));
		hear(peer, RTU);
	}

	const DAT_IB_ADDR_HANDLE handle = expect_exchange(peer->side, DAT_IB_UD_REMOTE_AH).address;

	assert_int_equal(handle.qpn, PEER_QP);
	assert_int_equal(get32(&handle.ia_addr, ADDRESS_QP), peer->self.service_qp);
	assert_empty(peer->side->connect_evd);
}
