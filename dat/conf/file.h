/* Finding and reading dat.conf, and reporting what is wrong with it. */
#pragma once

#include "dat/conf/parser.h"

typedef void conf_consumer(const struct conf_entry *entry);

/* Where dat.conf is looked for. It ends with a null. */
extern const char *const conf_usual_paths[];

/* Null if DAT_OVERRIDE is unset, or must not be trusted. */
const char *conf_file_override(void);
/* The file in DAT_OVERRIDE, or else the first that exists of usual_paths, or else null. */
const char *conf_file_choose(const char *const usual_paths[]);

/* Prints nothing. Returns 0, or an errno value if it could visit no line. */
int conf_file_visit(const char *path, struct conf_visitor *visitor);
const char *conf_file_strerror(int error);

enum conf_result {
	CONF_SETTLED, /* The file was read, or never can be. */
	CONF_ABSENT,
	CONF_TRY_AGAIN, /* Descriptors or memory ran out before any entry was consumed. */
};

/* Reads the chosen file and logs its problems. */
enum conf_result conf_file_read(const char *const usual_paths[], conf_consumer *consume);
