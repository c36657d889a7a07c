/* Splitting a line of dat.conf into fields, whatever a word processor did to its blanks and quotes. */
#pragma once

#include "dat/conf/text.h"

#include <stdbool.h>

enum conf_field {
	FIELD_NAME,
	FIELD_API,
	FIELD_THREAD_SAFETY,
	FIELD_DEFAULT,
	FIELD_LIBRARY,
	FIELD_PROVIDER_VERSION,
	FIELD_PARAMETERS,
	FIELD_PLATFORM,
	FIELD_COUNT,
};

/* Two more than an entry has, which is enough to see a second entry begin. */
enum {
	FIELDS_KEPT = FIELD_COUNT + 2
};

struct conf_fields {
	char *text[FIELDS_KEPT];
	size_t count; /* Fields that were not kept count too, and so does a last one that is faulty. */
};

enum conf_split {
	SPLIT_DONE,
	SPLIT_OPEN_QUOTE,
	SPLIT_NULL_BYTE,
};

/* The fields are written to storage, which holds length + 1 bytes. */
enum conf_split conf_split_line(struct text_decoder *decoder, const char *line, size_t length, char *storage,
				struct conf_fields *fields);

/* Drops the blanks at both ends and makes the others plain spaces, in place. */
char *conf_tidy_blanks(struct text_decoder *decoder, char *text);

bool conf_has_typographic_dash(struct text_decoder *decoder, const char *text);
