/* Prints a table or a JSON object, a row at a time. */
#pragma once

#include "tools/datperf/measure.h"

/* The path may be null. */
void report_begin(const struct options *options, const char *path);
void report_row(const struct options *options, const struct row *row, bool is_first);
void report_end(const struct options *options);
