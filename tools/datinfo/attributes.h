/* The parts of a report on one entry. */
#pragma once

#include "tools/datinfo/examine.h"
#include "tools/datinfo/report.h"

void report_entry(struct report *report, const struct entry *entry);
void report_attributes(struct report *report, const struct query *query);
/* Those that the entry's provider reads. */
void report_settings(struct report *report, enum provider provider);
