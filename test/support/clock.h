/* Time, in DAT's unit: microseconds. */
#pragma once

#include "test/support/check.h"

enum {
	MILLISECOND = 1000,
	SECOND = 1000 * MILLISECOND,
	/* The wait for what must happen. Only a failing test uses it up, so it can be generous. */
	TEST_TIMEOUT = 20 * SECOND,
	/* The wait for what must not happen. */
	QUIET_TIME = 50 * MILLISECOND,
};

uint64_t now(void);
uint64_t processor_time(void);
void pause_for(uint64_t duration);
/* Looks at a byte without a pause and without any call, as MPI libraries do, until it holds something else. */
void spin_until_changed(const uint8_t *byte, uint8_t old);

/* Evaluates the condition again and again until it holds. */
#define assert_eventually(condition)                                                                                   \
	do {                                                                                                           \
		const uint64_t give_up_at = now() + TEST_TIMEOUT;                                                      \
		while (!(condition)) {                                                                                 \
			if (now() > give_up_at)                                                                        \
				fail_at(HERE, "never became true: %s", #condition);                                    \
			pause_for(MILLISECOND);                                                                        \
		}                                                                                                      \
	} while (0)
