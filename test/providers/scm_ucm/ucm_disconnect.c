/* The end of a ucm connection and its time-wait, against a bare UD queue pair. */
#include "test/providers/scm_ucm/rig/ud_peer.h"

static struct ud_peer *(*const roles[])(struct side *side) = { connected_requester, connected_acceptor };

static void disconnect_side(const struct ud_peer *peer)
{
	assert_ok(dat_ep_disconnect(peer->side->ep, DAT_CLOSE_ABRUPT_FLAG));
}

static struct ud_peer *disconnected(struct ud_peer *peer)
{
	tell(peer, from_peer(peer, DREQ));
	assert_message(hear(peer, DREP), from_side(peer, DREP));
	expect_connection_event(peer->side, DISCONNECTED);
	return peer;
}

static void assert_over(const struct ud_peer *peer)
{
	hear_nothing(peer);
	assert_empty(peer->side->connect_evd);
	assert_empty(peer->side->cr_evd);
}

UCM_TEST(a_dreq_has_exactly_these_fields_in_either_role)
{
	for (size_t i = 0; i < COUNT_OF(roles); i++) {
		struct ud_peer *peer = roles[i](open_patient_side());

		disconnect_side(peer);
		assert_message(hear(peer, DREQ), from_side(peer, DREQ));
		/* An old peer repeats its request's length. */
		tell(peer, with_word(from_peer(peer, DREP), AT_LENGTH, MAX_DATA));
		expect_connection_event(peer->side, DISCONNECTED);
		assert_over(peer);
	}
}

UCM_TEST(each_dreq_gets_its_drep_and_only_the_first_an_event)
{
	for (size_t i = 0; i < COUNT_OF(roles); i++) {
		struct ud_peer *peer = disconnected(roles[i](open_patient_side()));

		tell(peer, repeated(from_peer(peer, DREQ), 1));
		assert_message(repeated(hear(peer, DREP), 0), from_side(peer, DREP));
		assert_over(peer);
	}
}

UCM_TEST(a_dreq_is_repeated_seven_times_and_the_disconnect_needs_no_drep)
{
	set_environment("DAPL_UCM_DREP_TIME", "4");

	struct ud_peer *peer = connected_acceptor(open_patient_side());

	disconnect_side(peer);
	for (uint8_t count = 0; count <= 7; count++)
		assert_message(hear(peer, DREQ), repeated(from_side(peer, DREQ), count));
	expect_connection_event(peer->side, DISCONNECTED);
	pause_for(SECOND);
	assert_over(peer);
}

UCM_TEST(a_drep_stops_the_repeats)
{
	set_environment("DAPL_UCM_DREP_TIME", "200");

	struct ud_peer *peer = connected_acceptor(open_patient_side());

	disconnect_side(peer);
	hear(peer, DREQ);
	tell(peer, from_peer(peer, DREP));
	/* Its answer comes behind any repeat that was on its way. */
	tell(peer, from_peer(peer, DREQ));
	hear_after(peer, DREQ, DREP);
	pause_for(SECOND);
	hear_nothing(peer);
}

UCM_TEST(disconnects_that_cross_give_one_event)
{
	struct ud_peer *peer = connected_requester(open_patient_side());

	disconnect_side(peer);
	hear(peer, DREQ);
	disconnected(peer);
	tell(peer, from_peer(peer, DREP));
	assert_over(peer);
}

UCM_TEST(freeing_the_endpoint_or_closing_the_adapter_tells_the_peer)
{
	struct ud_peer *freed = connected_requester(open_patient_side());
	struct ud_peer *closed = connected_acceptor(open_patient_side());

	assert_ok(dat_ep_free(freed->side->ep));
	hear(freed, DREQ);
	assert_ok(close_adapter(closed->side->ia, DAT_CLOSE_ABRUPT_FLAG));
	hear(closed, DREQ);
}

/* An old acceptor that has missed the RTU ignores a DREQ, and waits for minutes. */
UCM_TEST(a_repeated_reply_gets_its_rtu_while_disconnecting_and_in_time_wait)
{
	struct ud_peer *peer = connected_acceptor(open_patient_side());

	disconnect_side(peer);
	hear(peer, DREQ);
	tell(peer, repeated(from_peer(peer, REP), 1));
	hear(peer, RTU);

	peer = disconnected(connected_acceptor(open_patient_side()));
	assert_ok(dat_ep_free(peer->side->ep));
	tell(peer, repeated(from_peer(peer, REP), 1));
	assert_message(hear(peer, RTU), from_side(peer, RTU));
	assert_over(peer);
}

UCM_TEST(a_reply_from_another_connection_is_refused_in_time_wait_too)
{
	struct ud_peer twin = *disconnected(connected_acceptor(open_patient_side()));

	twin.self.id++;
	tell(&twin, from_peer(&twin, REP));
	hear(&twin, REJ_CM);
}

UCM_TEST(a_late_request_makes_no_event_in_time_wait_even_after_the_endpoint_is_freed)
{
	const struct ud_peer *peer = disconnected(connected_requester(open_patient_side()));

	assert_ok(dat_ep_free(peer->side->ep));
	tell(peer, from_peer(peer, REQ));
	tell(peer, from_peer(peer, RTU));
	assert_over(peer);
}

static bool is_a_new_request(const struct ud_peer *peer, uint8_t count)
{
	DAT_EVENT event;

	tell(peer, repeated(from_peer(peer, REQ), count));
	hear_nothing(peer);
	return dat_evd_dequeue(peer->side->cr_evd, &event) == DAT_SUCCESS;
}

UCM_TEST(time_wait_ends)
{
	set_environment("DAPL_UCM_WAIT_TIME", "100");

	const struct ud_peer *peer = disconnected(connected_requester(open_patient_side()));

	assert_eventually(is_a_new_request(peer, 1));
}

/* A process that is started again may get all the numbers that it had before. */
UCM_TEST(seconds_into_time_wait_a_first_send_is_a_new_request_and_a_repeat_is_not)
{
	const struct ud_peer *peer = disconnected(connected_requester(open_patient_side()));

	pause_for(2100 * (uint64_t)MILLISECOND);
	assert_false(is_a_new_request(peer, 1));
	assert_true(is_a_new_request(peer, 0));
}

UCM_TEST(a_successor_has_a_time_wait_of_its_own)
{
	struct ud_peer *peer = disconnected(connected_requester(open_patient_side()));

	pause_for(2100 * (uint64_t)MILLISECOND);
	renew_ep(peer->side, NULL);
	peer->other.id = 0;
	be_accepted(peer);
	tell(peer, from_peer(peer, RTU));
	expect_connection_event(peer->side, ESTABLISHED);
	assert_false(is_a_new_request(disconnected(peer), 0));
}
