/* The names and short forms of what a snapshot holds. */
#pragma once

#include "tools/datinfo/process/snapshot.h"

struct status_words {
	const char *name;
	const char *explanation; /* what follows "Process N", or null for PROCESS_OK */
};

extern const struct status_words status_words[PROCESS_STATUSES];
extern const char *const state_names[DAT_EP_STATE_CONNECTED_MULTI_PATH + 1];
extern const char *const post_names[POST_KINDS];

struct words {
	char text[64];
};

/* Such as "1.5 MiB", "1.2M" and "3 min". They round down. */
struct words size_words(uint64_t bytes);
struct words count_words(uint64_t count);
struct words age_words(uint64_t nanoseconds);
/* Such as "0x2a". */
struct words tag_words(uint64_t tag);
/* "endpoint 3", or "any endpoint" for 0. */
struct words source_words(uint32_t endpoint);
/* Such as "dto,bind". */
struct words evd_kind_words(uint32_t flags);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
