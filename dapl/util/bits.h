/* Sizing rings, whose free-running indices are cut with a mask. */
#pragma once

#include <stdint.h>

#define LARGEST_POWER_OF_TWO (UINT32_C(1) << 31)

/* For values up to LARGEST_POWER_OF_TWO. */
static inline uint32_t round_up_to_power_of_two(uint32_t value)
{
	return value <= 1 ? 1 : UINT32_C(2) << (31 - __builtin_clz(value - 1));
}
