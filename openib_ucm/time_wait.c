#include "openib_ucm/time_wait.h"

#include <stdlib.h>

#include "dapl/util/clock.h"

static int by_origin(const void *left, const void *right)
{
	return origin_compare(&((const struct time_wait_entry *)left)->origin,
			      &((const struct time_wait_entry *)right)->origin);
}

static void forget_oldest(struct time_waits *time_waits)
{
	struct time_wait_entry *oldest = time_waits->oldest;

	time_waits->oldest = oldest->next;
	tree_remove(&time_waits->by_origin, oldest, by_origin);
	free(oldest);
}

static void forget_expired(struct timer *timer)
{
	struct time_waits *time_waits = container_of(timer, struct time_waits, timer);
	const uint64_t now = clock_now();

	while (time_waits->oldest && time_waits->oldest->ended_at + time_waits->stay <= now)
		forget_oldest(time_waits);
	if (time_waits->oldest)
		event_loop_start_timer(time_waits->loop, timer, time_waits->oldest->ended_at + time_waits->stay - now);
}

void time_wait_init(struct time_waits *time_waits, struct event_loop *loop, uint64_t stay)
{
	*time_waits = (struct time_waits){ .loop = loop, .stay = stay, .timer.expired = forget_expired };
}

void time_wait_destroy(struct time_waits *time_waits)
{
	event_loop_cancel_timer(time_waits->loop, &time_waits->timer);
	while (time_waits->oldest)
		forget_oldest(time_waits);
}

void time_wait_add(struct time_waits *time_waits, const struct origin *origin)
{
	struct time_wait_entry *added = malloc(sizeof(*added));

	if (!added)
		return;
	*added = (struct time_wait_entry){ .origin = *origin, .ended_at = clock_now() };

	const struct time_wait_entry *predecessor = tree_find(&time_waits->by_origin, added, by_origin);

	if (predecessor)
		tree_remove(&time_waits->by_origin, predecessor, by_origin);
	if (!tree_add(&time_waits->by_origin, added, by_origin)) {
		free(added);
		return;
	}
	if (time_waits->oldest) {
		time_waits->newest->next = added;
	} else {
		time_waits->oldest = added;
		event_loop_start_timer(time_waits->loop, &time_waits->timer, time_waits->stay);
	}
	time_waits->newest = added;
}

const struct time_wait_entry *time_wait_find(const struct time_waits *time_waits, const struct message *message)
{
	return tree_find(&time_waits->by_origin, &(struct time_wait_entry){ .origin = origin_of(message) }, by_origin);
}
