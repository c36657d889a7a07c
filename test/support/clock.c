#include "test/support/clock.h"

#include <errno.h>
#include <time.h>

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec / 1000;
}

uint64_t now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

uint64_t processor_time(void)
{
	return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void pause_for(uint64_t duration)
{
	struct timespec left = { .tv_sec = (time_t)(duration / SECOND), .tv_nsec = (long)(duration % SECOND) * 1000 };

	while (nanosleep(&left, &left) != 0 && errno == EINTR)
		continue;
}

void spin_until_changed(const uint8_t *byte, uint8_t old)
{
	const uint64_t start = now();

	for (uint16_t looks = 1; __atomic_load_n(byte, __ATOMIC_ACQUIRE) == old; looks++)
		require(looks != 0 || now() - start < TEST_TIMEOUT);
}
