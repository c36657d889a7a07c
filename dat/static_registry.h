/* The providers that dat.conf names. Each is loaded and initialised while it has users. */
#pragma once

#include <dat2/udat.h>
#include <stdbool.h>

struct static_entry;

/* Returns null for an unknown key. Entries last as long as the process. */
struct static_entry *static_registry_find(const DAT_PROVIDER_INFO *key);

/* Both need the providers' lock. An acquire fails if none of the entry's libraries loads. */
bool static_entry_acquire(struct static_entry *entry);
void static_entry_release(struct static_entry *entry);
