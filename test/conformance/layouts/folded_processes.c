/* Folded keys of another process, which takes no part in the transfers. */
#include "test/support/folded_key.h"
#include "test/support/remote.h"

#include <stdlib.h>

#define MAPPED_VARIABLE "TEST_MAPPED"
#define POLLS_VARIABLE "TEST_TARGET_POLLS"

enum {
	LARGE = 5 << 20,
	/* Every layout below fits. */
	EXTENT = 2 * LARGE,
	TAIL = 8,
};

/* From runs much shorter than a frame to runs much longer, and one that a neighbour could copy as it lies. */
static const size_t run_lengths[] = { 61, 4099, LARGE / 4, LARGE };

static struct image create_target(const struct side *side)
{
	void *memory = getenv(MAPPED_VARIABLE) ? allocate_memory(side, EXTENT) : scratch_pages(EXTENT);

	return fill_image(register_memory(side, memory, EXTENT, ALL_RIGHTS), EXTENT, 2);
}

/* The runs go downwards in memory, two by two. */
static struct view exposed_view(const struct image *image, size_t run_length)
{
	const size_t pitch = run_length + 7;
	DATX_RUN *runs = scratch(2 * sizeof(*runs));

	if (run_length == LARGE)
		return (struct view){ image, remote_column(&image->buffer, LARGE, 0, 1) };
	runs[0] = runs[1] = remote_column(&image->buffer, run_length, 2 * pitch, 1).runs[0];
	runs[0].address += pitch;
	return (struct view){ image, { runs, 2, (uint32_t)(LARGE / (2 * run_length)), 3 } };
}

/* All but the ends, so that what is read lands elsewhere than it came from. */
static DAT_RMR_TRIPLET part_to_read(DAT_RMR_TRIPLET range)
{
	return part_of(range, 5, range.segment_length - 11);
}

/* Both processes keep a model of both images. */
CHILD_ROLE(expose_large_folded_keys)
{
	const struct remote_end target = open_target();
	const struct image there = create_target(target.side), here = model_image((struct buffer){ 0 }, LARGE, 1);

	for (size_t i = 0; i < COUNT_OF(run_lengths); i++) {
		const struct view exposed = exposed_view(&there, run_lengths[i]);
		const struct folded_key key = fold(target.side, exposed.layout);

		post_receives(target.side, i, i + 1);
		channel_send(PARENT_CHANNEL, &key.range, sizeof(key.range));
		if (getenv(POLLS_VARIABLE))
			poll_event(target.side->recv_evd);
		await_partner();
		model_plain(DAT_DTO_RDMA_WRITE, &here, exposed, key.range);
		model_plain(DAT_DTO_RDMA_READ, &here, exposed, part_to_read(key.range));
		assert_true(is_as_expected(&there));
		assert_ok(datx_key_free(key.handle));
	}
	see_initiator_leave(&target);
}

CHILD_ROLE(use_large_folded_keys)
{
	const struct remote_end initiator = open_initiator();
	const struct side *side = initiator.side;
	const struct image here = create_image(side, LARGE, 1), there = model_image((struct buffer){ 0 }, EXTENT, 2);

	for (size_t i = 0; i < COUNT_OF(run_lengths); i++) {
		const struct view exposed = exposed_view(&there, run_lengths[i]);
		DAT_RMR_TRIPLET range;

		channel_receive(PARENT_CHANNEL, &range, sizeof(range));
		assert_ok(post_plain(side, DAT_DTO_RDMA_WRITE, &here.buffer, range));
		expect_moved(side, DAT_DTO_RDMA_WRITE, 0, range.segment_length);
		model_plain(DAT_DTO_RDMA_WRITE, &here, exposed, range);

		range = part_to_read(range);
		assert_ok(post_plain(side, DAT_DTO_RDMA_READ, &here.buffer, range));
		expect_moved(side, DAT_DTO_RDMA_READ, 0, range.segment_length);
		model_plain(DAT_DTO_RDMA_READ, &here, exposed, range);
		assert_true(is_as_expected(&here));

		post_sends(side, i, i + 1);
		expect_success(side->request_evd, i);
		tell_partner();
	}
	leave_target(&initiator);
}

/* The variable, if any, is set for both. */
static void run_folding_partners(const char *target, const char *initiator, const char *variable)
{
	const struct side *side = open_side();

	need_folded_keys(side);
	if (variable)
		set_environment(variable, "1");
	run_partners(target, initiator);
}

TEST(megabytes_pass_the_folded_keys_of_a_target_that_sleeps)
{
	run_folding_partners("expose_large_folded_keys", "use_large_folded_keys", NULL);
}

TEST(megabytes_pass_the_folded_keys_of_a_target_that_polls)
{
	run_folding_partners("expose_large_folded_keys", "use_large_folded_keys", POLLS_VARIABLE);
}

TEST(megabytes_pass_keys_that_are_folded_from_memory_that_peers_may_map)
{
	run_folding_partners("expose_large_folded_keys", "use_large_folded_keys", MAPPED_VARIABLE);
}

/* The last 8 bytes lie in one run, in two, or in several. */
static const struct {
	uint32_t length, repeat;
} watched_columns[] = { { 3, 11 }, { 5, 500 }, { 1000, 9 }, { 7, 9000 }, { 64, 5000 }, { 300007, 4 } };

enum {
	WATCHED_ROUNDS = 6 * COUNT_OF(watched_columns)
};

static uint8_t *byte_of(const struct buffer *buffer, size_t run_length, size_t position)
{
	return buffer->bytes + position / run_length * (run_length + 1) + position % run_length;
}

/* The rounds watch either the very last byte or the first of the last 8. */
CHILD_ROLE(watch_the_end_of_folded_keys)
{
	const struct remote_end target = open_target();
	const struct buffer *buffer = &target.side->buffer;

	for (size_t round = 0; round < WATCHED_ROUNDS; round++) {
		const size_t length = watched_columns[round / 2 % COUNT_OF(watched_columns)].length,
			     repeat = watched_columns[round / 2 % COUNT_OF(watched_columns)].repeat;
		const struct folded_key key =
			fold(target.side, remote_column(buffer, length, length + 1, (uint32_t)repeat));
		const size_t size = length * repeat, watched = size - (round % 2 ? TAIL : 1);

		memset(buffer->bytes, 0, size + repeat);
		channel_send(PARENT_CHANNEL, &key.range, sizeof(key.range));
		spin_until_changed(byte_of(buffer, length, watched), 0);
		/* Backwards, since the latest bytes are the likeliest to be missing. */
		for (size_t position = round % 2 ? watched : size; position > 0; position--)
			require(*byte_of(buffer, length, position - 1) == round + 1);
		await_partner();
		assert_ok(datx_key_free(key.handle));
	}
	see_initiator_leave(&target);
}

CHILD_ROLE(write_to_watched_keys)
{
	const struct remote_end initiator = open_initiator();
	const struct side *side = initiator.side;

	for (int round = 0; round < WATCHED_ROUNDS; round++) {
		DAT_RMR_TRIPLET range;

		channel_receive(PARENT_CHANNEL, &range, sizeof(range));
		memset(side->buffer.bytes, round + 1, range.segment_length);
		assert_ok(post_plain(side, DAT_DTO_RDMA_WRITE, &side->buffer, range));
		expect_success(side->request_evd, 0);
		tell_partner();
	}
	leave_target(&initiator);
}

TEST(the_last_8_bytes_of_a_write_through_a_folded_key_land_last)
{
	run_folding_partners("watch_the_end_of_folded_keys", "write_to_watched_keys", NULL);
}
