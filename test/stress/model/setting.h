/* The numbers that the environment gives to the model tests. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

static inline uint64_t setting(const char *name, uint64_t usual)
{
	const char *text = getenv(name);

	return text ? strtoull(text, NULL, 0) : usual;
}
