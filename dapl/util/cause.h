/* Putting an errno into words that name the limit or the permission behind it, and the remedy. */
#pragma once

#include <dat2/udat.h>

#include "dapl/util/compiler.h"
#include "dapl/util/status.h"

struct cause {
	char text[256];
};

/* What has kept a connection off the faster path. */
struct fallback {
	const char *obstacle; /* static, or null if nothing has */
	int error;	      /* an errno, or 0 */
};

void describe_fallback(struct fallback fallback, char *text, size_t size);
struct cause cause_of(int error);
/* Logs that an action, such as "start a thread", has failed, with the cause of errno. Each errno is logged once. */
COLD void explain_failure(const char *action);
/* For an allocation that has failed. If `ulimit -v` or `ulimit -d` is set, it says so once. */
COLD void explain_no_memory(void);

static inline DAT_RETURN out_of_memory(void)
{
	explain_no_memory();
	return out_of(DAT_RESOURCE_MEMORY);
}

/* For a thread that pthread_create has refused with that error. */
COLD void explain_no_thread(int error);
/* Logs once why a service point cannot have that port, which is below 1024. It leaves errno alone. */
COLD void explain_privileged_port(unsigned int port);
