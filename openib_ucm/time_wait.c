#include "openib_ucm/time_wait.h"

#include <stdlib.h>

#include "dapl/util/clock.h"

static int by_origin(const void *left, const void *right)
{
	return origin_compare(&((const struct past_connection *)left)->origin,
			      &((const struct past_connection *)right)->origin);
}

static void forget_oldest(struct past *past)
{
	struct past_connection *oldest = past->oldest;

	past->oldest = oldest->next;
	tree_remove(&past->by_origin, oldest, by_origin);
	free(oldest);
}

static void forget_expired(struct timer *timer)
{
	struct past *past = container_of(timer, struct past, timer);
	const uint64_t now = clock_now();

	while (past->oldest && past->oldest->ended_at + past->stay <= now)
		forget_oldest(past);
	if (past->oldest)
		progress_start_timer(past->progress, timer, past->oldest->ended_at + past->stay - now);
}

void past_init(struct past *past, struct progress *progress, uint64_t stay)
{
	*past = (struct past){ .progress = progress, .stay = stay, .timer.expired = forget_expired };
}

void past_destroy(struct past *past)
{
	progress_cancel_timer(past->progress, &past->timer);
	while (past->oldest)
		forget_oldest(past);
}

void past_add(struct past *past, const struct origin *origin)
{
	struct past_connection *added = malloc(sizeof(*added));

	if (!added)
		return;
	*added = (struct past_connection){ .origin = *origin, .ended_at = clock_now() };

	const struct past_connection *predecessor = tree_find(&past->by_origin, added, by_origin);

	if (predecessor)
		tree_remove(&past->by_origin, predecessor, by_origin);
	if (!tree_add(&past->by_origin, added, by_origin)) {
		free(added);
		return;
	}
	if (past->oldest) {
		past->newest->next = added;
	} else {
		past->oldest = added;
		progress_start_timer(past->progress, &past->timer, past->stay);
	}
	past->newest = added;
}

const struct past_connection *past_find(const struct past *past, const struct message *message)
{
	return tree_find(&past->by_origin, &(struct past_connection){ .origin = origin_of(message) }, by_origin);
}
