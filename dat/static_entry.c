#include "dat/static_entry.h"

#include "dat/conf/providers.h"
#include "dat/dynamic_registry.h"
#include "dat/util/log.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct candidate *candidate_new(const struct conf_entry *line)
{
	const bool is_one_word = *line->parameters && !strchr(line->parameters, ' ');
	const char *port = is_one_word ? known_providers[provider_of_library(line->library)].port_suffix : "";
	size_t file_size = strlen(line->library) + 1;
	size_t parameters_size = strlen(line->parameters) + strlen(port) + 1;
	struct candidate *candidate = calloc(1, sizeof(*candidate) + file_size + parameters_size);
	if (!candidate)
		return NULL;
	candidate->file = memcpy(candidate + 1, line->library, file_size);
	candidate->parameters = candidate->file + file_size;
	snprintf(candidate->parameters, parameters_size, "%s%s", line->parameters, port);
	return candidate;
}

/* A fault is an error the first time that it is met, and a detail after that. */
static enum log_topic topic_of_fault(struct candidate *candidate)
{
	return atomic_exchange(&candidate->reported, true) ? TOPIC_STATIC_REGISTRY : TOPIC_ERROR;
}

static struct library *load(const struct static_entry *entry, struct candidate *candidate)
{
	struct library *library;
	const char *cause = NULL;
	enum library_result result = library_load(candidate->file, RTLD_GLOBAL, &library, &cause);
	if (result == LIBRARY_LOADED)
		return library;
	/* Stock files name libraries that few machines have, and programs try every entry. */
	enum log_topic topic = result == LIBRARY_ABSENT ? TOPIC_STATIC_REGISTRY : topic_of_fault(candidate);
	registry_log(topic, "%s: cannot load %s: %s", entry->key.ia_name, candidate->file, cause);
	return NULL;
}

static bool join_users(struct static_entry *entry)
{
	lock_tables();
	const bool has_users = entry->users > 0;
	entry->users += has_users;
	unlock_tables();
	return has_users;
}

static void start(struct static_entry *entry, struct candidate *candidate, struct library *library)
{
	const char *name = entry->key.ia_name;
	registry_log(TOPIC_PROVIDER_CALL, "%s: starting %s with \"%s\"", name, candidate->file, candidate->parameters);
	const bool is_guarded = library_guard_list(library);
	library->init(&entry->key, candidate->parameters);
	library_unguard_list(library, is_guarded);
	if (!dynamic_registry_contains(&entry->key))
		registry_log(topic_of_fault(candidate), "%s: %s offers no adapter for the parameters \"%s\"", name,
			     candidate->file, candidate->parameters);
	lock_tables();
	entry->library = library;
	entry->users = 1;
	unlock_tables();
}

static void start_or_join(struct static_entry *entry, struct candidate *candidate, struct library *library)
{
	recursive_lock_acquire(&library->lock);
	recursive_lock_acquire(&entry->lock);
	const bool was_started = join_users(entry);
	if (!was_started)
		start(entry, candidate, library);
	recursive_lock_release(&entry->lock);
	recursive_lock_release(&library->lock);
	if (was_started)
		library_unload(library);
}

bool static_entry_acquire(struct static_entry *entry)
{
	if (join_users(entry))
		return true;
	struct candidate *candidate = entry->discovered;
	if (!candidate)
		candidate = STAILQ_FIRST(&entry->lines);
	for (; candidate; candidate = STAILQ_NEXT(candidate, link)) {
		struct library *library = load(entry, candidate);
		if (library) {
			start_or_join(entry, candidate, library);
			return true;
		}
	}
	return false;
}

/* Takes one user away, unless that would leave fewer than `fewest`. Returns how many there were. */
static size_t leave_users(struct static_entry *entry, size_t fewest)
{
	lock_tables();
	const size_t users = entry->users;
	entry->users -= users > fewest;
	unlock_tables();
	return users;
}

/* Returns whether the library may be unloaded. It may not if the provider has left its table registered. */
static bool stop(const struct static_entry *entry)
{
	registry_log(TOPIC_PROVIDER_CALL, "%s: stopping its provider", entry->key.ia_name);
	const bool is_guarded = library_guard_list(entry->library);
	if (entry->library->fini)
		entry->library->fini(&entry->key);
	library_unguard_list(entry->library, is_guarded);
	return !dynamic_registry_contains(&entry->key);
}

void static_entry_release(struct static_entry *entry)
{
	if (leave_users(entry, 1) > 1)
		return;
	struct library *library = entry->library;
	recursive_lock_acquire(&library->lock);
	recursive_lock_acquire(&entry->lock);
	const bool unloads = leave_users(entry, 0) == 1 && stop(entry);
	recursive_lock_release(&entry->lock);
	recursive_lock_release(&library->lock);
	if (unloads)
		library_unload(library);
}
