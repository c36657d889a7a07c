/* The table through which a registry calls the core. Each dat.conf entry has a copy that carries the entry's name. */
#pragma once

#include <dat2/udat.h>

#include <dat2/dat_registry.h>

extern const DAT_PROVIDER provider_calls;
