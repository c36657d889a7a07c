/* The time-wait of connections that were established: just enough of each to know its peer's late repeats. */
#pragma once

#include "dapl/util/event_loop.h"
#include "dapl/util/tree.h"
#include "openib_ucm/origin.h"

struct time_wait_entry {
	struct origin origin;
	uint64_t ended_at;
	struct time_wait_entry *next;
};

/* All stay for the same time, so they leave in order and share a timer. */
struct time_waits {
	struct event_loop *loop;
	uint64_t stay;
	struct tree by_origin;
	struct time_wait_entry *oldest;
	struct time_wait_entry *newest;
	struct timer timer;
};

void time_wait_init(struct time_waits *time_waits, struct event_loop *loop, uint64_t stay);
void time_wait_destroy(struct time_waits *time_waits);
/* If memory runs out, the connection gets no time-wait. */
void time_wait_add(struct time_waits *time_waits, const struct origin *origin);
/* The newest entry whose request or accept that message repeats, or null. */
const struct time_wait_entry *time_wait_find(const struct time_waits *time_waits, const struct message *message);
