#pragma once

#include "test/support/provider.h"

#include <stdlib.h>

/* How many connections or cycles. An emulated adapter is slow, so verbs gets its full count only with FULL=1. */
static inline size_t scale_of(const struct side *side)
{
	const char *full = getenv("FULL");

	return !provider_of(side)->uses_verbs ? 10000 : full && *full ? 1000 : 100;
}
