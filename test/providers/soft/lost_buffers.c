/* The library's thread finds that the buffer of a program's own request is gone. That request fails, and no more. */
#include "test/providers/soft/bad_pages.h"
#include "test/providers/soft/path.h"
#include "test/support/child.h"

enum use {
	SOURCE_OF_WRITE,
	SOURCE_OF_SEND,
	SINK_OF_READ,
};

enum {
	DOOMED = 2
};

static const size_t sizes[] = { 3000, 8, 40000, (1 << 20) + 300000 };

static DAT_RETURN post_fenced(const struct side *client, const struct buffer *target, enum use use,
			      const struct doomed_range *range)
{
	const DAT_COMPLETION_FLAGS fence = DAT_COMPLETION_BARRIER_FENCE_FLAG;
	const DAT_RMR_TRIPLET remote = remote_segment(target, 0, range->size);
	DAT_LMR_TRIPLET local = local_range(range);

	if (use == SOURCE_OF_SEND)
		return dat_ep_post_send(client->ep, 1, &local, cookie_of(DOOMED), fence);
	return (use == SINK_OF_READ ? dat_ep_post_rdma_read
				    : dat_ep_post_rdma_write)(client->ep, 1, &local, cookie_of(DOOMED), &remote, fence);
}

/* The fence, behind a read that is held up, keeps the post from touching the buffer. Nobody polls until the end. */
static void try_request(enum use use, size_t size, enum damage damage)
{
	const struct side *client = open_side(), *server = open_listening_side();
	const struct doomed_range range = register_doomed_range(client, size, damage);
	const struct buffer target = create_buffer(server, size, ALL_RIGHTS);
	DAT_LMR_TRIPLET room = local_segment(&target, 0, size);

	connect_pair(client, server);
	stall_requests(client);
	assert_ok(post_read(client, server, 1, NO_FLAGS));
	assert_ok(post_fenced(client, &target, use, &range));
	inflict_damage(&range);
	post_receives(server, 0, 1);
	assert_ok(dat_ep_post_recv(server->ep, 1, &room, cookie_of(DOOMED), NO_FLAGS));
	expect_connection_event(client, BROKEN);
	expect_connection_end(server);
	expect_completions(client->request_evd, 0, DOOMED, DAT_DTO_SUCCESS);

	const DAT_DTO_COMPLETION_STATUS status = next_completion(client->request_evd).status;

	if (status != DAT_DTO_ERR_LOCAL_PROTECTION)
		fail_at(HERE, "use %d of %zu bytes with damage %d has status %d", use, size, damage, status);
	expect_success(server->recv_evd, 0);
	expect_completion(server->recv_evd, DOOMED, DAT_DTO_ERR_FLUSHED);
	require(run_deferred());
}

static void try_each_damage(enum use use)
{
	for (enum damage damage = 0; damage < DAMAGES; damage++)
		for (size_t i = 0; i < COUNT_OF(sizes) && (damage != READ_ONLY || use == SINK_OF_READ); i++)
			try_request(use, sizes[i], damage);
}

CHILD_ROLE(write_and_send_from_lost_pages)
{
	try_each_damage(SOURCE_OF_WRITE);
	try_each_damage(SOURCE_OF_SEND);
}

CHILD_ROLE(read_into_lost_pages)
{
	try_each_damage(SINK_OF_READ);
}

EACH_PATH_TEST(a_write_or_a_send_whose_source_is_gone_fails_and_completes_no_receive)
{
	expect_clean_exit(spawn_role("write_and_send_from_lost_pages"));
}

EACH_PATH_TEST(a_read_whose_buffer_is_gone_fails)
{
	expect_clean_exit(spawn_role("read_into_lost_pages"));
}
