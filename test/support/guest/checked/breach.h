/* Calls that a real adapter would misread, and posts that it would refuse although the caller knew its limits. */
#pragma once

#include "test/support/guest/profile.h"

enum breach {
	NO_BREACH,
	FULL_QUEUE,
	TOO_MANY_SEGMENTS,
	TOO_MANY_TO_READ,
	TOO_MUCH_INLINE,
	POST_TOO_EARLY,
	EMPTY_RECEIVE_SEGMENT,
	NO_SEGMENT,
	FENCED_READ,
	READ_WITHOUT_REMOTE_WRITE,
	MISSING_OPERATION,
	UNBIND_WITHOUT_REGION,
	TOO_MANY_READS,
	IGNORED_TRANSITION,
	CQ_OVERRUN,
	UNSAFE_RESIZE,
};

/* Prints a failure, and fails the running test when it ends. Any thread may call it. */
void report_breach(const struct profile *profile, enum breach breach);
/* Has the running test look for breaches when it ends. */
void watch_for_breaches(void);

/* Between these two a breach is no failure. The second returns the last one. */
void expect_breach(void);
enum breach take_breach(void);
