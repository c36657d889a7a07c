/* An EVD's finished events, oldest first: a ring that grows, so that no event has to be dropped. */
#pragma once

#include <dat2/dat_ib_extensions.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct listed_event {
	DAT_EVENT event;
	/* Dequeuing a completion frees this queue's slots up to `sequence`. Null for other events. */
	struct work_queue *queue;
	uint32_t sequence;
	/* Dequeuing a shared receive frees a place in this SRQ instead. `sequence` is then the handle's generation. */
	struct handle *srq;
};

/* All zero is an empty list. */
struct event_list {
	uint32_t count;
	uint32_t first;
	uint32_t capacity; /* 0 or a power of two */
	struct listed_event *ring;
};

/* Makes room for that many events in all. On failure the list is unchanged. */
bool event_list_reserve(struct event_list *list, uint32_t count);
void event_list_destroy(struct event_list *list);
/* The new last event, for the caller to fill. Null if memory runs out. */
struct listed_event *event_list_append(struct event_list *list);
void event_list_drop_first(struct event_list *list);

static inline struct listed_event *event_list_at(const struct event_list *list, uint32_t position)
{
	return &list->ring[(list->first + position) & (list->capacity - 1)];
}

static inline DAT_EVENT empty_event(DAT_EVENT_NUMBER number)
{
	DAT_EVENT event;

	memset(&event, 0, sizeof(event));
	event.event_number = number;
	return event;
}

static inline void event_extend(DAT_EVENT *event, DAT_IB_EVENT_NUMBER number, const DAT_IB_EXTENSION_EVENT_DATA *data)
{
	_Static_assert(sizeof(*data) <= sizeof(event->event_extension_data), "the event holds the extension");
	event->event_number = (DAT_EVENT_NUMBER)number;
	memcpy(event->event_extension_data, data, sizeof(*data));
}
