/* A hash table whose links live in its members. Members with one key stay in the order in which they were added. */
#pragma once

#include <stdint.h>

#include "dapl/util/list.h"

/* The members of a bucket form a circle with no head. */
struct table_link {
	struct list circle;
	uint64_t key;
};

struct table {
	struct table_link **buckets; /* the oldest member of each, or null */
	uint32_t shift;		     /* from a hash to a bucket's number */
	uint32_t count;
};

/* Makes a table that is all zero, or any other, at least that large. On failure it is unchanged. */
bool table_reserve(struct table *table, uint32_t count);
void table_destroy(struct table *table);

static inline uint32_t table_size(const struct table *table)
{
	return (uint32_t)(UINT64_MAX >> table->shift) + 1;
}

static inline struct table_link **table_bucket(const struct table *table, uint64_t key)
{
	return &table->buckets[(key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> table->shift];
}

static inline void table_add(struct table *table, struct table_link *link, uint64_t key)
{
	struct table_link **bucket = table_bucket(table, key);

	link->key = key;
	table->count++;
	if (*bucket) {
		list_append(&(*bucket)->circle, &link->circle);
	} else {
		list_init(&link->circle);
		*bucket = link;
	}
}

static inline struct table_link *table_next_in_circle(const struct table_link *link)
{
	return container_of(link->circle.next, struct table_link, circle);
}

static inline void table_remove(struct table *table, struct table_link *link)
{
	struct table_link **bucket = table_bucket(table, link->key);

	if (*bucket == link)
		*bucket = list_is_empty(&link->circle) ? NULL : table_next_in_circle(link);
	list_remove(&link->circle);
	table->count--;
}

/* The members with that key, oldest first, among some with other keys. The body may not remove any and go on. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the link */
#define table_for_each_candidate(link, table, key)                                                                     \
	for (struct table_link *link##_first = *table_bucket(table, key), *link = link##_first; link;                  \
	     link = table_next_in_circle(link) == link##_first ? NULL : table_next_in_circle(link))
/* NOLINTEND(bugprone-macro-parentheses) */
