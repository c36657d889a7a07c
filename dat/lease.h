/* What an open adapter or query holds, so that its provider stays loaded and registered. */
#pragma once

#include <dat2/dat_registry.h>
#include <stdbool.h>

struct lease {
	const DAT_PROVIDER *provider;
	DAT_NAME_PTR name; /* The one to open the provider with. */
	struct registration *registration;
	struct static_entry *entry; /* Null if the provider does not come from dat.conf. */
	bool guards_list;
};

/* Starts the provider if need be. */
DAT_RETURN lease_acquire(struct lease *lease, const DAT_PROVIDER_INFO *key);
void lease_release(const struct lease *lease);

/* These go around the provider's open, of either kind. */
void lease_begin_open(struct lease *lease);
void lease_end_open(const struct lease *lease);
