/* Writing nested names and values to standard output, as indented text or as JSON. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct report {
	bool is_json;
	int depth;
	bool is_first;
};

/* The name is null for the whole report, and for an item of a list. */
void report_begin_group(struct report *report, const char *name);
void report_end_group(struct report *report);
void report_begin_list(struct report *report, const char *name);
void report_end_list(struct report *report);

/* A null value is left out of text. */
void report_string(struct report *report, const char *name, const char *value);
void report_number(struct report *report, const char *name, uint64_t value);
void report_flag(struct report *report, const char *name, bool value);
