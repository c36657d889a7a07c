/* Our additions to DAT against an acceptor on DAPL 2.1.10, which knows none of them. */
#include "test/support/child_peer.h"
#include "test/support/layout.h"
#include "test/support/origin.h"
#include "test/support/stx.h"
#include "test/support/tag.h"

enum {
	QUALIFIER = 4003,
	MOVES = 20,
	MESSAGES = DEFAULT_DEPTH,
	HELLO_SIZE = 32,
};

/* Returns once the connection is established, with receives 0 to MESSAGES - 1 posted on the slots. */
static const struct side *accept_on_old_libraries(struct image *image)
{
	struct side *side = open_side(), introduced;
	const char *our_folder = build_path("lib");

	require(strncmp(provider_library(side), our_folder, strlen(our_folder)) != 0);
	*image = create_image(side, IMAGE_SIZE, 2);
	post_receives(side, 0, MESSAGES);
	assert_ok(try_listen(side, QUALIFIER));
	introduced = *side;
	introduced.buffer = image->buffer;
	introduce(&introduced);
	tell_partner();
	assert_ok(dat_cr_accept(expect_request(side), side->ep, 0, NULL));
	expect_event(side->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	return side;
}

/* The old library does not fill every field that expect_completion checks. */
static size_t take_message(const struct side *side, uint64_t n)
{
	const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(side->recv_evd);

	assert_int_equal(data.status, DAT_DTO_SUCCESS);
	assert_int_equal(data.user_cookie.as_64, n);
	return data.transfered_length;
}

static void see_parent_leave(const struct side *side)
{
	tell_partner();
	expect_event(side->connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
}

/* The peer's buffer is the child's image. */
static const struct child_peer *connect_to_old(const struct side *side, const char *role)
{
	set_environment("LD_LIBRARY_PATH", "");
	if (provider_of(side)->has_address_per_adapter)
		set_environment("LD_PRELOAD", build_path("test/add_grh.so"));
	/* A sanitizer would refuse the preload, and report the old libraries' leaks. */
	set_environment("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0");
	return connect_to_child(side, role);
}

static void leave_old(const struct side *side, const struct child_peer *peer, DAT_CLOSE_FLAGS flags)
{
	await_child(peer->child);
	assert_ok(dat_ep_disconnect(side->ep, flags));
	expect_connection_event(side, DISCONNECTED);
	expect_clean_exit(peer->child);
}

/* It draws the same moves as its parent, and so knows what its memory must hold when the message comes. */
CHILD_ROLE(old_target_of_layouts)
{
	struct image there;
	const struct side *side = accept_on_old_libraries(&there);
	const struct image here = model_image((struct buffer){ 0 }, IMAGE_SIZE, 1);
	uint64_t seed = 1;

	for (int i = 0; i < MOVES; i++) {
		const struct move move = draw_move(&seed, &here, &there);

		model_move(move.operation, move.local, move.remote, move.length);
	}
	take_message(side, 0);
	assert_true(is_as_expected(&there));
	see_parent_leave(side);
}

SIDE_TEST(an_old_target_takes_writes_and_reads_of_layouts)
{
	const struct child_peer *peer = connect_to_old(side, "old_target_of_layouts");
	const struct image here = create_image(side, IMAGE_SIZE, 1),
			   there = model_image(peer->side.buffer, IMAGE_SIZE, 2);
	uint64_t seed = 1;

	for (int i = 0; i < MOVES; i++) {
		const struct move move = draw_move(&seed, &here, &there);

		move_layout(side, move.operation, move.local.layout, move.remote.layout, move.length);
		model_move(move.operation, move.local, move.remote, move.length);
		assert_true(is_as_expected(&here));
	}
	post_sends(side, 0, 1);
	expect_success(side->request_evd, 0);
	leave_old(side, peer, DAT_CLOSE_GRACEFUL_FLAG);
}

CHILD_ROLE(old_peer_of_a_context)
{
	struct image image;
	const struct side *side = accept_on_old_libraries(&image);

	for (uint64_t n = 0; n < MESSAGES; n++)
		assert_int_equal(take_message(side, n), SLOT_SIZE);
	assert_true(slots_arrived(side, 0, MESSAGES) && has_pattern(image.buffer.bytes, SLOT_SIZE, SLOT_COUNT));
	post_sends(side, MESSAGES, MESSAGES + 1);
	assert_int_equal(next_completion(side->request_evd).status, DAT_DTO_SUCCESS);
	see_parent_leave(side);
}

SIDE_TEST(an_old_peer_exchanges_messages_with_an_endpoint_of_a_context)
{
	DATX_STX_HANDLE stx = create_stx(side, 3);
	const struct side *ours = stx_sibling_of(side, stx, 3);
	const struct child_peer *peer = connect_to_old(ours, "old_peer_of_a_context");

	post_receives(ours, MESSAGES, MESSAGES + 1);
	post_writes(ours, &peer->side, SLOT_COUNT, SLOT_COUNT + 1, NO_FLAGS);
	expect_success(ours->request_evd, SLOT_COUNT);
	for (uint64_t n = 0; n < MESSAGES; n++) {
		fill_pattern(slot(ours, n), SLOT_SIZE, n);
		assert_eventually(post_send(ours, n, SUPPRESS) == DAT_SUCCESS);
	}
	expect_success(ours->recv_evd, MESSAGES);
	assert_true(slots_arrived(ours, MESSAGES, MESSAGES + 1));
	assert_eventually(outstanding(stx) == 0);
	leave_old(ours, peer, DAT_CLOSE_GRACEFUL_FLAG);
	assert_empty(ours->request_evd);
}

CHILD_ROLE(old_acceptor_of_a_tagged_endpoint)
{
	struct image image;
	const struct side *side = accept_on_old_libraries(&image);

	assert_int_equal(take_message(side, 0), HELLO_SIZE);
	assert_memory_equal(slot(side, 0), "\0\0\0\0\0\0\0\0DTAG\1\1\0", 16);
	await_partner();
	expect_silence(side->recv_evd);
	see_parent_leave(side);
	assert_true(bytes_are(slot(side, 0) + HELLO_SIZE, (size_t)MESSAGES * SLOT_SIZE - HELLO_SIZE, 0));
}

TEST(an_old_acceptor_of_a_tagged_endpoint_sees_one_hello_and_nothing_more)
{
	const struct side *side = open_tagged_side(NULL);
	const struct child_peer *peer = connect_to_old(side, "old_acceptor_of_a_tagged_endpoint");

	send_tagged(side, 0, 1, 8);
	send_tagged(side, 1, 2, LONG_SIZE);
	expect_silence(side->recv_evd);
	tell_child(peer->child);
	leave_old(side, peer, DAT_CLOSE_ABRUPT_FLAG);
	expect_tag_event(side, true, 0, DAT_DTO_ERR_FLUSHED);
	expect_tag_event(side, true, 1, DAT_DTO_ERR_FLUSHED);
}
