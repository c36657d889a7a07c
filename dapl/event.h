/* Building events. */
#pragma once

#include <dat2/dat_ib_extensions.h>
#include <string.h>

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
