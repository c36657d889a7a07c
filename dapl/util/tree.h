/* libc's search tree, with the items themselves as results. */
#pragma once

#include <search.h>
#include <stdbool.h>
#include <stddef.h>

struct tree {
	void *root;
};

typedef int tree_order(const void *left, const void *right);

/* -1, 0 or 1. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* False if memory runs out, or an equal item is there. */
static inline bool tree_add(struct tree *tree, const void *item, tree_order *order)
{
	const void *const *node = tsearch(item, &tree->root, order);

	return node && *node == item;
}

static inline void *tree_find(const struct tree *tree, const void *key, tree_order *order)
{
	void *const *node = tfind(key, &tree->root, order);

	return node ? *node : NULL;
}

/* Removes that very item, if it is there. */
static inline void tree_remove(struct tree *tree, const void *item, tree_order *order)
{
	if (tree_find(tree, item, order) == item)
		tdelete(item, &tree->root, order);
}
