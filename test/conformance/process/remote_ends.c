/* Both ends in processes of their own, which share nothing but the connection. */
#include "test/support/child.h"
#include "test/support/remote.h"
#include "test/support/suite.h"

#include <stdlib.h>

static void serve(enum attitude attitude)
{
	const struct remote_end target = open_target();

	serve_rounds(&target, attitude);
	see_initiator_leave(&target);
}

CHILD_ROLE(polling_target)
{
	serve(POLLING);
}

CHILD_ROLE(waiting_target)
{
	serve(WAITING);
}

CHILD_ROLE(spinning_target)
{
	serve(SPINNING_ON_MEMORY);
}

CHILD_ROLE(sleeping_target)
{
	serve(ASLEEP);
}

CHILD_ROLE(drive_every_operation)
{
	const struct remote_end initiator = open_initiator();

	drive_rounds(&initiator);
	leave_target(&initiator);
}

static void drive(const char *target)
{
	need_segments(open_side(), 3);
	run_partners(target, "drive_every_operation");
}

TEST(every_operation_lands_while_the_target_polls)
{
	drive("polling_target");
}

TEST(every_operation_lands_while_the_target_waits)
{
	drive("waiting_target");
}

TEST(every_operation_lands_while_the_target_spins_on_memory)
{
	drive("spinning_target");
}

TEST(every_operation_lands_while_the_target_sleeps)
{
	drive("sleeping_target");
}

CHILD_ROLE(receive_a_last_message)
{
	const struct remote_end target = open_target();
	const struct side *side = target.side;
	DAT_LMR_TRIPLET local = local_segment(&side->buffer, 0, target.largest);

	assert_ok(dat_ep_post_recv(side->ep, 1, &local, cookie_of(0), NO_FLAGS));
	post_receives(side, 1, 2);
	tell_partner();
	expect_connection_event(side, DISCONNECTED);
	assert_int_equal(expect_success(side->recv_evd, 0).transfered_length, target.largest);
	assert_true(has_pattern(side->buffer.bytes, target.largest, 1));
	assert_flushed(side->recv_evd, 1, 2);
}

CHILD_ROLE(send_disconnect_and_exit)
{
	const struct remote_end initiator = open_initiator();
	const struct side *side = initiator.side;
	DAT_LMR_TRIPLET local = local_segment(&side->buffer, 0, initiator.largest);

	fill_pattern(side->buffer.bytes, initiator.largest, 1);
	await_partner();
	assert_ok(dat_ep_post_send(side->ep, 1, &local, cookie_of(0), NO_FLAGS));
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(side, DISCONNECTED);
	expect_success(side->request_evd, 0);
}

TEST(a_large_message_arrives_though_its_sender_disconnects_and_exits_at_once)
{
	run_partners("receive_a_last_message", "send_disconnect_and_exit");
}

CHILD_ROLE(die_while_written_to)
{
	const struct remote_end target = open_target();

	spin_until_changed(target.side->buffer.bytes, 0);
	_exit(EXIT_SUCCESS);
}

CHILD_ROLE(write_and_read_until_the_end)
{
	give_up_on_silence_soon();

	const struct remote_end initiator = open_initiator();
	const struct side *side = initiator.side;
	const DAT_RMR_TRIPLET remote = remote_segment(&initiator.peer_buffer, 0, initiator.largest);
	DAT_LMR_TRIPLET local = local_segment(&side->buffer, 0, initiator.largest);
	const uint64_t start = now();
	bool failed = false;

	fill_pattern(side->buffer.bytes, initiator.largest, 1);
	while (!failed) {
		require(now() - start < TEST_TIMEOUT);
		assert_ok(dat_ep_post_rdma_write(side->ep, 1, &local, cookie_of(0), &remote, NO_FLAGS));
		assert_ok(dat_ep_post_rdma_read(side->ep, 1, &local, cookie_of(1), &remote, NO_FLAGS));
		for (uint64_t n = 0; n < 2; n++) {
			const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(side->request_evd);

			assert_int_equal(data.user_cookie.as_64, n);
			assert_false(failed && data.status == DAT_DTO_SUCCESS);
			failed = data.status != DAT_DTO_SUCCESS;
		}
	}
	expect_connection_end(side);
	expect_silence(side->connect_evd);
}

TEST(a_targets_death_in_the_middle_of_a_transfer_completes_all_and_ends_the_connection)
{
	run_partners("die_while_written_to", "write_and_read_until_the_end");
}
