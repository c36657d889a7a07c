/*
 * A peer uses a folded key whose pages are gone. The access fails, and the owner lives. The cases run in a child, since
 * a fault in the library's thread would end the suite.
 */
#include "test/providers/soft/bad_pages.h"
#include "test/providers/soft/path.h"
#include "test/support/folded_key.h"

enum {
	RUN = 50,
	STRIDE = 2 * RUN,
};

/* The extents of a cell's bytes, a frame's, and several frames'. Each ends with a run. */
static const size_t extents[] = { RUN, 60 * STRIDE + RUN, 30000 * STRIDE + RUN };

static void try_access(DAT_DTOS operation, size_t extent, enum damage damage)
{
	const struct side *client = open_side(), *owner = open_listening_side();
	const struct doomed_range range = register_doomed_range(owner, extent, damage);
	const DATX_RUN run = { remote_range(&range).virtual_address, STRIDE, RUN, range.buffer.rmr_context };
	const struct folded_key key = fold(owner, column_of(run, (uint32_t)(extent / STRIDE + 1)));
	const struct buffer local = create_buffer(client, key.range.segment_length, ALL_RIGHTS);
	const bool succeeds = operation == DAT_DTO_RDMA_READ && damage == READ_ONLY;

	connect_pair(client, owner);
	inflict_damage(&range);
	assert_ok(post_plain(client, operation, &local, key.range));

	const DAT_DTO_COMPLETION_STATUS status = next_completion(client->request_evd).status;

	if (status != (succeeds ? DAT_DTO_SUCCESS : DAT_DTO_ERR_REMOTE_ACCESS))
		fail_at(HERE, "operation %d on %zu bytes with damage %d has status %d", operation, extent, damage,
			status);
	if (!succeeds) {
		expect_connection_event(client, BROKEN);
		expect_connection_event(owner, BROKEN);
	}
	if (damage == READ_ONLY)
		assert_true(has_pattern(range.buffer.bytes + range.offset, extent, 1));
	/* A program that watches the end must not take a write with a hole for whole. */
	if (damage == HOLE_IN_THE_MIDDLE && extent == extents[COUNT_OF(extents) - 1])
		assert_null(memchr(range.buffer.bytes + range.offset + extent - 8, 0, 8));
	assert_ok(datx_key_free(key.handle));
	assert_ok(dat_lmr_free(range.buffer.lmr));
	require(run_deferred());
}

CHILD_ROLE(use_folded_keys_of_lost_pages)
{
	for (enum damage damage = 0; damage < DAMAGES; damage++) {
		for (size_t i = 0; i < COUNT_OF(extents); i++) {
			try_access(DAT_DTO_RDMA_WRITE, extents[i], damage);
			try_access(DAT_DTO_RDMA_READ, extents[i], damage);
		}
	}
}

EACH_PATH_TEST(an_access_through_a_folded_key_to_lost_pages_fails)
{
	expect_clean_exit(spawn_role("use_folded_keys_of_lost_pages"));
}
