/* Messages that ucm must drop, while it goes on serving the others. */
#include "test/providers/scm_ucm/rig/ud_peer.h"

/* A new request makes the next event, and the connection still ends in order. */
static void assert_unharmed(struct ud_peer *connected)
{
	struct ud_peer *next = next_requester(connected);

	hear_nothing(connected);
	assert_empty(connected->side->cr_evd);
	assert_empty(connected->side->connect_evd);
	be_accepted(next);
	tell(connected, from_peer(connected, DREQ));
	hear(connected, DREP);
	expect_connection_event(connected->side, DISCONNECTED);
}

static void tell_spoilt(const struct ud_peer *peer, struct message good)
{
	const struct message bad[] = {
		resized(good, 0),
		resized(good, 4),
		resized(good, HEADER_SIZE - 1),
		resized(with_word(good, AT_LENGTH, MAX_DATA + 1), HEADER_SIZE + MAX_DATA + 1),
		with_word(good, AT_LENGTH, UINT16_MAX),
		with_word(good, AT_VERSION, 0),
		with_word(good, AT_VERSION, 5),
		with_word(good, AT_OPERATION, 0),
		with_word(good, AT_OPERATION, WAIT + 1),
		with_byte(good, AT_OPERATION, 1),
	};

	for (size_t i = 0; i < COUNT_OF(bad); i++)
		tell(peer, bad[i]);
}

UCM_TEST(short_long_wrong_version_and_unknown_messages_are_dropped)
{
	struct ud_peer *peer = connected_requester(open_patient_side());
	const struct ud_peer *next = next_requester(peer);

	tell_spoilt(next, from_peer(next, REQ));
	tell_spoilt(peer, from_peer(peer, DREQ));
	tell(next, with_byte(from_peer(next, REQ), AT_SOURCE + ADDRESS_TYPE, IBV_QPT_UC));
	assert_unharmed(peer);
}

UCM_TEST(a_datagram_of_the_whole_mtu_does_not_stop_the_service_qp)
{
	struct ud_peer *peer = connected_requester(open_patient_side());

	tell(peer, resized(from_peer(peer, DREQ), 1024));
	assert_unharmed(peer);
}

UCM_TEST(a_short_message_is_not_completed_from_an_earlier_ones_bytes_and_gives_its_buffer_back)
{
	set_environment("DAPL_UCM_QP_SIZE", "16");

	struct ud_peer *peer = connected_requester(open_patient_side());
	const struct message rtu = from_peer(peer, RTU);

	for (int i = 0; i < 64; i++) {
		tell(peer, rtu);
		tell(peer, resized(from_peer(peer, DREQ), 4));
		hear_nothing(peer);
	}
	assert_unharmed(peer);
}

UCM_TEST(a_length_that_promises_too_much_yields_only_what_came)
{
	const struct ud_peer *peer = requester_for(open_patient_side());

	tell(peer, with_word(saying(from_peer(peer, REQ), "short"), AT_LENGTH, MAX_DATA));
	expect_request_saying(peer->side, "short");
}

UCM_TEST(messages_for_no_connection_are_refused_or_dropped_whatever_their_id)
{
	static const uint32_t ids[] = { 0, 2048, 1 << 18, INT32_MAX, UINT32_MAX };
	static const enum operation unanswered[] = { REJ_USER, REJ_CM, RTU, DREP, WAIT };
	struct ud_peer *peer = connected_requester(open_patient_side());

	for (size_t i = 0; i < COUNT_OF(ids); i++) {
		struct ud_peer stranger = *peer;

		stranger.self.port = stranger.self.id = 77;
		stranger.other.id = ids[i];
		for (size_t j = 0; j < COUNT_OF(unanswered); j++)
			tell(peer, from_peer(&stranger, unanswered[j]));
		tell(peer, from_peer(&stranger, REP));
		assert_int_equal(get32(hear(peer, REJ_CM).bytes, AT_TARGET_ID), 77);
		tell(peer, from_peer(&stranger, DREQ));
		assert_int_equal(get32(hear(peer, DREP).bytes, AT_TARGET_ID), 77);
	}
	assert_unharmed(peer);
}

UCM_TEST(the_right_ids_from_another_service_qp_do_not_end_a_connection)
{
	struct ud_peer *peer = connected_requester(open_patient_side());
	struct ud_peer *stranger = requester_for(peer->side);

	stranger->other.id = peer->other.id;
	tell(stranger, from_peer(stranger, REJ_CM));
	tell(stranger, from_peer(stranger, DREQ));
	hear(stranger, DREP);
	assert_unharmed(peer);
}

UCM_TEST(a_request_that_cannot_be_answered_harms_nobody)
{
	struct ud_peer *peer = connected_requester(open_patient_side());
	struct ud_peer lost = *peer;

	lost.other.port++;
	lost.self.service_qp = 0xabcdef;
	tell(peer, from_peer(&lost, REQ));
	lost.self.service_qp = UINT32_MAX;
	tell(peer, from_peer(&lost, REQ));
	lost.self.service_qp = peer->self.service_qp;
	lost.self.endpoint.gid = gid_from("::");
	tell(peer, from_peer(&lost, REQ));
	assert_unharmed(peer);
}

UCM_TEST(an_mtu_that_does_not_exist_counts_as_the_ports)
{
	struct ud_peer *peer = requester_for(open_patient_side());

	tell(peer, with_byte(from_peer(peer, REQ), AT_MTU, 200));
	accept_saying(peer->side, expect_request(peer->side), "");
	assert_int_equal(hear(peer, REP).bytes[AT_MTU], IBV_MTU_1024);
}
