/* Disconnects between this build and the release, with requests outstanding. */
#include "test/compat/release/pairing.h"
#include "test/support/suite.h"

enum {
	SENDS = 4,
	WRITES_END = 8,
};

/* Returns the partner as a target. */
static struct side connect_side(struct side *side)
{
	connect_to_partner(side, DEFAULT_DEPTH, DAT_HANDLE_NULL);
	return (struct side){ .buffer = exchange_buffers(&side->buffer) };
}

CHILD_ROLE(leave_gracefully)
{
	struct side *side = open_side();
	const struct side partner = connect_side(side);

	post_sends(side, 0, SENDS);
	post_writes(side, &partner, SENDS, WRITES_END, SUPPRESS);
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_GRACEFUL_FLAG));
	assert_int_equal(ep_state(side), DAT_EP_STATE_DISCONNECT_PENDING);
	tell_partner();
	expect_connection_event(side, DISCONNECTED);
	expect_completions(side->request_evd, 0, SENDS, DAT_DTO_SUCCESS);
	assert_empty(side->request_evd);
	await_partner();
}

CHILD_ROLE(receive_late)
{
	struct side *side = open_side();

	connect_side(side);
	await_partner();
	post_receives(side, 0, SENDS + 1);
	expect_connection_event(side, DISCONNECTED);
	expect_completions(side->recv_evd, 0, SENDS, DAT_DTO_SUCCESS);
	assert_flushed(side->recv_evd, SENDS, SENDS + 1);
	assert_true(slots_arrived(side, 0, WRITES_END));
	tell_partner();
}

TEST(a_graceful_disconnect_waits_for_late_receives)
{
	run_in_each_pairing("leave_gracefully", "receive_late");
}

/* The partner has receives for all but the last send, which holds up a write. */
CHILD_ROLE(leave_abruptly)
{
	struct side *side = open_side();
	const struct side partner = connect_side(side);

	post_sends(side, 0, SENDS + 1);
	post_writes(side, &partner, SENDS + 1, SENDS + 2, NO_FLAGS);
	await_partner();
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(side, DISCONNECTED);
	expect_completions(side->request_evd, 0, SENDS, DAT_DTO_SUCCESS);
	/* The release completes a send when its socket has taken it. */
	expect_completion(side->request_evd, SENDS, runs_on_release() ? DAT_DTO_SUCCESS : DAT_DTO_ERR_FLUSHED);
	assert_flushed(side->request_evd, SENDS + 1, SENDS + 2);
	await_partner();
}

CHILD_ROLE(receive_all_but_one)
{
	struct side *side = open_side();

	connect_side(side);
	post_receives(side, 0, SENDS);
	expect_completions(side->recv_evd, 0, SENDS, DAT_DTO_SUCCESS);
	tell_partner();
	expect_connection_event(side, DISCONNECTED);
	assert_true(slots_arrived(side, 0, SENDS) && bytes_are(slot(side, SENDS + 1), SLOT_SIZE, 0));
	tell_partner();
}

TEST(an_abrupt_disconnect_flushes_what_has_not_arrived_and_no_more)
{
	run_in_each_pairing("leave_abruptly", "receive_all_but_one");
}
