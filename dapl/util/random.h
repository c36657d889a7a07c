/* Random numbers that tell things apart. They are no secrets. */
#pragma once

#include <stdint.h>
#include <sys/random.h>

#include "dapl/util/clock.h"

static inline uint64_t random_number(void)
{
	uint64_t number;

	/* Early in a boot the kernel may have no random numbers yet. */
	return getrandom(&number, sizeof(number), GRND_NONBLOCK) == sizeof(number) ? number : clock_now();
}
