/* Shared memory that a peer has overwritten, as a stray pointer would. */
#include "test/providers/soft/bare_peer.h"
#include "test/providers/soft/bystanders.h"
#include "test/providers/soft/ring_layout.h"
#include "test/support/process.h"
#include "test/support/suite.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
	MOST_MAPPINGS = 64
};

struct rings {
	struct ring_memory *mapped[MOST_MAPPINGS];
	size_t count;
};

static struct rings find_rings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	struct rings rings = { .count = 0 };
	char line[512], *rest;

	require(maps != NULL);
	while (fgets(line, sizeof(line), maps) && rings.count < MOST_MAPPINGS) {
		const uintptr_t start = strtoumax(line, &rest, 16), end = strtoumax(rest + 1, NULL, 16);

		if (strstr(line, "memfd:dapl-soft") && end - start >= ring_size &&
		    end - start - ring_size < (size_t)getpagesize())
			rings.mapped[rings.count++] = (struct ring_memory *)start;
	}
	fclose(maps);
	return rings;
}

static bool has_ring(const struct rings *rings, const struct ring_memory *ring)
{
	for (size_t i = 0; i < rings->count; i++)
		if (rings->mapped[i] == ring)
			return true;
	return false;
}

/* The client is end 0. */
static struct ring_memory *connect_and_find_ring(const struct side *client, const struct side *server)
{
	const struct rings before = find_rings();

	connect_pair(client, server);

	const struct rings after = find_rings();

	for (size_t i = 0; i < after.count; i++)
		if (!has_ring(&before, after.mapped[i]))
			return after.mapped[i];
	fail_at(HERE, "the connection has mapped no ring");
}

TEST(a_ring_full_of_rubbish_ends_its_connection_at_both_ends)
{
	for (unsigned int seed = 0; seed < 6; seed++) {
		set_environment("DAPL_SOFT_CROSS_MEMORY", "0"); /* or the read would pass the ring by */

		const struct bystanders bystanders = gather_bystanders();
		const struct side *client = open_side(), *server = bystanders.server;
		struct ring_memory *ring = connect_and_find_ring(client, server);

		post_receives(server, 0, 1);
		scribble_on_ring(ring, seed, seed % 2);
		assert_ok(post_read(client, server, 0, NO_FLAGS));
		expect_connection_end(client);
		expect_connection_end(server);
		assert_int_equal(next_completion(client->request_evd).user_cookie.as_64, 0);
		assert_flushed(server->recv_evd, 0, 1);
		assert_bystanders_are_well(&bystanders);
		require(run_deferred());
	}
}

/* The forged cell is the second. A true send in the first makes the server look. */
TEST(a_cell_that_is_stamped_but_unsound_breaks_its_connection_and_touches_nothing)
{
	for (size_t i = 0, count = 1; i < count; i++) {
		const struct bystanders bystanders = gather_bystanders();
		const struct side *client = open_side(), *server = bystanders.server;
		const uint32_t key = server->buffer.rmr_context;
		const uint64_t start = (uintptr_t)server->buffer.bytes;
		const struct {
			uint32_t short_size;
			struct bare_frame frame;
		} cells[] = {
			{ framed_cell + 1, { .type = SEND } },
			{ UINT32_MAX, { .type = SEND } },
			{ framed_cell, { .type = CLOSE } },
			{ framed_cell,
			  { .type = SEND, .size = largest_ring_fragment + 1, .total = largest_ring_fragment + 1 } },
			{ framed_cell, { .type = WRITE, .size = 8, .total = 8, .key = key, .address = start - 8 } },
			{ framed_cell,
			  { .type = WRITE,
			    .flags = PULLED,
			    .size = SLOT_SIZE + 1,
			    .total = 2 * SLOT_SIZE,
			    .key = key,
			    .address = start } },
			{ framed_cell, { .type = DATA, .size = 8, .total = 8 } },
			{ framed_cell, { .type = CLOSE + 1 } },
		};

		count = COUNT_OF(cells);
		forge_second_cell(connect_and_find_ring(client, server), cells[i].short_size, &cells[i].frame);
		post_receives(server, 0, 1);
		post_sends(client, 0, 1);
		expect_connection_event(server, BROKEN);
		expect_connection_end(client);
		expect_success(server->recv_evd, 0);
		assert_bystanders_are_well(&bystanders);
		require(run_deferred());
	}
}
