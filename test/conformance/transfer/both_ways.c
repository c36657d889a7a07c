/* Both ends of a connection work on each other's memory at the same time. */
#include "test/support/suite.h"

enum {
	ROUNDS = 50,
	/* More than an endpoint's usual depth of reads. */
	READS = 2 * DEFAULT_READS,
	/* Each end has slots of its own for its transfers. */
	SECOND_END = SLOT_COUNT / 2,
};

static void post_reads_and_a_write(const struct side *side, const struct side *peer, uint64_t first)
{
	for (uint64_t n = first; n < first + READS; n++) {
		memset(slot(side, n), 0, SLOT_SIZE);
		fill_pattern(slot(peer, n), SLOT_SIZE, n);
		assert_ok(post_read(side, peer, n, n % 2 ? SUPPRESS : NO_FLAGS));
	}
	assert_ok(post_write(side, peer, first + READS, NO_FLAGS));
}

static void expect_reads_and_the_write(const struct side *side, uint64_t first)
{
	for (uint64_t n = first; n <= first + READS; n += 2)
		expect_success(side->request_evd, n);
	assert_true(slots_arrived(side, first, first + READS));
}

CONNECTED_TEST(two_ends_that_read_and_then_write_at_once_both_finish_in_order)
{
	assert_connection_works(client, server);
	for (int round = 0; round < ROUNDS; round++) {
		post_reads_and_a_write(client, server, 0);
		post_reads_and_a_write(server, client, SECOND_END);
		expect_reads_and_the_write(client, 0);
		expect_reads_and_the_write(server, SECOND_END);
	}
}
