/*
 * The qualifiers that dat_psp_create_any gives. Programs name an adapter by its address and qualifier, so no two in a
 * process may be the same. The providers share no memory, and so each has its own part of the numbers.
 */
#pragma once

#include "dapl/provider/adapter_info.h"

/* Every provider maps these qualifiers to ports one to one, and none of those ports needs a privilege. */
enum {
	FIRST_FREE_QUALIFIER = 1024,
	LAST_FREE_QUALIFIER = 64535,
	FREE_QUALIFIER_COUNT = (LAST_FREE_QUALIFIER - FIRST_FREE_QUALIFIER + 1) / KIND_COUNT, /* of each provider */
};

/* A random place to start the search from, so that hosts and processes get different qualifiers too. */
uint32_t free_qualifier_random_place(void);
/* Takes the qualifier at that place, which wraps round. Returns 0 if this process has taken it already. */
DAT_CONN_QUAL free_qualifier_take(enum provider_kind kind, uint32_t place);
void free_qualifier_give_back(DAT_CONN_QUAL qualifier);
