/* What an open adapter or query holds, so that its provider stays loaded and registered. */
#pragma once

#include <dat2/dat_registry.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Set once an adapter says that it has extensions. A provider built without them has no slot for them in its table. */
extern atomic_bool extensions_enabled;

struct provider_ref {
	const DAT_PROVIDER *provider;
	DAT_NAME_PTR name; /* The one to open the provider with. */
	struct registration *registration;
	struct static_entry *entry; /* Null if the provider does not come from dat.conf. */
	bool guards_list;
};

/* Starts the provider if need be. */
DAT_RETURN provider_ref_acquire(struct provider_ref *ref, const DAT_PROVIDER_INFO *key);
void provider_ref_release(const struct provider_ref *ref);

/* Call these around the provider's open or query-only open, which may need its library's list locked. */
void provider_ref_begin_open(struct provider_ref *ref);
void provider_ref_end_open(const struct provider_ref *ref);
