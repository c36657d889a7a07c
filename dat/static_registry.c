#include "dat/static_registry.h"

#include "dat/conf/key.h"
#include "dat/conf/machine.h"
#include "dat/util/log.h"

#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static void *entries_by_key;
static STAILQ_HEAD(, static_entry) entries_in_file = STAILQ_HEAD_INITIALIZER(entries_in_file);
static atomic_bool discovers;

static struct static_entry *find(const DAT_PROVIDER_INFO *key)
{
	lock_tables();
	struct static_entry *const *node = tfind(key, &entries_by_key, key_compare);
	struct static_entry *entry = node ? *node : NULL;
	unlock_tables();
	return entry;
}

/* The caller has locked the tables. */
static struct static_entry *find_or_add(const struct conf_entry *line)
{
	struct static_entry *made = calloc(1, sizeof(*made));
	if (!made)
		return NULL;
	made->key = line->key;
	made->is_fallback = line->is_fallback;
	STAILQ_INIT(&made->lines);
	struct static_entry *const *node = tsearch(made, &entries_by_key, key_compare);
	struct static_entry *entry = node ? *node : NULL;
	if (entry != made)
		free(made);
	return entry;
}

/* Returns whether the entry keeps the candidate. */
typedef bool candidate_placer(struct static_entry *entry, struct candidate *candidate);

static bool place_last(struct static_entry *entry, struct candidate *candidate)
{
	if (STAILQ_EMPTY(&entry->lines))
		STAILQ_INSERT_TAIL(&entries_in_file, entry, link);
	STAILQ_INSERT_TAIL(&entry->lines, candidate, link);
	return true;
}

static bool place_first(struct static_entry *entry, struct candidate *candidate)
{
	if (entry->discovered)
		return false;
	STAILQ_NEXT(candidate, link) = STAILQ_FIRST(&entry->lines);
	entry->discovered = candidate;
	return true;
}

static struct static_entry *add(const struct conf_entry *line, candidate_placer *place)
{
	struct candidate *candidate = candidate_new(line);
	lock_tables();
	struct static_entry *entry = candidate ? find_or_add(line) : NULL;
	const bool is_kept = entry && place(entry, candidate);
	unlock_tables();
	if (!is_kept)
		free(candidate);
	if (!entry)
		registry_log(TOPIC_ERROR, "%s: left out for lack of memory", line->key.ia_name);
	return entry;
}

static void add_line(const struct conf_entry *line)
{
	if (line->is_kernel || !line->is_default)
		registry_log(TOPIC_STATIC_REGISTRY, "%s: line %zu is not offered, being %s", line->key.ia_name,
			     line->line_number, line->is_kernel ? "for the kernel" : "nondefault");
	else
		add(line, place_last);
}

/* The message quotes nothing, since whoever set the variables may not be trusted with the program's output. */
static void report_ignored_variables(void)
{
	if (!getauxval(AT_SECURE))
		return;
	for (char **variable = environ; variable && *variable; variable++) {
		if (fnmatch("DA@(T|PL)_*=?*", *variable, FNM_EXTMATCH) == 0) {
			registry_log(TOPIC_ERROR,
				     "this program is set-uid, set-gid or has file capabilities, so it ignores the "
				     "DAT_ and DAPL_ variables that are set (unset them, or run a copy that has no "
				     "such privilege)");
			return;
		}
	}
}

/* Only one thread reads, since the file may be a pipe. */
bool static_registry_read(void)
{
	static _Atomic enum conf_result result = CONF_TRY_AGAIN;
	static struct recursive_lock lock;
	if (result != CONF_TRY_AGAIN)
		return true;
	recursive_lock_acquire(&lock);
	if (result == CONF_TRY_AGAIN) {
		const enum conf_result read = conf_file_read(conf_usual_paths, add_line);
		if (read == CONF_ABSENT)
			registry_log(TOPIC_GENERAL, "there is no dat.conf: offering what this machine has");
		discovers = read == CONF_ABSENT || conf_machine_is_wanted();
		if (read != CONF_TRY_AGAIN)
			report_ignored_variables();
		result = read;
	}
	recursive_lock_release(&lock);
	return result != CONF_TRY_AGAIN;
}

struct scan {
	struct conf_visitor visitor;
	entry_visitor *visit;
	void *context;
};

/* Adds the interface to the name ofa-v2-iwarp, when an earlier scan has given that name to another interface. */
static void qualify_name(struct conf_entry *line)
{
	const size_t length = strlen(line->key.ia_name);
	snprintf(line->key.ia_name + length, sizeof(line->key.ia_name) - length, "-%.*s",
		 (int)strcspn(line->parameters, " "), line->parameters);
}

static void add_discovered(struct conf_visitor *visitor, const struct conf_entry *found)
{
	const struct scan *scan = (struct scan *)visitor;
	const struct static_entry *known = find(&found->key);
	const struct candidate *namesake = known ? known->discovered : NULL;
	struct conf_entry line = *found;
	/* An entry named soft in the file outranks the discovered one. */
	if (line.is_fallback && known && !STAILQ_EMPTY(&known->lines))
		return;
	if (namesake && strcmp(namesake->parameters, line.parameters) != 0)
		qualify_name(&line);
	struct static_entry *entry = add(&line, place_first);
	if (entry && scan->visit)
		scan->visit(entry, scan->context);
}

void static_registry_visit_machine(entry_visitor *visit, void *context)
{
	if (!discovers)
		return;
	struct scan scan = { { .entry = add_discovered }, visit, context };
	struct rdma_ports ports = rdma_ports_read(RDMA_DEVICES_FOLDER);
	conf_machine_fabrics(&ports, &scan.visitor);
	free(ports.all);
	conf_machine_soft(&scan.visitor);
}

void static_registry_visit_file(entry_visitor *visit, void *context)
{
	for (struct static_entry *entry = STAILQ_FIRST(&entries_in_file); entry; entry = STAILQ_NEXT(entry, link))
		visit(entry, context);
}

struct static_entry *static_registry_find(const DAT_PROVIDER_INFO *key)
{
	struct static_entry *entry = find(key);
	if (!discovers || (entry && entry->discovered))
		return entry;
	static_registry_visit_machine(NULL, NULL);
	return find(key);
}
