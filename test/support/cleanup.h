/* What a test acquires is given back when it ends, also when an assertion ends it early. Main thread only. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* In this order: threads use adapters, and adapters use memory. Within a stage, the last comes first. */
enum cleanup_stage {
	STOP_ACTIVITY,
	CLOSE_ADAPTERS,
	RELEASE_MEMORY,
	CLEANUP_STAGES
};

/* An action that returns false fails the test. */
typedef bool cleanup_action(void *argument);
void defer(enum cleanup_stage stage, cleanup_action *action, void *argument);
void cancel_deferred(cleanup_action *action, const void *argument);
bool run_deferred(void);

/* Zeroed memory that outlives the test's threads and adapters, as its stack does not. */
void *scratch(size_t size);
/* The same in whole pages of a mapping of their own. */
void *scratch_pages(size_t size);

void set_environment(const char *name, const char *value);
