#include "dat/dynamic_registry.h"

#include "dat/conf/key.h"
#include "dat/status.h"
#include "dat/util/locks.h"
#include "dat/util/log.h"

#include <search.h>
#include <stdlib.h>

static void *registrations;

static struct registration *find(const DAT_PROVIDER_INFO *key)
{
	struct registration *const *node = tfind(key, &registrations, key_compare);
	return node ? *node : NULL;
}

static DAT_RETURN add(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *key)
{
	if (find(key))
		return failure(DAT_PROVIDER_ALREADY_REGISTERED, DAT_NO_SUBTYPE);
	struct registration *registration = malloc(sizeof(*registration));
	if (!registration)
		return out_of_memory();
	*registration = (struct registration){ .key = *key, .provider = provider };
	if (!tsearch(registration, &registrations, key_compare)) {
		free(registration);
		return out_of_memory();
	}
	return DAT_SUCCESS;
}

static DAT_RETURN withdraw(const DAT_PROVIDER_INFO *key)
{
	struct registration *registration = find(key);
	if (!registration)
		return failure(DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	if (registration->users > 0)
		return failure(DAT_PROVIDER_IN_USE, DAT_NO_SUBTYPE);
	tdelete(key, &registrations, key_compare);
	free(registration);
	return DAT_SUCCESS;
}

static DAT_RETURN logged(DAT_RETURN status, const DAT_PROVIDER_INFO *key, const char *change)
{
	if (status == DAT_SUCCESS)
		registry_log(TOPIC_DYNAMIC_REGISTRY, "%.*s: %s", DAT_NAME_MAX_LENGTH, key->ia_name, change);
	return status;
}

DAT_RETURN dat_registry_add_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info)
{
	if (!provider || !info)
		return invalid_parameter(provider ? DAT_INVALID_ARG2 : DAT_INVALID_ARG1);
	lock_tables();
	DAT_RETURN status = add(provider, info);
	unlock_tables();
	return logged(status, info, "added");
}

DAT_RETURN dat_registry_remove_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info)
{
	if (!provider || !info)
		return invalid_parameter(provider ? DAT_INVALID_ARG2 : DAT_INVALID_ARG1);
	lock_tables();
	DAT_RETURN status = withdraw(info);
	unlock_tables();
	return logged(status, info, "removed");
}

struct registration *dynamic_registry_acquire(const DAT_PROVIDER_INFO *key)
{
	lock_tables();
	struct registration *registration = find(key);
	if (registration)
		registration->users++;
	unlock_tables();
	return registration;
}

void dynamic_registry_release(struct registration *registration)
{
	lock_tables();
	registration->users--;
	unlock_tables();
}

bool dynamic_registry_contains(const DAT_PROVIDER_INFO *key)
{
	lock_tables();
	bool found = find(key) != NULL;
	unlock_tables();
	return found;
}
