#include "dat/lease.h"

#include "dat/dynamic_registry.h"
#include "dat/static_registry.h"
#include "dat/status.h"

#include <string.h>

/* A provider can tell two keys with one name apart by the address of that name. */
static DAT_NAME_PTR name_to_open(struct registration *registration)
{
	const char *own = registration->provider->device_name;
	return own && strcmp(own, registration->key.ia_name) == 0 ? (DAT_NAME_PTR)own : registration->key.ia_name;
}

DAT_RETURN lease_acquire(struct lease *lease, const DAT_PROVIDER_INFO *key)
{
	struct static_entry *entry = static_registry_read() ? static_registry_find(key) : NULL;
	bool started = entry && static_entry_acquire(entry);

	/* Even without a library, the program may have added this key itself. */
	struct registration *registration = dynamic_registry_acquire(key);
	if (!registration) {
		if (started)
			static_entry_release(entry);
		bool load_failed = entry && !started;
		return failure(DAT_PROVIDER_NOT_FOUND, load_failed ? DAT_NO_SUBTYPE : DAT_NAME_NOT_REGISTERED);
	}
	*lease = (struct lease){
		.provider = registration->provider,
		.name = name_to_open(registration),
		.registration = registration,
		.entry = started ? entry : NULL,
	};
	return DAT_SUCCESS;
}

void lease_begin_open(struct lease *lease)
{
	lease->guards_list = lease->entry && library_guard_list(lease->entry->library);
}

void lease_end_open(const struct lease *lease)
{
	if (lease->entry)
		library_unguard_list(lease->entry->library, lease->guards_list);
}

void lease_release(const struct lease *lease)
{
	dynamic_registry_release(lease->registration);
	if (lease->entry)
		static_entry_release(lease->entry);
}
