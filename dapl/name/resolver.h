/* The two ways to wait for a query's answer: in the caller's thread, or on the event loop. */
#pragma once

#include "dapl/name/query.h"
#include "dapl/util/event_loop.h"

/*
 * Call it with no lock held. It closes the query, also if the thread is cancelled. Between rounds it calls `is_wanted`,
 * and gives DAT_ABORT if that says no.
 */
DAT_RETURN name_resolve_blocking(struct name_query *query, uint64_t deadline, bool (*is_wanted)(void *context),
				 void *context, struct name_target *target);

/* Under the adapter's mutex. */
struct name_resolver {
	/* Set by the owner. */
	struct event_loop *loop;
	/* With null if it has failed. Only the event loop calls it. It must stop the resolver, and may free it. */
	void (*on_end)(struct name_resolver *resolver, const struct name_target *target);

	struct name_query query;
	uint64_t deadline;
	struct watch socket;
	struct timer timer;
};

/* One that fails to start holds nothing. */
DAT_RETURN name_resolver_start(struct name_resolver *resolver, const struct name_config *config,
			       const DAT_SOCK_ADDR *host, const struct name *name, uint64_t time_limit);
void name_resolver_stop(struct name_resolver *resolver);
