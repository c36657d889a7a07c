/*
 * A peer uses a key whose pages are gone. The access fails, and the owner lives. The cases run in a child, since a
 * fault in the library's thread would end the suite.
 */
#include "test/providers/soft/bad_pages.h"
#include "test/providers/soft/path.h"
#include "test/support/child.h"
#include "test/support/datagram.h"

#include <stdlib.h>

#define OWNER_POLLS_VARIABLE "TEST_OWNER_POLLS"

enum access {
	READ,
	WRITE,
	SEND,
	FETCH_AND_ADD,
	COMPARE_AND_SWAP,
};

/* A cell, a frame, a frame that lands straight from the socket, and several frames or pulls. */
static const size_t sizes[] = { 8, 200, 3000, 40000, (1 << 20) + 300000 };

/* Long enough for the owner's polls to take the work over from its thread. */
static void poll_if_asked(const struct side *owner, int times)
{
	for (int i = getenv(OWNER_POLLS_VARIABLE) ? times : 0; i > 0; i--)
		assert_empty(owner->request_evd);
}

static DAT_DTO_COMPLETION_STATUS await_status(const struct side *side, DAT_EVD_HANDLE evd, const struct side *owner)
{
	const uint64_t start = now();
	DAT_EVENT event;

	while (dat_evd_dequeue(evd, &event) != DAT_SUCCESS) {
		require(now() - start < TEST_TIMEOUT);
		if (getenv(OWNER_POLLS_VARIABLE))
			poll_if_asked(owner, 100);
		else
			pause_for(100);
	}
	assert_ptr_equal(event.event_data.dto_completion_event_data.ep_handle, side->ep);
	return event.event_data.dto_completion_event_data.status;
}

static DAT_RETURN post_access(const struct side *client, enum access access, const struct doomed_range *range)
{
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, 0, range->size);
	const DAT_RMR_TRIPLET remote = remote_range(range);
	const DAT_DTO_COOKIE cookie = cookie_of(0);

	switch (access) {
	case READ:
		return dat_ep_post_rdma_read(client->ep, 1, &local, cookie, &remote, NO_FLAGS);
	case WRITE:
		return dat_ep_post_rdma_write(client->ep, 1, &local, cookie, &remote, NO_FLAGS);
	case SEND:
		return dat_ep_post_send(client->ep, 1, &local, cookie, NO_FLAGS);
	case FETCH_AND_ADD:
		return dat_ib_post_fetch_and_add(client->ep, 1, &local, cookie, &remote, NO_FLAGS);
	default:
		return dat_ib_post_cmp_and_swap(client->ep, 0, 1, &local, cookie, &remote, NO_FLAGS);
	}
}

static void try_access(enum access access, size_t size, enum damage damage)
{
	struct side *client = open_side(), *owner = open_listening_side();
	const struct doomed_range range = register_doomed_range(owner, size, damage);
	DAT_LMR_TRIPLET room = local_range(&range);

	client->buffer = create_buffer(client, size, ALL_RIGHTS);
	connect_pair(client, owner);
	assert_ok(dat_ep_post_recv(owner->ep, 1, &room, cookie_of(0), NO_FLAGS));
	inflict_damage(&range);
	poll_if_asked(owner, 500);
	assert_ok(post_access(client, access, &range));

	const DAT_DTO_COMPLETION_STATUS status = await_status(client, client->request_evd, owner);
	const DAT_DTO_COMPLETION_STATUS expected = access == READ && damage == READ_ONLY ? DAT_DTO_SUCCESS
						   : access == SEND			 ? DAT_DTO_ERR_REMOTE_RESPONDER
											 : DAT_DTO_ERR_REMOTE_ACCESS;

	if (status != expected)
		fail_at(HERE, "access %d to %zu bytes with damage %d has status %d", access, size, damage, status);
	if (damage == READ_ONLY)
		assert_true(has_pattern(range.buffer.bytes + range.offset, size, 1));
	if (expected == DAT_DTO_SUCCESS) {
		assert_true(has_pattern(client->buffer.bytes, size, 1));
	} else {
		expect_connection_event(client, BROKEN);
		expect_connection_event(owner, BROKEN);
		expect_completion(owner->recv_evd, 0,
				  access == SEND ? DAT_DTO_ERR_LOCAL_PROTECTION : DAT_DTO_ERR_FLUSHED);
	}
	require(run_deferred());
}

static void try_each_damage(enum access access, size_t size_count)
{
	for (enum damage damage = 0; damage < DAMAGES; damage++)
		for (size_t i = 0; i < size_count; i++)
			try_access(access, sizes[i], damage);
}

CHILD_ROLE(read_lost_pages)
{
	try_each_damage(READ, COUNT_OF(sizes));
}

CHILD_ROLE(write_lost_pages)
{
	try_each_damage(WRITE, COUNT_OF(sizes));
}

CHILD_ROLE(send_to_lost_pages)
{
	try_each_damage(SEND, COUNT_OF(sizes));
}

CHILD_ROLE(change_a_lost_word)
{
	try_each_damage(FETCH_AND_ADD, 1);
	try_each_damage(COMPARE_AND_SWAP, 1);
}

CHILD_ROLE(send_a_datagram_to_lost_pages)
{
	for (enum damage damage = 0; damage < DAMAGES; damage++) {
		const struct side *client = open_ud_side(), *owner = open_ud_side();
		const struct exchange_ends ends = exchange_handles(client, owner);
		const struct doomed_range range = register_doomed_range(owner, SLOT_SIZE, damage);
		DAT_LMR_TRIPLET room = local_range(&range);

		assert_ok(dat_ep_post_recv(owner->ep, 1, &room, cookie_of(0), NO_FLAGS));
		inflict_damage(&range);
		poll_if_asked(owner, 500);
		assert_ok(post_datagram(client, &ends.requester.address, 0, NO_FLAGS));
		if (!getenv(OWNER_POLLS_VARIABLE))
			pause_for(QUIET_TIME / 5);
		assert_int_equal(await_status(owner, owner->recv_evd, owner), DAT_DTO_ERR_LOCAL_PROTECTION);
		require(run_deferred());
	}
}

/* An owner that polls in shared memory is the documented exception. */
#define EACH_OWNER_TEST(name, role)                                                                                    \
	EACH_PATH_TEST(name##_while_the_owner_sleeps)                                                                  \
	{                                                                                                              \
		expect_clean_exit(spawn_role(role));                                                                   \
	}                                                                                                              \
	TEST(name##_while_the_owner_polls_on_tcp)                                                                      \
	{                                                                                                              \
		force_path("tcp");                                                                                     \
		set_environment(OWNER_POLLS_VARIABLE, "1");                                                            \
		expect_clean_exit(spawn_role(role));                                                                   \
	}

EACH_OWNER_TEST(a_read_fails_exactly_where_the_pages_forbid_it, "read_lost_pages")
EACH_OWNER_TEST(a_write_to_pages_that_forbid_it_fails, "write_lost_pages")
EACH_OWNER_TEST(a_send_fails_with_its_receive_whose_pages_forbid_it, "send_to_lost_pages")
EACH_OWNER_TEST(an_atomic_on_a_page_that_forbids_it_fails, "change_a_lost_word")
EACH_OWNER_TEST(a_datagram_fails_a_receive_whose_pages_forbid_it, "send_a_datagram_to_lost_pages")

TEST(accesses_to_lost_pages_fail_alike_in_shared_memory_without_cross_memory_calls)
{
	force_path("shm");
	set_environment("DAPL_SOFT_CROSS_MEMORY", "0");
	expect_clean_exit(spawn_role("read_lost_pages"));
	expect_clean_exit(spawn_role("write_lost_pages"));
	expect_clean_exit(spawn_role("send_to_lost_pages"));
}

EACH_PATH_CONNECTED_TEST(the_pages_beside_a_hole_still_serve)
{
	const struct doomed_range range = register_doomed_range(server, 1 << 20, HOLE_AT_THE_END);
	struct side view = *server;

	view.buffer = range.buffer;
	inflict_damage(&range);
	post_writes(client, &view, 0, 1, NO_FLAGS);
	expect_success(client->request_evd, 0);
	assert_true(slots_arrived(&view, 0, 1));
}
