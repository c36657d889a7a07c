#include "tools/datinfo/report.h"

#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
	VALUE_COLUMN = 40
};

static bool is_utf8(const char *value)
{
	iconv_t converter = iconv_open("UTF-16", "UTF-8");
	if (converter == (iconv_t)-1)
		return false;
	char *in = (char *)value;
	size_t left = strlen(value);
	for (size_t before = 0; left > 0 && left != before;) {
		char discarded[256];
		char *out = discarded;
		size_t room = sizeof(discarded);
		before = left;
		iconv(converter, &in, &left, &out, &room);
	}
	iconv_close(converter);
	return left == 0;
}

/* JSON must be Unicode, and dat.conf need not be. Other text is taken for Latin-1. */
static void write_json_string(const char *value)
{
	const bool is_unicode = is_utf8(value);
	putchar('"');
	for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
		if (*at == '"' || *at == '\\')
			printf("\\%c", *at);
		else if (*at < ' ' || (*at > '~' && !is_unicode))
			printf("\\u%04x", *at);
		else
			putchar(*at);
	}
	putchar('"');
}

static int text_indent(const struct report *report)
{
	return 2 * (report->depth - 1);
}

static void begin_json_value(struct report *report, const char *name)
{
	if (report->depth > 0)
		printf("%s\n%*s", report->is_first ? "" : ",", 2 * report->depth, "");
	report->is_first = false;
	if (name) {
		write_json_string(name);
		fputs(": ", stdout);
	}
}

static void write_bare(struct report *report, const char *name, const char *value)
{
	if (report->is_json) {
		begin_json_value(report, name);
		fputs(value, stdout);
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
		printf("\n%*s", 2 * report->depth, "");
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
	if (value && report->is_json) {
		begin_json_value(report, name);
		write_json_string(value);
	} else if (value || report->is_json) {
		write_bare(report, name, value ? value : "null");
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
