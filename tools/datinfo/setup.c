/* What every answer begins with. */
#include "tools/datinfo/commands.h"

#include "dapl/provider/settings.h"
#include "tools/datinfo/diagnose.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *registry_path(void)
{
	Dl_info found;
	return dladdr(dlsym(RTLD_NEXT, "dat_ia_openv"), &found) ? realpath(found.dli_fname, NULL) : NULL;
}

static bool is_read(const char *name)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (strcmp(name, setting_name(setting)) == 0)
			return true;
	return fnmatch("DAT_@(OVERRIDE|DISCOVER|DBG_TYPE|DBG_DEST)", name, FNM_EXTMATCH) == 0;
}

/* Such a variable is misspelt, or tunes a part of DAPL 2.1.10 that Dapple does not have. */
static void report_unread_variables(struct report *report)
{
	if (report->is_json)
		report_begin_list(report, "unread_variables");
	for (char **variable = environ; *variable; variable++) {
		char *name = text("%.*s", (int)strcspn(*variable, "="), *variable);
		if (fnmatch("DA@(T|PL)_*", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0 && !is_read(name)) {
			if (report->is_json)
				report_string(report, NULL, name);
			else
				printf("ignored:       %s is set, but Dapple has no such variable\n", name);
		}
		free(name);
	}
	if (report->is_json)
		report_end_list(report);
}

void report_setup(struct request *request)
{
	struct report *report = &request->report;
	const char *path = request->catalogue.path;
	char *registry = registry_path();
	char *limit = locked_memory_limit();
	if (report->is_json) {
		report_string(report, "file", path);
		report_flag(report, "is_override", request->is_override);
		report_flag(report, "discovers", request->discovers);
		report_string(report, "registry", registry);
		report_string(report, "locked_memory", limit);
	} else {
		printf("dat.conf:      %s%s%s\n", path ? path : "none, so the registry offers what this machine has",
		       request->is_override ? " (from DAT_OVERRIDE)" : "",
		       path && request->discovers ? ", after this machine's ports (DAT_DISCOVER)" : "");
		printf("registry:      %s\nlocked memory: %s\n", registry ? registry : "unknown", limit);
	}
	report_unread_variables(report);
	if (!report->is_json)
		putchar('\n');
	free(registry);
	free(limit);
}

static void report_problem(struct request *request, size_t line_number, const char *message)
{
	struct report *report = &request->report;
	if (report->is_json) {
		report_begin_group(report, NULL);
		report_number(report, "line", line_number);
		report_string(report, "message", message);
		report_end_group(report);
		return;
	}
	fflush(stdout);
	if (line_number)
		fprintf(stderr, "%s:%zu: %s\n", request->catalogue.path, line_number, message);
	else
		fprintf(stderr, "%s: %s\n", request->catalogue.path, message);
}

void report_problems(struct request *request)
{
	const struct catalogue *catalogue = &request->catalogue;
	if (request->report.is_json)
		report_begin_list(&request->report, "problems");
	for (size_t i = 0; i < catalogue->problem_count; i++)
		report_problem(request, catalogue->problems[i].line_number, catalogue->problems[i].message);
	if (request->report.is_json)
		report_end_list(&request->report);
}
