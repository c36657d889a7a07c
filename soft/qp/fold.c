#include "soft/qp/fold.h"

static void scatter(struct layout_cursor *to, const uint8_t *from, size_t size)
{
	struct layout_cursor cursor = *to;

	for (const uint8_t *end = from + size; from < end;) {
		const struct iovec stretch = layout_take(&cursor, (size_t)(end - from));

		copy_small(stretch.iov_base, from, stretch.iov_len);
		from += stretch.iov_len;
	}
	*to = cursor;
}

static void gather(uint8_t *to, struct layout_cursor cursor, size_t size)
{
	for (const uint8_t *end = to + size; to < end;) {
		const struct iovec stretch = layout_take(&cursor, (size_t)(end - to));

		copy_small(to, stretch.iov_base, stretch.iov_len);
		to += stretch.iov_len;
	}
}

OUT_OF_LINE bool fold_store(struct channel *channel, const struct layout *layout, const struct frame *fragment,
			    const uint8_t *from)
{
	if (!fragment->size)
		return true;

	struct layout_cursor cursor = layout_seek(layout, fragment->address + fragment->offset);
	const uint32_t body = frame_body_size(fragment);
	struct iov_list tail;

	if (channel_may_touch_for_peer(channel))
		scatter(&cursor, from, body);
	else if (!checked_copy_to_layout(channel->bounce_file, &cursor, from, body))
		return false;
	tail.count = 0;
	for (size_t left = fragment->size - body; left; left -= tail.entry[tail.count++].iov_len)
		tail.entry[tail.count] = layout_take(&cursor, left);
	return channel_copy_in(channel, &tail, from + body, 0);
}

OUT_OF_LINE bool fold_load(struct channel *channel, const struct layout *layout, const struct frame *fragment,
			   uint8_t *to)
{
	struct layout_cursor cursor = layout_seek(layout, fragment->address + fragment->offset);

	if (!channel_may_touch_for_peer(channel))
		return checked_copy_from_layout(channel->bounce_file, to, &cursor, fragment->size);
	gather(to, cursor, fragment->size);
	return true;
}
