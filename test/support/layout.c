#include "test/support/layout.h"

#include <sys/param.h>

enum {
	MOST_RUNS = 6,
	MOST_REPEATS = 12,
	LONGEST_RUN = 700,
	WIDEST_GAP = 24,
};

/* A linear congruential generator, of which only the high bits are any good. */
uint32_t draw_below(uint64_t *state, uint32_t limit)
{
	*state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (uint32_t)((*state >> 32) * limit >> 32);
}

/* fill_pattern repeats itself, and so could hide bytes that are a whole period out of place. */
struct image model_image(struct buffer buffer, size_t size, uint64_t seed)
{
	const struct image image = { buffer, scratch(size + sizeof(uint32_t)), size };

	for (size_t at = 0; at < size; at += sizeof(uint32_t))
		memcpy(image.expected + at, &(uint32_t){ draw_below(&seed, UINT32_MAX) }, sizeof(uint32_t));
	return image;
}

struct image fill_image(struct buffer buffer, size_t size, uint64_t seed)
{
	const struct image image = model_image(buffer, size, seed);

	memcpy(buffer.bytes, image.expected, size);
	return image;
}

struct image create_image(const struct side *side, size_t size, uint64_t seed)
{
	return fill_image(create_buffer(side, size, ALL_RIGHTS), size, seed);
}

bool is_as_expected(const struct image *image)
{
	return memcmp(image->buffer.bytes, image->expected, image->size) == 0;
}

DATX_LAYOUT column_of(DATX_RUN run, uint32_t repeat)
{
	return (DATX_LAYOUT){ memcpy(scratch(sizeof(run)), &run, sizeof(run)), 1, repeat, 0 };
}

DATX_LAYOUT local_column(const struct buffer *buffer, size_t length, size_t stride, uint32_t repeat)
{
	return column_of((DATX_RUN){ (uintptr_t)buffer->bytes, stride, (DAT_SEG_LENGTH)length, buffer->lmr_context },
			 repeat);
}

DATX_LAYOUT remote_column(const struct buffer *buffer, size_t length, size_t stride, uint32_t repeat)
{
	return column_of((DATX_RUN){ (uintptr_t)buffer->bytes, stride, (DAT_SEG_LENGTH)length, buffer->rmr_context },
			 repeat);
}

static uint32_t draw_gap(uint64_t *state)
{
	return draw_below(state, 3) ? 1 + draw_below(state, WIDEST_GAP) : 0;
}

/* The runs are either the fields of an array of records, or arrays of their own with unequal strides. */
DATX_LAYOUT draw_layout(uint64_t *state, const struct image *image, uint32_t key)
{
	const uint32_t count = 1 + draw_below(state, MOST_RUNS), repeat = 1 + draw_below(state, MOST_REPEATS);
	const bool are_fields = draw_below(state, 2);
	DATX_RUN *runs = scratch(count * sizeof(*runs));
	DATX_LAYOUT layout = { runs, count, repeat, 0 };
	const uint64_t start = (uintptr_t)image->buffer.bytes + draw_gap(state);
	uint64_t end = start;

	for (DATX_RUN *run = runs; run < runs + count; run++) {
		const uint32_t length = 1 + draw_below(state, draw_below(state, 2) ? 12 : LONGEST_RUN);

		*run = (DATX_RUN){ end, length + draw_gap(state), length, key };
		end += are_fields ? run->stride : repeat * run->stride;
	}
	for (uint32_t i = 0; i < count && are_fields; i++)
		runs[i].stride = end - start;
	if (draw_below(state, 2)) {
		const DATX_RUN first = runs[0];

		runs[0] = runs[count - 1];
		runs[count - 1] = first;
	}
	if (draw_below(state, 2))
		layout.skip = draw_below(state, (uint32_t)layout_size(&layout));
	return layout;
}

uint64_t layout_size(const DATX_LAYOUT *layout)
{
	uint64_t period = 0;

	for (uint32_t i = 0; i < layout->run_count; i++)
		period += layout->runs[i].length;
	return period * layout->repeat - layout->skip;
}

/* The definition of a layout, as plainly as it can be written. */
static void copy_packed(struct view view, uint8_t *packed, size_t length, bool unpacks)
{
	uint64_t skip = view.layout.skip;

	for (uint64_t r = 0; r < view.layout.repeat && length; r++) {
		for (const DATX_RUN *run = view.layout.runs; run < view.layout.runs + view.layout.run_count; run++) {
			const size_t skipped = MIN(skip, run->length), size = MIN(run->length - skipped, length);
			const size_t at =
				run->address + r * run->stride + skipped - (uintptr_t)view.image->buffer.bytes;
			uint8_t *bytes = view.image->expected + at;

			require(at + size <= view.image->size);
			memcpy(unpacks ? bytes : packed, unpacks ? packed : bytes, size);
			skip -= skipped;
			packed += size;
			length -= size;
		}
	}
	require(length == 0);
}

void model_move(DAT_DTOS operation, struct view local, struct view remote, size_t length)
{
	uint8_t *packed = scratch(length);

	copy_packed(operation == WRITE_LAYOUT ? local : remote, packed, length, false);
	copy_packed(operation == WRITE_LAYOUT ? remote : local, packed, length, true);
}

DAT_RETURN post_layout(const struct side *side, DAT_DTOS operation, const DATX_LAYOUT *local, const DATX_LAYOUT *remote,
		       DAT_SEG_LENGTH *length, uint64_t cookie, DAT_COMPLETION_FLAGS flags)
{
	if (operation == WRITE_LAYOUT)
		return datx_post_write_layout(side->ep, local, remote, length, cookie_of(cookie), flags);
	return datx_post_read_layout(side->ep, local, remote, length, cookie_of(cookie), flags);
}

size_t start_layout(const struct side *side, DAT_DTOS operation, DATX_LAYOUT local, DATX_LAYOUT remote, uint64_t cookie,
		    DAT_COMPLETION_FLAGS flags)
{
	DAT_SEG_LENGTH length = (DAT_SEG_LENGTH)layout_size(&local);

	assert_ok(post_layout(side, operation, &local, &remote, &length, cookie, flags));
	return length;
}

void expect_moved_at(struct place place, const struct side *side, DAT_DTOS operation, uint64_t cookie, size_t length)
{
	const DAT_DTO_COMPLETION_EVENT_DATA data =
		expect_completion_at(place, side->request_evd, cookie, DAT_DTO_SUCCESS);

	if (data.ep_handle != side->ep || data.operation != operation || data.transfered_length != length)
		fail_at(place, "operation %d has moved %u bytes, expected %d and %zu on this endpoint", data.operation,
			data.transfered_length, operation, length);
}

unsigned int move_layout(const struct side *side, DAT_DTOS operation, DATX_LAYOUT local, DATX_LAYOUT remote,
			 size_t length)
{
	unsigned int calls = 0;

	for (; length; calls++) {
		DAT_SEG_LENGTH taken = (DAT_SEG_LENGTH)length;

		assert_ok(post_layout(side, operation, &local, &remote, &taken, calls, NO_FLAGS));
		assert_in_range(taken, 1, length);
		expect_moved(side, operation, calls, taken);
		local.skip += taken;
		remote.skip += taken;
		length -= taken;
	}
	assert_empty(side->request_evd);
	return calls;
}

unsigned int move_and_check(const struct side *side, DAT_DTOS operation, struct view local, struct view remote,
			    size_t length)
{
	const unsigned int calls = move_layout(side, operation, local.layout, remote.layout, length);

	model_move(operation, local, remote, length);
	require(is_as_expected(local.image));
	assert_delivered(side, is_as_expected(remote.image));
	return calls;
}

struct move draw_move(uint64_t *state, const struct image *local, const struct image *remote)
{
	struct move move = { .operation = draw_below(state, 2) ? WRITE_LAYOUT : READ_LAYOUT };

	move.local = (struct view){ local, draw_layout(state, local, local->buffer.lmr_context) };
	move.remote = (struct view){ remote, draw_layout(state, remote, remote->buffer.rmr_context) };
	move.length = MIN(layout_size(&move.local.layout), layout_size(&move.remote.layout));
	if (draw_below(state, 2))
		move.length -= draw_below(state, (uint32_t)move.length);
	return move;
}

void connect_with_depth(struct side *client, const struct side *server, DAT_COUNT depth)
{
	const DAT_EP_ATTR attributes = attributes_for(client, depth);

	renew_ep(client, &attributes);
	connect_pair(client, server);
}
