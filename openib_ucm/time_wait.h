/* The time-wait of connections that were established: just enough of each to know its peer's late repeats. */
#pragma once

#include "dapl/util/event_loop.h"
#include "dapl/util/tree.h"
#include "openib_ucm/origin.h"

struct past_connection {
	struct origin origin;
	uint64_t ended_at;
	struct past_connection *next;
};

/* All stay for the same time, so they leave in order and share a timer. */
struct past {
	struct progress *progress;
	uint64_t stay;
	struct tree by_origin;
	struct past_connection *oldest;
	struct past_connection *newest;
	struct timer timer;
};

void past_init(struct past *past, struct progress *progress, uint64_t stay);
void past_destroy(struct past *past);
/* Without memory it is forgotten at once. */
void past_add(struct past *past, const struct origin *origin);
/* The latest whose request or accept that message repeats, or null. */
const struct past_connection *past_find(const struct past *past, const struct message *message);
