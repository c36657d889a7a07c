#include "dat/static_registry.h"

#include "dat/conf_machine.h"
#include "dat/dynamic_registry.h"
#include "dat/key.h"
#include "dat/library.h"
#include "dat/locks.h"
#include "dat/log.h"
#include "dat/status.h"
#include "dat/trial.h"

#include <dlfcn.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* One line of dat.conf. Lines with the same key are tried in order until a library loads. */
struct candidate {
	STAILQ_ENTRY(candidate) link;
	char *file;
	char *parameters;
	bool reported;
};

struct static_entry {
	DAT_PROVIDER_INFO key;
	STAILQ_ENTRY(static_entry) link;
	STAILQ_HEAD(, candidate) candidates;
	size_t users;
	struct library library; /* Valid while there are users. */
};

/* The tree is fixed once dat.conf has been read, and the list once no entry awaits a trial. */
static STAILQ_HEAD(, static_entry) entries_in_file_order = STAILQ_HEAD_INITIALIZER(entries_in_file_order);
static void *entries_by_key;
static DAT_COUNT entry_count;
/* How many entries, at the head of the list, were guessed from the machine's ports. */
static _Atomic DAT_COUNT untried_count;

/* DAPL's builds of these providers ignore an entry whose parameters have no port. */
static const char *missing_port(const struct conf_entry *line)
{
	static const struct {
		const char *file_prefix;
		const char *port;
	} defaults[] = { { "libdaplofa.", " 0" }, { "libdaploscm.", " 1" }, { "libdaploucm.", " 1" } };

	if (!*line->parameters || strchr(line->parameters, ' '))
		return "";
	for (size_t i = 0; i < sizeof(defaults) / sizeof(*defaults); i++)
		if (strncmp(basename(line->library), defaults[i].file_prefix, strlen(defaults[i].file_prefix)) == 0)
			return defaults[i].port;
	return "";
}

/* One allocation holds the candidate and its strings. */
static struct candidate *new_candidate(const struct conf_entry *line)
{
	const char *port = missing_port(line);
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

static struct static_entry *find(const DAT_PROVIDER_INFO *key)
{
	struct static_entry *const *node = tfind(key, &entries_by_key, key_compare);
	return node ? *node : NULL;
}

static struct static_entry *find_or_add(const DAT_PROVIDER_INFO *key)
{
	struct static_entry *entry = find(key);
	if (entry)
		return entry;
	entry = calloc(1, sizeof(*entry));
	if (!entry)
		return NULL;
	entry->key = *key;
	STAILQ_INIT(&entry->candidates);
	if (!tsearch(entry, &entries_by_key, key_compare)) {
		free(entry);
		return NULL;
	}
	STAILQ_INSERT_TAIL(&entries_in_file_order, entry, link);
	entry_count++;
	return entry;
}

static void add_line(const struct conf_entry *line)
{
	if (line->is_kernel || !line->is_default) {
		registry_log(TOPIC_STATIC_REGISTRY, "%s: line %zu is not offered, being %s", line->key.ia_name,
			     line->line_number, line->is_kernel ? "for the kernel" : "nondefault");
		return;
	}
	struct candidate *candidate = new_candidate(line);
	struct static_entry *entry = candidate ? find_or_add(&line->key) : NULL;
	if (!entry) {
		free(candidate);
		registry_log(TOPIC_ERROR, "%s: left out for lack of memory", line->key.ia_name);
		return;
	}
	STAILQ_INSERT_TAIL(&entry->candidates, candidate, link);
}

static void add_what_the_machine_has(void)
{
	registry_log(TOPIC_GENERAL, "there is no dat.conf: offering what this machine has");
	struct rdma_ports ports = rdma_ports_read(RDMA_DEVICES_FOLDER);
	conf_machine_fabrics(&ports, add_line);
	free(ports.all);
	untried_count = entry_count;
	conf_machine_soft(add_line);
}

/* If this fails, another thread may be reading the file: leave the entries alone. */
static bool read_configuration_once(void)
{
	static enum conf_result result = CONF_TRY_AGAIN;
	lock_tables();
	if (result == CONF_TRY_AGAIN) {
		result = conf_file_read(conf_usual_paths, add_line);
		if (result == CONF_ABSENT)
			add_what_the_machine_has();
	}
	const bool is_done = result != CONF_TRY_AGAIN;
	unlock_tables();
	return is_done;
}

static void unlist(struct static_entry *entry)
{
	lock_tables();
	STAILQ_REMOVE(&entries_in_file_order, entry, static_entry, link);
	entry_count--;
	unlock_tables();
}

/* Programs take the first listed entry that opens. One that names its adapter is spared these opens. */
static void unlist_unfit_guesses(void)
{
	if (untried_count == 0)
		return;
	NO_CANCELLATION;
	lock_providers();
	struct static_entry *next = STAILQ_FIRST(&entries_in_file_order);
	for (DAT_COUNT left = untried_count; left > 0 && next; left--) {
		struct static_entry *entry = next;
		next = STAILQ_NEXT(entry, link);
		struct trial trial = trial_run(entry->key.ia_name);
		if (trial.status == DAT_SUCCESS)
			continue;
		registry_log(TOPIC_STATIC_REGISTRY, "%s: not listed, as %s returns %#x", entry->key.ia_name,
			     trial.last_call, trial.status);
		unlist(entry);
	}
	untried_count = 0;
	unlock_providers();
}

struct static_entry *static_registry_find(const DAT_PROVIDER_INFO *key)
{
	return read_configuration_once() ? find(key) : NULL;
}

/* A fault is an error the first time that it is met, and a detail after that. */
static enum log_topic topic_of_fault(struct candidate *candidate)
{
	enum log_topic topic = candidate->reported ? TOPIC_STATIC_REGISTRY : TOPIC_ERROR;
	candidate->reported = true;
	return topic;
}

static bool start_candidate(struct static_entry *entry, struct candidate *candidate)
{
	const char *name = entry->key.ia_name;
	const char *cause = NULL;
	enum library_result result = library_load(&entry->library, candidate->file, RTLD_GLOBAL, &cause);
	if (result != LIBRARY_LOADED) {
		/* Stock files name libraries that few machines have, and programs try every entry. */
		enum log_topic topic = result == LIBRARY_ABSENT ? TOPIC_STATIC_REGISTRY : topic_of_fault(candidate);
		registry_log(topic, "%s: cannot load %s: %s", name, candidate->file, cause);
		return false;
	}
	registry_log(TOPIC_PROVIDER_CALL, "%s: starting %s with \"%s\"", name, candidate->file, candidate->parameters);
	entry->library.init(&entry->key, candidate->parameters);
	if (!dynamic_registry_contains(&entry->key))
		registry_log(topic_of_fault(candidate), "%s: %s offers no adapter for the parameters \"%s\"", name,
			     candidate->file, candidate->parameters);
	return true;
}

static bool start(struct static_entry *entry)
{
	for (struct candidate *next = STAILQ_FIRST(&entry->candidates); next; next = STAILQ_NEXT(next, link))
		if (start_candidate(entry, next))
			return true;
	return false;
}

static void stop(const struct static_entry *entry)
{
	registry_log(TOPIC_PROVIDER_CALL, "%s: stopping its provider", entry->key.ia_name);
	if (entry->library.fini)
		entry->library.fini(&entry->key);
	/* A registration that was left behind points into the library. */
	if (!dynamic_registry_contains(&entry->key))
		library_unload(&entry->library);
}

bool static_entry_acquire(struct static_entry *entry)
{
	if (entry->users == 0 && !start(entry))
		return false;
	entry->users++;
	return true;
}

void static_entry_release(struct static_entry *entry)
{
	if (--entry->users == 0)
		stop(entry);
}

DAT_RETURN dat_registry_list_providers(DAT_COUNT max_to_return, DAT_COUNT *entries_returned, DAT_PROVIDER_INFO *list[])
{
	if (!entries_returned)
		return invalid_parameter(DAT_INVALID_ARG2);
	if (!read_configuration_once())
		return failure(DAT_INSUFFICIENT_RESOURCES, DAT_NO_SUBTYPE);
	unlist_unfit_guesses();
	if (max_to_return <= 0) {
		/* Programs size their list by this failure. */
		*entries_returned = entry_count;
		return invalid_parameter(DAT_INVALID_ARG1);
	}
	if (!list)
		return invalid_parameter(DAT_INVALID_ARG3);

	DAT_COUNT count = max_to_return < entry_count ? max_to_return : entry_count;
	for (DAT_COUNT i = 0; i < count; i++)
		if (!list[i])
			return invalid_parameter(DAT_INVALID_ARG3);
	const struct static_entry *entry = STAILQ_FIRST(&entries_in_file_order);
	for (DAT_COUNT i = 0; i < count; i++, entry = STAILQ_NEXT(entry, link))
		*list[i] = entry->key;
	*entries_returned = count;
	return DAT_SUCCESS;
}
