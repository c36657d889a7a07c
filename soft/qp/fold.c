#include "soft/qp/fold.h"

enum direction {
	TO_LAYOUT,
	FROM_LAYOUT,
};

static void copy_stretch(enum direction direction, uint64_t address, uint8_t *packed, size_t size)
{
	void *place = (void *)(uintptr_t)address;

	memcpy(direction == TO_LAYOUT ? place : packed, direction == TO_LAYOUT ? packed : place, size);
}

static void copy_column_as(enum direction direction, struct column column, uint8_t *packed, size_t length)
{
	for (; column.count; column.count--, column.address += column.stride, packed += length)
		copy_stretch(direction, column.address, packed, length);
}

/* For the usual lengths the compiler puts a few moves in the place of a call. */
static void copy_column(enum direction direction, struct column column, uint8_t *packed)
{
	switch (column.length) {
	case 4:
		copy_column_as(direction, column, packed, 4);
		break;
	case 8:
		copy_column_as(direction, column, packed, 8);
		break;
	case 16:
		copy_column_as(direction, column, packed, 16);
		break;
	case 32:
		copy_column_as(direction, column, packed, 32);
		break;
	case 64:
		copy_column_as(direction, column, packed, 64);
		break;
	default:
		copy_column_as(direction, column, packed, column.length);
		break;
	}
}

static void copy(enum direction direction, struct layout_cursor *cursor, uint8_t *packed, uint32_t size)
{
	for (const uint8_t *end = packed + size; packed < end;) {
		const struct column column = layout_take_column(cursor, (uint32_t)(end - packed), UINT32_MAX);

		if (column.count) {
			copy_column(direction, column, packed);
			packed += (size_t)column.count * column.length;
		} else {
			const struct iovec stretch = layout_take(cursor, (size_t)(end - packed));

			copy_stretch(direction, (uintptr_t)stretch.iov_base, packed, stretch.iov_len);
			packed += stretch.iov_len;
		}
	}
}

HOT_PATH OUT_OF_LINE bool fold_store(struct channel *channel, const struct layout *layout, const struct frame *fragment,
				     const uint8_t *from)
{
	if (!fragment->size)
		return true;

	struct layout_cursor cursor = layout_seek(layout, fragment->address + fragment->offset);
	const uint32_t body = frame_body_size(fragment);
	struct iov_list tail;

	if (channel_may_touch_for_peer(channel))
		copy(TO_LAYOUT, &cursor, (uint8_t *)from, body);
	else if (!checked_copy_to_layout(channel->bounce_file, &cursor, from, body))
		return false;
	tail.count = 0;
	for (size_t left = fragment->size - body; left; left -= tail.entry[tail.count++].iov_len)
		tail.entry[tail.count] = layout_take(&cursor, left);
	return channel_copy_in(channel, &tail, from + body, 0);
}

HOT_PATH OUT_OF_LINE bool fold_load(struct channel *channel, const struct layout *layout, const struct frame *fragment,
				    uint8_t *to)
{
	struct layout_cursor cursor = layout_seek(layout, fragment->address + fragment->offset);

	if (!channel_may_touch_for_peer(channel))
		return checked_copy_from_layout(channel->bounce_file, to, &cursor, fragment->size);
	copy(FROM_LAYOUT, &cursor, to, fragment->size);
	return true;
}
