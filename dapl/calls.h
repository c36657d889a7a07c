/* The table through which a registry calls the core. Each entry has a copy that carries its name. */
#pragma once

#include <dat2/udat.h>

#include <dat2/dat_registry.h>

extern const DAT_PROVIDER provider_calls;
