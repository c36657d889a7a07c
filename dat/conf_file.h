/* Finding and reading dat.conf, and reporting what is wrong with it. */
#pragma once

#include "dat/conf.h"

typedef void conf_consumer(const struct conf_entry *entry);

/* Reads the file in DAT_OVERRIDE, or else the first that exists of usual_paths, which ends with a null. */
void conf_file_read(const char *const usual_paths[], conf_consumer *consume);
