/* The reader of dat.conf's text. It opens no file and prints nothing. docs/configuration.md gives the format. */
#pragma once

#include <dat2/udat.h>
#include <stdbool.h>

enum {
	CONF_MAX_LINE_LENGTH = 64 * 1024,
	CONF_MAX_FILE_SIZE = 16 * 1024 * 1024,
};

/* The word in field 8 that makes an entry a fallback. */
#define CONF_FALLBACK "fallback"

struct conf_entry {
	size_t line_number;
	DAT_PROVIDER_INFO key;
	bool is_kernel;
	bool is_default;
	bool is_fallback; /* It is listed only when nothing else is. */
	const char *library;
	const char *parameters;
};

/* Embed this to carry state. What a callback is given lasts until it returns. */
struct conf_visitor {
	void (*entry)(struct conf_visitor *visitor, const struct conf_entry *entry);
	/* A line that is skipped, or one that is read although it looks mistaken. The message says which. */
	void (*problem)(struct conf_visitor *visitor, size_t line_number, const char *message);
};

/* Visits the lines in order. Returns 0, or an errno value if it could visit none. */
int conf_parse(const char *bytes, size_t size, struct conf_visitor *visitor);
