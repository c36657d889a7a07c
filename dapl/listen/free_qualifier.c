#include "dapl/listen/free_qualifier.h"

#include <stdatomic.h>

#include "dapl/util/random.h"

static atomic_bool is_taken[FREE_QUALIFIER_COUNT];

uint32_t free_qualifier_random_place(void)
{
	return (uint32_t)(random_number() % FREE_QUALIFIER_COUNT);
}

DAT_CONN_QUAL free_qualifier_take(enum provider_kind kind, uint32_t place)
{
	place %= FREE_QUALIFIER_COUNT;
	return atomic_exchange(&is_taken[place], true) ? 0 : FIRST_FREE_QUALIFIER + place * KIND_COUNT + kind;
}

void free_qualifier_give_back(DAT_CONN_QUAL qualifier)
{
	is_taken[(qualifier - FIRST_FREE_QUALIFIER) / KIND_COUNT] = false;
}
