/* Finding the mistakes in a file, whatever devices this machine has. */
#include "tools/datinfo/commands.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#define WARNING "warning: "

/* A line that only dat_ia_openv can ask for, or that an earlier one hides, may be meant so. */
static void add_finding(struct catalogue *catalogue, const struct entry *entry)
{
	bool is_error = entry->cause == CAUSE_LIBRARY_MISSING || entry->cause == CAUSE_LIBRARY_UNUSABLE;
	bool is_harmless =
		entry->cause == CAUSE_NOT_OFFERED || (entry->cause == CAUSE_LIBRARY_MISSING && entry_is_mcm(entry));
	if (entry->cause && !is_harmless)
		catalogue_add_problem(catalogue, entry->line.line_number,
				      text("%s%s: %s; %s", is_error ? "" : WARNING, entry->line.key.ia_name,
					   entry->problem, entry->remedy));
}

static int compare_lines(const void *left, const void *right)
{
	size_t first = ((const struct problem *)left)->line_number;
	size_t second = ((const struct problem *)right)->line_number;
	return (first > second) - (first < second);
}

bool check(struct request *request)
{
	struct catalogue *catalogue = &request->catalogue;
	struct report *report = &request->report;
	if (!catalogue->path)
		errx(EXIT_FAILURE, "there is no dat.conf to check");

	size_t offered = 0;
	for (size_t i = 0; i < catalogue->entry_count; i++) {
		add_finding(catalogue, &catalogue->entries[i]);
		offered += !catalogue->entries[i].cause;
	}
	if (catalogue->problem_count > 0)
		qsort(catalogue->problems, catalogue->problem_count, sizeof(*catalogue->problems), compare_lines);
	if (offered == 0 && catalogue->entry_count > 0)
		catalogue_add_problem(catalogue, 0, text("dat_ia_open can use none of its entries"));
	size_t warnings = 0;
	for (size_t i = 0; i < catalogue->problem_count; i++)
		warnings += strncmp(catalogue->problems[i].message, WARNING, strlen(WARNING)) == 0;
	size_t errors = catalogue->problem_count - warnings;

	report_begin_group(report, NULL);
	report_problems(request);
	if (report->is_json) {
		report_string(report, "file", catalogue->path);
		report_number(report, "entries", catalogue->entry_count);
		report_number(report, "errors", errors);
		report_number(report, "warnings", warnings);
	} else {
		printf("%s: entries %zu, errors %zu, warnings %zu\n", catalogue->path, catalogue->entry_count, errors,
		       warnings);
	}
	report_end_group(report);
	return errors == 0;
}
