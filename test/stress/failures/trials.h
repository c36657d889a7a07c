/* Running a scenario once for each call that can fail in it, and checking that it leaves nothing behind. */
#pragma once

#include "test/stress/failures/fallible.h"
#include "test/support/suite.h"

/* The scenario calls begin_trial() where the failures are to start. */
void fail_each_call_of(void (*scenario)(void));
void begin_trial(int spared);
/* Whether the call gave an error. Only the trial's failure excuses one. */
bool needs_repeating(struct place place, const char *call, DAT_RETURN status);

/* The call makes the handle. */
#define make(handle, call)                                                                                             \
	for (prefill(handle); needs_repeating(HERE, #call, call);)                                                     \
	assert_untouched(handle)
