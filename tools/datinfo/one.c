/* All about one name. */
#include "tools/datinfo/commands.h"

#include "dat/conf/key.h"
#include "tools/datinfo/attributes.h"

#include <err.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Stock files show a line's provider in its name. */
static enum provider provider_meant_by(const char *name)
{
	static const struct {
		const char *pattern;
		enum provider provider;
	} customs[] = {
		{ "*soft*", PROVIDER_SOFT },  { "*-[0-9]u", PROVIDER_UCM }, { "*ucm*", PROVIDER_UCM },
		{ "*-[0-9]s", PROVIDER_SCM }, { "*scm*", PROVIDER_SCM },    { "*[0-9]-[0-9]", PROVIDER_SCM },
	};
	for (size_t i = 0; i < sizeof(customs) / sizeof(*customs); i++)
		if (fnmatch(customs[i].pattern, name, FNM_CASEFOLD) == 0)
			return customs[i].provider;
	return PROVIDER_CMA;
}

static bool needs_another_line(enum cause cause)
{
	return cause == CAUSE_UNKNOWN_NAME || cause == CAUSE_LIBRARY_MISSING || cause == CAUSE_NO_DEVICE ||
	       cause == CAUSE_NO_PORT || cause == CAUSE_NO_INTERFACE || cause == CAUSE_NO_RDMA ||
	       cause == CAUSE_WRONG_FABRIC;
}

static bool works(struct entry *entry, const struct rdma_ports *ports)
{
	struct query query = { 0 };
	examine(entry, ports, &query);
	query_close(&query);
	return !entry->cause;
}

/* The provider counts most, then the device. Among equals, one that other hosts can reach is better. */
static int likeness(const char *name, enum provider provider, const struct entry *candidate)
{
	const char *parameters = candidate->line.parameters;
	char *pattern = text("*-%.*s?(-*)", (int)strcspn(parameters, " "), parameters);
	const bool names_its_device = fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
	free(pattern);
	return (candidate->provider == provider ? 4 + 2 * names_its_device : 0) + !candidate->line.is_fallback;
}

/* Of the machine's own entries that work, the first that is most like the one wanted. */
static const struct entry *best_substitute(const struct entry *wanted, const struct catalogue *machine,
					   const struct rdma_ports *ports)
{
	const char *name = wanted->line.key.ia_name;
	const enum provider provider = wanted->provider ? wanted->provider : provider_meant_by(name);
	const struct entry *best = NULL;
	for (size_t i = 0; i < machine->entry_count; i++) {
		struct entry *entry = &machine->entries[i];
		if ((!best || likeness(name, provider, entry) > likeness(name, provider, best)) && works(entry, ports))
			best = entry;
	}
	return best;
}

static struct entry *find_in_other_case(const struct catalogue *catalogue, const char *name)
{
	for (size_t i = 0; i < catalogue->entry_count; i++) {
		const char *other = catalogue->entries[i].line.key.ia_name;
		if (strcasecmp(other, name) == 0)
			return catalogue_find(catalogue, other);
	}
	return NULL;
}

/* `similar` is the entry whose name differs only in case, or null. */
static char *line_to_serve(const struct entry *wanted, struct entry *similar, const struct catalogue *machine,
			   const struct rdma_ports *ports)
{
	const char *name = wanted->line.key.ia_name;
	const struct entry *substitute = similar && works(similar, ports)
						 ? similar
						 : best_substitute(similar ? similar : wanted, machine, ports);
	char *written = NULL;
	size_t size;
	FILE *stream = substitute ? open_memstream(&written, &size) : NULL;
	if (stream) {
		struct conf_entry line = substitute->line;
		key_set_name(&line.key, name);
		entry_write(stream, &line);
		fclose(stream);
	}
	return written;
}

static struct entry unknown_entry(const char *name, const struct entry *similar)
{
	struct conf_entry line = { .library = "", .parameters = "" };
	if (!key_set_name(&line.key, name))
		errx(EXIT_FAILURE, "a name has at most %d bytes", DAT_NAME_MAX_LENGTH - 1);
	struct entry entry = entry_from(&line);
	entry_set_cause(
		&entry, CAUSE_UNKNOWN_NAME, text("no entry has this name"),
		similar ? text("case matters, so ask for %s or add a line to dat.conf", similar->line.key.ia_name)
			: text("add a line to dat.conf, or use a name that datinfo lists"));
	return entry;
}

/* The process has one registry for the file's entries and the machine's, so the latter get names that no file has. */
static void give_both_to_registry(const struct entry *wanted, const struct catalogue *file,
				  const struct catalogue *machine)
{
	struct catalogue both = { .entry_count = 1 };
	both.entries = resize(NULL, 1 + file->entry_count + machine->entry_count, sizeof(*both.entries));
	both.entries[0] = *wanted;
	/* Its provider may open another of the file's entries. */
	for (size_t i = 0; i < file->entry_count; i++)
		if (strcmp(file->entries[i].line.key.ia_name, wanted->line.key.ia_name) != 0)
			both.entries[both.entry_count++] = file->entries[i];
	for (size_t i = 0; i < machine->entry_count; i++) {
		snprintf(machine->entries[i].line.key.ia_name, DAT_NAME_MAX_LENGTH, "datinfo's substitute %zu", i);
		both.entries[both.entry_count++] = machine->entries[i];
	}
	catalogue_give_to_registry(&both);
	free(both.entries);
}

bool show_one(struct request *request, const char *name)
{
	struct report *report = &request->report;
	struct entry *found = catalogue_find(&request->catalogue, name);
	struct entry *similar = found ? NULL : find_in_other_case(&request->catalogue, name);
	struct entry unknown = unknown_entry(name, similar);
	struct entry *entry = found ? found : &unknown;
	struct catalogue machine = catalogue_propose(&request->ports);
	struct query query = { 0 };
	give_both_to_registry(entry, &request->catalogue, &machine);
	examine(entry, &request->ports, &query);
	char *suggestion =
		needs_another_line(entry->cause) ? line_to_serve(entry, similar, &machine, &request->ports) : NULL;

	report_begin_group(report, NULL);
	report_setup(request);
	report_problems(request);
	report_entry(report, entry);
	if (report->is_json)
		report_string(report, "suggested_line", suggestion);
	else if (suggestion)
		printf("\nThis line would serve that name here:\n%s\n", suggestion);
	if (query.handle)
		report_attributes(report, &query);
	if (entry->provider != PROVIDER_OTHER && !needs_another_line(entry->cause))
		report_settings(report, entry->provider);
	report_end_group(report);

	bool is_usable = !entry->cause;
	free(suggestion);
	query_close(&query);
	catalogue_free(&machine);
	entry_free(&unknown);
	return is_usable;
}
