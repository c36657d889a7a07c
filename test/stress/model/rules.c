#include "test/stress/model/rules.h"

#include <stdatomic.h>
#include <stdio.h>

static const char *const breaches[RULES] = {
	[SUCCESS_NEEDS_A_RECEIVE] = "a message succeeded before its receive was posted",
	[SUCCESS_NEEDS_ROOM_AND_RIGHTS] = "a request succeeded that did not fit its receive, or had no valid key",
	[SUCCESSFUL_MESSAGE_ARRIVES] = "a message that succeeded never arrived",
	[SUCCESSFUL_WRITE_LANDS] = "a write that succeeded is not in memory",
	[SEEN_WRITE_IS_NOT_FLUSHED] = "a write that the peer had seen was flushed",
	[GRACEFUL_GIVES_DISCONNECTED] = "a graceful disconnect did not end in DISCONNECTED",
	[ERROR_GIVES_BROKEN] = "an operation failed, nobody here disconnected, and the end was not BROKEN",
	[ERROR_IS_DELIVERED] = "the operation that broke the connection gave no error",
	[FREED_MEMORY_IS_LEFT_ALONE] = "memory changed after dat_lmr_free had returned",
	[UNMAPPED_ACCESS_FAILS_UNLESS_PINNED] = "an access to an unmapped region had the wrong status",
	[NO_CALL_WAITS_FOR_A_STOPPED_PEER] = "a call waited for a stopped peer",
	[ESTABLISHED_COMES_FIRST] = "a message came before ESTABLISHED on their EVD",
	[END_COMES_LAST] = "a completion other than a flush came after the connection's end",
};

void report_breach(struct place place, enum rule rule, const struct lane *lane)
{
	if (atomic_fetch_or(&lane->ledger->broken_rules, 1U << rule) >> rule & 1)
		return;
	fprintf(stderr, "%s:%d: %s\n", place.file, place.line, breaches[rule]);
	describe_lane(lane);
}
