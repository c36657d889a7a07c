/* Refusing what is more than the adapter has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A return code cannot say which attribute was too large, so this does, once for each. The name must be static. */
bool within_limit(const char *attribute, int64_t asked, int64_t limit);
