#include "dapl/tag/table.h"

#include <stdlib.h>
#include <sys/param.h>

#include "dapl/util/bits.h"

enum {
	LEAST_SIZE = 64
};

bool table_reserve(struct table *table, uint32_t count)
{
	if (table->buckets && count <= table_size(table))
		return true;

	const uint32_t size = round_up_to_power_of_two(MAX(count, (uint32_t)LEAST_SIZE));
	struct table grown = { .buckets = calloc(size, sizeof(struct table_link *)),
			       .shift = 64 - (uint32_t)__builtin_ctz(size) };

	if (!grown.buckets)
		return false;
	for (struct table_link **bucket = table->buckets; bucket && table->count; bucket++) {
		for (struct table_link *link; (link = *bucket);) {
			table_remove(table, link);
			table_add(&grown, link, link->key);
		}
	}
	table_destroy(table);
	*table = grown;
	return true;
}

void table_destroy(struct table *table)
{
	free(table->buckets);
}
