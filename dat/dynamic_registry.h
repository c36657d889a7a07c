/* The providers that have added themselves with dat_registry_add_provider. */
#pragma once

#include <dat2/dat_registry.h>
#include <stdbool.h>

struct registration {
	DAT_PROVIDER_INFO key;
	const DAT_PROVIDER *provider;
	size_t users;
};

/* Returns null for an unknown key. A registration cannot be removed until it is released. */
struct registration *dynamic_registry_acquire(const DAT_PROVIDER_INFO *key);
void dynamic_registry_release(struct registration *registration);

bool dynamic_registry_contains(const DAT_PROVIDER_INFO *key);
