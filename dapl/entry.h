/* The dat.conf entries that the registry has given to this library. */
#pragma once

#include <dat2/udat.h>

#include <dat2/dat_registry.h>

#include "dapl/provider/adapter_info.h"

struct device;

/* Never freed, since every handle made under it points to `calls`, stale ones too. */
struct provider_entry {
	DAT_PROVIDER calls;
	DAT_PROVIDER context_calls; /* for the endpoints of shared transmit contexts */
	DAT_PROVIDER_INFO key;
	char *parameters;		       /* null while the entry is not in use */
	bool is_registered;		       /* the program may have added a provider of its own under the key */
	struct handle *_Atomic last_async_evd; /* the newest that an open has made. It may have been freed. */
	struct provider_entry *next;
};

/* The first step of both kinds of open: finds the entry, opens its device and fills in the zeroed `info`. */
DAT_RETURN entry_open_device(const char *name, struct provider_entry **entry, struct adapter_info *info,
			     struct device **device);
