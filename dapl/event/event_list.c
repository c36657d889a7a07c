#include "dapl/event/event_list.h"

#include <stdlib.h>

#include "dapl/util/bits.h"

bool event_list_reserve(struct event_list *list, uint32_t count)
{
	if (count <= list->capacity)
		return true;
	if (count > LARGEST_POWER_OF_TWO)
		return false;

	const uint32_t capacity = round_up_to_power_of_two(count);
	struct listed_event *ring = reallocarray(NULL, capacity, sizeof(*ring));

	if (!ring)
		return false;
	for (uint32_t position = 0; position < list->count; position++)
		ring[position] = *event_list_at(list, position);
	free(list->ring);
	list->ring = ring;
	list->capacity = capacity;
	list->first = 0;
	return true;
}

void event_list_destroy(struct event_list *list)
{
	free(list->ring);
}

struct listed_event *event_list_append(struct event_list *list)
{
	return event_list_reserve(list, list->count + 1) ? event_list_at(list, list->count++) : NULL;
}

void event_list_drop_first(struct event_list *list)
{
	/* Starting at 0 whenever the list is empty keeps a long ring's other pages untouched. */
	list->first = --list->count ? list->first + 1 : 0;
}
