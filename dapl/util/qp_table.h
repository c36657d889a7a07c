/* A hash table of QPs by number. Its links live in the QPs, so adding one cannot fail. All zero is empty. */
#pragma once

#include <stdint.h>

enum {
	QP_BUCKETS = 4096
};

struct qp_link {
	struct qp_link *next;
	uint32_t number;
};

struct qp_table {
	struct qp_link *buckets[QP_BUCKETS];
};

/* The pointer to the link of that number. It points to null if there is none. */
static inline struct qp_link **qp_table_place(struct qp_table *table, uint32_t number)
{
	struct qp_link **place = &table->buckets[number % QP_BUCKETS];

	while (*place && (*place)->number != number)
		place = &(*place)->next;
	return place;
}

static inline void qp_table_add(struct qp_table *table, struct qp_link *link, uint32_t number)
{
	struct qp_link **bucket = &table->buckets[number % QP_BUCKETS];

	*link = (struct qp_link){ .next = *bucket, .number = number };
	*bucket = link;
}

static inline void qp_table_remove(struct qp_table *table, const struct qp_link *link)
{
	*qp_table_place(table, link->number) = link->next;
}
