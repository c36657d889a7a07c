#include "dapl/util/timer_heap.h"

#include <stddef.h>

static void attach(struct timer **holder, struct timer *timer)
{
	*holder = timer;
	if (timer)
		timer->holder = holder;
}

/* Makes the later of two trees the first child of the earlier, which it returns with no sibling. */
static struct timer *meld(struct timer *one, struct timer *other)
{
	struct timer *parent = !one || (other && other->deadline < one->deadline) ? other : one;
	struct timer *child = parent == one ? other : one;

	if (!parent)
		return NULL;
	parent->sibling = NULL;
	if (child) {
		attach(&child->sibling, parent->child);
		attach(&parent->child, child);
	}
	return parent;
}

/* Pairs from the left, then melds the pairs from the right: that keeps removal logarithmic on average. */
static struct timer *meld_siblings(struct timer *first)
{
	struct timer *pairs = NULL;
	struct timer *tree = NULL;

	while (first) {
		struct timer *second = first->sibling;
		struct timer *rest = second ? second->sibling : NULL;
		struct timer *pair = meld(first, second);

		pair->sibling = pairs;
		pairs = pair;
		first = rest;
	}
	while (pairs) {
		struct timer *rest = pairs->sibling;

		tree = meld(tree, pairs);
		pairs = rest;
	}
	return tree;
}

void timer_heap_add(struct timer_heap *heap, struct timer *timer, uint64_t deadline)
{
	timer->deadline = deadline;
	timer->child = NULL;
	attach(&heap->earliest, meld(heap->earliest, timer));
}

void timer_heap_remove(struct timer_heap *heap, struct timer *timer)
{
	if (!timer->holder)
		return;
	attach(timer->holder, timer->sibling);
	timer->holder = NULL;
	attach(&heap->earliest, meld(heap->earliest, meld_siblings(timer->child)));
}
