/* Examining every entry, for a table, for JSON or for a new dat.conf. */
#include "tools/datinfo/commands.h"

#include "tools/datinfo/attributes.h"

#include <stdlib.h>
#include <string.h>

enum {
	COLUMNS = 7,
	WIDEST_COLUMN = 64,
};

struct row {
	const char *cells[COLUMNS];
};

static const struct row heading = { { "NAME", "PROVIDER", "DEVICE", "PORT", "LINK", "STATE", "ADDRESS" } };

/* Returns whether any is usable. */
static bool examine_all(const struct request *request)
{
	const struct catalogue *catalogue = &request->catalogue;
	bool any_works = false;
	catalogue_give_to_registry(catalogue);
	for (size_t i = 0; i < catalogue->entry_count; i++) {
		struct query query = { 0 };
		examine(&catalogue->entries[i], &request->ports, &query);
		query_close(&query);
		any_works |= !catalogue->entries[i].cause;
	}
	return any_works;
}

/* The row's port is in a static buffer, which the next call overwrites. */
static struct row row_of(const struct entry *entry)
{
	static char port[24];
	snprintf(port, sizeof(port), "%ld", entry->port_number);
	struct row row = { { entry->line.key.ia_name, entry_provider_name(entry), entry->device,
			     entry->port_number > 0 ? port : NULL, entry_link_name(entry), entry_state_name(entry),
			     entry->address } };
	if (entry->provider == PROVIDER_UCM && !entry->cause)
		row.cells[COLUMNS - 1] = "per-open";
	for (size_t i = 0; i < COLUMNS; i++)
		if (!row.cells[i] || !*row.cells[i])
			row.cells[i] = "-";
	return row;
}

static void widen(int widths[COLUMNS], struct row row)
{
	for (size_t i = 0; i < COLUMNS; i++) {
		int length = (int)strnlen(row.cells[i], WIDEST_COLUMN);
		widths[i] = length > widths[i] ? length : widths[i];
	}
}

static void print_cells(const int widths[COLUMNS], struct row row)
{
	for (size_t i = 0; i < COLUMNS; i++)
		printf("%-*s  ", widths[i], row.cells[i]);
}

static void print_table(const struct catalogue *catalogue)
{
	int widths[COLUMNS] = { 0 };
	widen(widths, heading);
	for (size_t i = 0; i < catalogue->entry_count; i++)
		widen(widths, row_of(&catalogue->entries[i]));
	print_cells(widths, heading);
	puts("STATUS");
	for (size_t i = 0; i < catalogue->entry_count; i++) {
		const struct entry *entry = &catalogue->entries[i];
		print_cells(widths, row_of(entry));
		if (entry->cause)
			printf("%s; %s\n", entry->problem, entry->remedy);
		else
			puts("ok");
	}
}

static void report_entries(struct report *report, const struct catalogue *catalogue)
{
	report_begin_list(report, "entries");
	for (size_t i = 0; i < catalogue->entry_count; i++) {
		report_begin_group(report, NULL);
		report_entry(report, &catalogue->entries[i]);
		report_end_group(report);
	}
	report_end_list(report);
}

bool show_all(struct request *request)
{
	const struct catalogue *catalogue = &request->catalogue;
	bool any_works = examine_all(request);
	report_begin_group(&request->report, NULL);
	report_setup(request);
	report_problems(request);
	if (request->report.is_json) {
		report_entries(&request->report, catalogue);
	} else if (catalogue->entry_count > 0) {
		print_table(catalogue);
		if (!any_works && catalogue->path)
			puts("\nNo entry is usable. datinfo --generate prints a dat.conf for this machine.");
		if (!any_works && !request->discovers)
			puts("Or set DAT_DISCOVER=1, and programs are offered this machine's ports ahead of the file's "
			     "entries.");
	}
	report_end_group(&request->report);
	return any_works;
}

bool generate(struct request *request)
{
	bool any_works = examine_all(request);
	puts("# Written by datinfo --generate; see dat.conf(5).\n"
	     "# The soft entries need no RDMA device. The one on lo reaches this host alone,\n"
	     "# so it is a fallback: it opens by name, but is listed only when nothing else is.");
	for (size_t i = 0; i < request->catalogue.entry_count; i++) {
		const struct entry *entry = &request->catalogue.entries[i];
		if (entry->cause)
			printf("# Not usable: %s; %s.\n# ", entry->problem, entry->remedy);
		entry_write(stdout, &entry->line);
		putchar('\n');
	}
	return any_works;
}
