#include "tools/datinfo/report.h"

#include "tools/common/json.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	VALUE_COLUMN = 40
};

static int text_indent(const struct report *report)
{
	return 2 * (report->depth - 1);
}

/* Without printf, as a look inside a large job writes hundreds of thousands of lines. */
static void begin_json_line(const struct report *report)
{
	putchar_unlocked('\n');
	for (int i = 0; i < 2 * report->depth; i++)
		putchar_unlocked(' ');
}

static void begin_json_value(struct report *report, const char *name)
{
	if (report->depth > 0 && !report->is_first)
		putchar_unlocked(',');
	if (report->depth > 0)
		begin_json_line(report);
	report->is_first = false;
	if (name) {
		json_print_string(name);
		fputs_unlocked(": ", stdout);
	}
}

static void write_bare(struct report *report, const char *name, const char *value)
{
	if (report->is_json) {
		begin_json_value(report, name);
		fputs_unlocked(value, stdout);
	} else {
		printf("%*s%-*s %s\n", text_indent(report), "", VALUE_COLUMN - text_indent(report), name, value);
	}
}

static void begin(struct report *report, const char *name, const char *bracket)
{
	if (report->is_json)
		write_bare(report, name, bracket);
	else if (name)
		printf("\n%*s%s\n", text_indent(report), "", name);
	report->depth++;
	report->is_first = true;
}

static void end(struct report *report, const char *bracket)
{
	report->depth--;
	if (report->is_json && !report->is_first)
		begin_json_line(report);
	if (report->is_json)
		printf("%s%s", bracket, report->depth == 0 ? "\n" : "");
	report->is_first = false;
}

void report_begin_group(struct report *report, const char *name)
{
	begin(report, name, "{");
}

void report_end_group(struct report *report)
{
	end(report, "}");
}

void report_begin_list(struct report *report, const char *name)
{
	begin(report, name, "[");
}

void report_end_list(struct report *report)
{
	end(report, "]");
}

void report_string(struct report *report, const char *name, const char *value)
{
	if (report->is_json) {
		begin_json_value(report, name);
		json_print_string(value);
	} else if (value) {
		write_bare(report, name, value);
	}
}

void report_number(struct report *report, const char *name, uint64_t value)
{
	char digits[24];
	snprintf(digits, sizeof(digits), "%" PRIu64, value);
	write_bare(report, name, digits);
}

void report_flag(struct report *report, const char *name, bool value)
{
	write_bare(report, name, value ? "true" : "false");
}
