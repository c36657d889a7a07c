/* What an open adapter or query holds, so that its provider stays loaded and registered. */
#pragma once

#include <dat2/dat_registry.h>

struct lease {
	const DAT_PROVIDER *provider;
	DAT_NAME_PTR name; /* The one to open the provider with. */
	struct registration *registration;
	struct static_entry *entry; /* Null if the provider does not come from dat.conf. */
};

/* Starts the provider if need be. The caller holds the providers' lock, and keeps it until its open is over. */
DAT_RETURN lease_acquire(struct lease *lease, const DAT_PROVIDER_INFO *key);
void lease_release(const struct lease *lease);
