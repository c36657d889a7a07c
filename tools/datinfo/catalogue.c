#include "tools/datinfo/catalogue.h"

#include "dat/conf/key.h"
#include "dat/conf/machine.h"
#include "dat/library.h"

#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A file with more problems than this is no dat.conf, so the rest are left out. */
enum {
	MAX_PROBLEMS = 1000
};

/* The reader's callbacks carry no context. */
static struct catalogue *filling;

static void add_entry(struct catalogue *catalogue, const struct conf_entry *line)
{
	size_t count = catalogue->entry_count++;
	if ((count & (count - 1)) == 0) /* The room doubles at each power of two. */
		catalogue->entries = resize(catalogue->entries, 2 * count + 1, sizeof(*catalogue->entries));
	catalogue->entries[count] = entry_from(line);
}

static void on_entry(struct conf_visitor *visitor, const struct conf_entry *line)
{
	(void)visitor;
	add_entry(filling, line);
}

void catalogue_add_problem(struct catalogue *catalogue, size_t line_number, char *message)
{
	catalogue->problems = resize(catalogue->problems, catalogue->problem_count + 1, sizeof(*catalogue->problems));
	catalogue->problems[catalogue->problem_count++] = (struct problem){ line_number, message };
}

static void on_problem(struct conf_visitor *visitor, size_t line_number, const char *message)
{
	(void)visitor;
	if (filling->problem_count < MAX_PROBLEMS)
		catalogue_add_problem(filling, line_number, text("%s", message));
	else if (filling->problem_count == MAX_PROBLEMS)
		catalogue_add_problem(filling, line_number, text("too many problems to report the rest"));
}

static struct conf_visitor filler = { on_entry, on_problem };

static void read_file(void)
{
	const size_t earlier_count = filling->entry_count;
	int error = conf_file_visit(filling->path, &filler);
	if (error)
		catalogue_add_problem(filling, 0, text("cannot read it: %s", conf_file_strerror(error)));
	else if (filling->entry_count == earlier_count)
		catalogue_add_problem(
			filling, 0,
			text("it has no entries, so no adapter is offered; datinfo --generate writes some"));
}

static void check_fields(struct entry *entry)
{
	const struct conf_entry *line = &entry->line;
	if (line->is_kernel)
		entry_set_cause(entry, CAUSE_NOT_OFFERED, text("the line is for the kernel"),
				text("programs need a line with u2.0 in field 2"));
	else if (!line->is_default)
		entry_set_cause(entry, CAUSE_NOT_OFFERED, text("a nondefault line is not offered"),
				text("write default in field 4"));
	else if (line->key.dapl_version_major != DAT_VERSION_MAJOR || line->key.dapl_version_minor != DAT_VERSION_MINOR)
		entry_set_cause(
			entry, CAUSE_API_VERSION,
			text("dat_ia_open asks for u2.0, not u%u.%u", line->key.dapl_version_major,
			     line->key.dapl_version_minor),
			text("keep the line for programs of that version, and use a u2.0 entry for the others"));
	else if (line->key.is_thread_safe)
		entry_set_cause(entry, CAUSE_THREAD_SAFETY, text("dat_ia_open asks for nonthreadsafe"),
				text("keep the line if a program asks for threadsafe, and add one with nonthreadsafe"));
}

/* Loads with RTLD_LOCAL, or our scm's symbols would take the calls of a DAPL 2.1.10 scm that another line names. */
static void check_library(struct entry *entry)
{
	const char *file = entry->line.library;
	struct library *library;
	const char *reason = NULL;
	enum library_result result = library_load(file, RTLD_LOCAL, &library, &reason);
	Dl_info found;
	if (result == LIBRARY_ABSENT && entry_is_mcm(entry))
		entry_set_cause(entry, CAUSE_LIBRARY_MISSING, text("%s is not installed", file),
				text("only a Xeon Phi needs it, and the line does no harm"));
	else if (result == LIBRARY_ABSENT)
		entry_set_cause(entry, CAUSE_LIBRARY_MISSING, text("%s is not installed", file),
				text("install it, or correct field 5"));
	else if (result == LIBRARY_UNUSABLE)
		entry_set_cause(entry, CAUSE_LIBRARY_UNUSABLE, text("cannot load %s: %s", file, reason),
				text("name a DAT 2.0 provider for this machine in field 5"));
	else if (dladdr((void *)library->init, &found))
		entry->library_path = realpath(found.dli_fname, NULL);
}

static int compare_keys_then_places(const void *left, const void *right, void *entries)
{
	const size_t first = *(const size_t *)left;
	const size_t second = *(const size_t *)right;
	const struct entry *all = entries;
	int order = key_compare(&all[first].line.key, &all[second].line.key);
	return order ? order : (first > second) - (first < second);
}

/* Of the lines with one key, the registry uses the first whose library loads. */
static void check_duplicates(const struct catalogue *catalogue)
{
	size_t *order = resize(NULL, catalogue->entry_count + 1, sizeof(*order));
	for (size_t i = 0; i < catalogue->entry_count; i++)
		order[i] = i;
	qsort_r(order, catalogue->entry_count, sizeof(*order), compare_keys_then_places, catalogue->entries);

	const struct entry *in_use = NULL;
	for (size_t i = 0; i < catalogue->entry_count; i++) {
		struct entry *entry = &catalogue->entries[order[i]];
		if (entry->cause)
			continue;
		if (!in_use || key_compare(&in_use->line.key, &entry->line.key) != 0)
			in_use = entry;
		else if (in_use->line.line_number)
			entry_set_cause(entry, CAUSE_DUPLICATE,
					text("line %zu has this name and is used instead", in_use->line.line_number),
					text("rename or remove one"));
		else
			entry_set_cause(entry, CAUSE_DUPLICATE,
					text("a port of this machine has this name and is used instead"),
					text("rename the line, or unset DAT_DISCOVER"));
	}
	free(order);
}

static void check_lines(const struct catalogue *catalogue)
{
	for (size_t i = 0; i < catalogue->entry_count; i++) {
		struct entry *entry = &catalogue->entries[i];
		check_fields(entry);
		if (!entry->cause)
			check_library(entry);
	}
	check_duplicates(catalogue);
}

static void add_soft_on(const struct interface *interface, void *context)
{
	struct catalogue *catalogue = context;
	char *name = text("soft-%s", interface->name);
	if (!interface->is_loopback && !catalogue_find(catalogue, name)) {
		char *parameters = text("%s 0", interface->name);
		struct conf_entry line = catalogue_find(catalogue, "soft")->line;
		line.parameters = parameters;
		line.is_fallback = false;
		key_set_name(&line.key, name);
		add_entry(catalogue, &line);
		check_library(&catalogue->entries[catalogue->entry_count - 1]);
		free(parameters);
	}
	free(name);
}

struct catalogue catalogue_propose(const struct rdma_ports *ports)
{
	struct catalogue catalogue = catalogue_read(NULL, ports);
	interface_visit_ipv4(add_soft_on, &catalogue);
	return catalogue;
}

struct catalogue catalogue_read(const char *path, const struct rdma_ports *ports)
{
	struct catalogue catalogue = { .path = path };
	filling = &catalogue;
	if (ports)
		conf_machine_fabrics(ports, &filler);
	if (path)
		read_file();
	if (ports && !catalogue_find(&catalogue, "soft"))
		conf_machine_soft(&filler);
	filling = NULL;
	check_lines(&catalogue);
	return catalogue;
}

void catalogue_free(struct catalogue *catalogue)
{
	for (size_t i = 0; i < catalogue->entry_count; i++)
		entry_free(&catalogue->entries[i]);
	for (size_t i = 0; i < catalogue->problem_count; i++)
		free(catalogue->problems[i].message);
	free(catalogue->entries);
	free(catalogue->problems);
}

struct entry *catalogue_find(const struct catalogue *catalogue, const char *name)
{
	struct entry *namesake = NULL;
	for (size_t i = 0; i < catalogue->entry_count; i++) {
		struct entry *entry = &catalogue->entries[i];
		if (strcmp(entry->line.key.ia_name, name) != 0)
			continue;
		if (!entry->cause)
			return entry;
		if (!namesake)
			namesake = entry;
	}
	return namesake;
}

/* The registry gets a copy, since the file may have been a pipe, or there may be none. The copy stays open for it. */
void catalogue_give_to_registry(const struct catalogue *catalogue)
{
	int descriptor = memfd_create("dat.conf", MFD_CLOEXEC);
	FILE *copy = descriptor < 0 ? NULL : fdopen(descriptor, "w");
	if (!copy)
		err(EXIT_FAILURE, "cannot make a copy of dat.conf");
	for (size_t i = 0; i < catalogue->entry_count; i++) {
		if (!catalogue->entries[i].cause) {
			entry_write(copy, &catalogue->entries[i].line);
			fputc('\n', copy);
		}
	}
	char *path = text("/proc/self/fd/%d", descriptor);
	if (fflush(copy) != 0 || setenv("DAT_OVERRIDE", path, 1) != 0 || unsetenv("DAT_DISCOVER") != 0)
		err(EXIT_FAILURE, "cannot make a copy of dat.conf");
	free(path);
}
