#include "dapl/layout/layout.h"

#include "dapl/util/status.h"

static bool is_sound(const DATX_RUN *run, uint32_t repeat)
{
	uint64_t end;

	return run->length && !__builtin_mul_overflow(run->stride, repeat - 1, &end) &&
	       !__builtin_add_overflow(end, run->length, &end) && !__builtin_add_overflow(end, run->address, &end);
}

DAT_RETURN layout_check(const DATX_LAYOUT *given, unsigned int position, struct layout *layout)
{
	uint64_t period = 0, size;

	if (!given || !given->runs || !given->run_count || given->run_count > DATX_MAX_RUNS || !given->repeat)
		return bad_argument(position);
	for (const DATX_RUN *run = given->runs; run < given->runs + given->run_count; run++) {
		if (!is_sound(run, given->repeat))
			return bad_argument(position);
		period += run->length;
	}
	if (__builtin_mul_overflow(period, given->repeat, &size))
		return bad_argument(position);
	*layout = (struct layout){ *given, period, size - MIN(size, given->skip) };
	return DAT_SUCCESS;
}

struct layout_cursor layout_seek(const struct layout *layout, uint64_t offset)
{
	const DATX_LAYOUT *shape = &layout->shape;
	const uint64_t position = shape->skip + offset;
	struct layout_cursor cursor = { .run = shape->runs,
					.first = shape->runs,
					.end = shape->runs + shape->run_count };

	/* A column with no gaps is one stretch, however often it repeats. */
	if (shape->run_count == 1 && (shape->repeat == 1 || cursor.run->stride == cursor.run->length)) {
		cursor.address = cursor.run->address + position;
		cursor.left = layout->size - offset;
		return cursor;
	}

	uint64_t within = position % layout->period;

	cursor.repeat = position / layout->period;
	for (; within >= cursor.run->length; cursor.run++)
		within -= cursor.run->length;
	cursor.address = cursor.run->address + cursor.repeat * cursor.run->stride + within;
	cursor.left = cursor.run->length - within;
	return cursor;
}
