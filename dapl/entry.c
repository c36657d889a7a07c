#include "dapl/entry.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "dapl/calls.h"
#include "dapl/object/handle.h"
#include "dapl/post/context.h"
#include "dapl/provider/cm.h"
#include "dapl/provider/settings.h"
#include "dapl/util/cause.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/fork_guard.h"
#include "dapl/util/log.h"
#include "dapl/util/status.h"

static struct lock entries_lock;
static struct provider_entry *entries;

static void start_afresh_in_child(void)
{
	fork_guard_in_child();
	close_on_fork_in_child();
	handle_revoke_all_in_child();
	lock_release(&entries_lock);
}

/*
 * This is no constructor, because a fork waits for our load, and before glibc 2.36 pthread_atfork would wait for the
 * fork.
 */
static void watch_forks(void)
{
	pthread_atfork(fork_guard_before_fork, fork_guard_in_parent, start_afresh_in_child);
}

static struct provider_entry *find_by_key(const DAT_PROVIDER_INFO *key)
{
	for (struct provider_entry *entry = entries; entry; entry = entry->next)
		if (strcmp(entry->key.ia_name, key->ia_name) == 0 && entry->key.is_thread_safe == key->is_thread_safe &&
		    entry->key.dapl_version_major == key->dapl_version_major &&
		    entry->key.dapl_version_minor == key->dapl_version_minor)
			return entry;
	return NULL;
}

/* Entries may share a name. Our registry passes the entry's own string, which tells them apart. */
static struct provider_entry *find_by_name(const char *name)
{
	struct provider_entry *namesake = NULL;

	for (struct provider_entry *entry = entries; entry; entry = entry->next) {
		if (!entry->parameters)
			continue;
		if (entry->key.ia_name == name)
			return entry;
		if (!namesake && strcmp(entry->key.ia_name, name) == 0)
			namesake = entry;
	}
	return namesake;
}

static struct provider_entry *add_entry(const DAT_PROVIDER_INFO *key)
{
	struct provider_entry *entry = malloc(sizeof(*entry));

	if (!entry)
		return NULL;
	*entry = (struct provider_entry){ .calls = provider_calls, .key = *key, .next = entries };
	entry->calls.device_name = entry->key.ia_name;
	entry->context_calls = entry->calls;
	entry->context_calls.ep_post_send_func = context_post_send;
	entry->context_calls.ep_post_rdma_write_func = context_post_write;
	entry->context_calls.ep_post_rdma_read_func = context_post_read;
	entries = entry;
	return entry;
}

static void set_parameters(struct provider_entry *entry, const char *parameters)
{
	char *copy = parameters ? strdup(parameters) : NULL;

	lock_acquire(&entries_lock);
	char *former = entry->parameters;
	entry->parameters = copy;
	lock_release(&entries_lock);
	free(former);
}

void dat_provider_init(const DAT_PROVIDER_INFO *key, const char *parameters)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, watch_forks);
	lock_acquire(&entries_lock);
	struct provider_entry *entry = find_by_key(key);
	if (!entry)
		entry = add_entry(key);
	lock_release(&entries_lock);

	if (!entry)
		return;
	set_parameters(entry, parameters);
	entry->is_registered |= dat_registry_add_provider(&entry->calls, &entry->key) == DAT_SUCCESS;
}

void dat_provider_fini(const DAT_PROVIDER_INFO *key)
{
	lock_acquire(&entries_lock);
	struct provider_entry *entry = find_by_key(key);
	lock_release(&entries_lock);

	if (!entry || (entry->is_registered && dat_registry_remove_provider(&entry->calls, &entry->key) != DAT_SUCCESS))
		return;
	entry->is_registered = false;
	set_parameters(entry, NULL);
}

DAT_RETURN entry_open_device(const char *name, struct provider_entry **entry, struct adapter_info *info,
			     struct device **device)
{
	lock_acquire(&entries_lock);
	*entry = find_by_name(name);
	char *parameters = *entry ? strdup((*entry)->parameters) : NULL;
	lock_release(&entries_lock);

	if (!*entry)
		return failure(DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	if (!parameters)
		return out_of_memory();
	log_configure(setting_read(SETTING_DBG_TYPE) | setting_read(SETTING_DBG_LEVEL), setting_read(SETTING_DBG_DEST));

	const DAT_RETURN ret = cm_open_device(parameters, info, device);

	free(parameters);
	if (ret == DAT_SUCCESS)
		adapter_info_finish(info);
	return ret;
}
