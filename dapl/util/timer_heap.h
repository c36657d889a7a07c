/* Timers in order of deadline: a pairing heap, whose links live in the timers so that adding cannot fail. */
#pragma once

#include <stdint.h>

struct timer {
	void (*expired)(struct timer *timer);
	uint64_t deadline;
	struct timer *child;
	struct timer *sibling;
	struct timer **holder; /* the pointer that points here; null while the timer is in no heap */
};

struct timer_heap {
	struct timer *earliest;
};

/* The timer must be in no heap. */
void timer_heap_add(struct timer_heap *heap, struct timer *timer, uint64_t deadline);
/* Does nothing to a timer that is in no heap. */
void timer_heap_remove(struct timer_heap *heap, struct timer *timer);
