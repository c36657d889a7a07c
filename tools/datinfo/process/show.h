/* The forms in which `datinfo --pid` writes to standard output. */
#pragma once

#include "tools/datinfo/process/snapshot.h"

void show_text(const struct snapshot *snapshot);
void show_json(const struct snapshot *snapshot);
/* In Prometheus's text format. */
void show_metrics(const struct snapshot *snapshot);
/* Fills the terminal, again and again until the user quits. */
void watch(pid_t pid);
