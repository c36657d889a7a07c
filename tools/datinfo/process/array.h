/* Arrays that grow by one item at a time. */
#pragma once

#include <err.h>
#include <stdlib.h>

static inline void *allocated(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

/* The room doubles whenever the count reaches a power of two. */
static inline void *with_room_for_another(void *items, size_t count, size_t size)
{
	return count & (count - 1) ? items : allocated(reallocarray(items, count ? 2 * count : 1, size));
}

/* Gives the place of a new last item. */
#define append(items, count) ((items) = with_room_for_another(items, count, sizeof(*(items))), &(items)[(count)++])

/* For qsort. */
#define ascending(left, right) (((left) > (right)) - ((left) < (right)))
