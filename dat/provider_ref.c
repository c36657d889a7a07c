#include "dat/provider_ref.h"

#include "dat/dynamic_registry.h"
#include "dat/static_registry.h"
#include "dat/status.h"

#include <string.h>

atomic_bool extensions_enabled;

/* A provider can tell two keys with one name apart by the address of that name. */
static DAT_NAME_PTR name_to_open(struct registration *registration)
{
	const char *own = registration->provider->device_name;
	return own && strcmp(own, registration->key.ia_name) == 0 ? (DAT_NAME_PTR)own : registration->key.ia_name;
}

DAT_RETURN provider_ref_acquire(struct provider_ref *ref, const DAT_PROVIDER_INFO *key)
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
	*ref = (struct provider_ref){
		.provider = registration->provider,
		.name = name_to_open(registration),
		.registration = registration,
		.entry = started ? entry : NULL,
	};
	return DAT_SUCCESS;
}

void provider_ref_begin_open(struct provider_ref *ref)
{
	ref->guards_list = ref->entry && library_guard_list(ref->entry->library);
}

void provider_ref_end_open(const struct provider_ref *ref)
{
	if (ref->entry)
		library_unguard_list(ref->entry->library, ref->guards_list);
}

void provider_ref_release(const struct provider_ref *ref)
{
	dynamic_registry_release(ref->registration);
	if (ref->entry)
		static_entry_release(ref->entry);
}
