/* Writes, reads and atomics between this build and the release. */
#include "test/compat/release/pairing.h"
#include "test/support/suite.h"
#include "test/support/window.h"

enum {
	/* More than a window. */
	LARGEST = 6 << 20,
	/* The five areas of a remote end, and their guards. */
	BUFFER_SIZE = 6 * LARGEST,
};

static struct remote_end connect_end(void)
{
	struct remote_end end = { .side = open_side(), .largest = LARGEST };

	end.side->buffer = create_buffer(end.side, BUFFER_SIZE, ALL_RIGHTS);
	connect_to_partner(end.side, DEFAULT_DEPTH, DAT_HANDLE_NULL);
	end.peer_buffer = exchange_buffers(&end.side->buffer);
	return end;
}

CHILD_ROLE(target)
{
	const struct remote_end end = connect_end();

	serve_rounds(&end, WAITING);
	serve_round(&end, 100, POLLING);
	serve_round(&end, 100, ASLEEP);
	see_initiator_leave(&end);
}

CHILD_ROLE(initiator)
{
	const struct remote_end end = connect_end();

	drive_rounds(&end);
	drive_round(&end, 100);
	drive_round(&end, 100);
	leave_target(&end);
}

TEST(writes_reads_and_atomics_of_each_size_are_carried_out)
{
	run_in_each_pairing("target", "initiator");
}

CHILD_ROLE(post_behind_suppressed_requests)
{
	const struct remote_end end = connect_end();
	const struct side *side = end.side, partner = { .buffer = end.peer_buffer };
	DAT_RMR_HANDLE rmr = create_window(side, DAT_RMR_SCOPE_PZ);
	struct side stranger = partner;

	post_writes(side, &partner, 1, 3, SUPPRESS);
	fill_pattern(slot(side, 0), SLOT_SIZE, 0);
	assert_ok(post_send(side, 0, SUPPRESS));
	bind_to_slot(side, rmr, 0, REMOTE_RIGHTS);
	stranger.buffer.rmr_context ^= 1;
	post_writes(side, &stranger, 3, 4, SUPPRESS);
	expect_connection_event(side, BROKEN);
	expect_completion(side->request_evd, 3, DAT_DTO_ERR_REMOTE_ACCESS);
	await_partner();
}

CHILD_ROLE(take_suppressed_requests)
{
	const struct side *side = connect_end().side;

	post_receives(side, 0, 1);
	expect_success(side->recv_evd, 0);
	expect_connection_event(side, BROKEN);
	assert_true(slots_arrived(side, 0, 3) && bytes_are(slot(side, 3), SLOT_SIZE, 0));
	tell_partner();
}

TEST(a_bind_completes_and_a_forbidden_write_fails_behind_suppressed_requests)
{
	run_in_each_pairing("post_behind_suppressed_requests", "take_suppressed_requests");
}
