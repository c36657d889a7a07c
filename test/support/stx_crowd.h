/* Many deep endpoints on one short context. */
#pragma once

#include <stddef.h>

enum {
	CROWD_DEPTH = 64,
	CROWD_BUDGET = 256,
};

/* Opens two adapters, and makes so many connections. It fills the budget twice, and ends them all at once. */
void crowd_one_context(size_t count);
