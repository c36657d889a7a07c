/* An entry of dat.conf, or one that stands for a port. Its provider is loaded and initialised while it has users. */
#pragma once

#include "dat/conf/parser.h"
#include "dat/library.h"

#include <stdatomic.h>

/* One line. Lines with the same key are tried in order until a library loads. */
struct candidate {
	STAILQ_ENTRY(candidate) link;
	char *file;
	char *parameters;
	atomic_bool reported;
};

struct static_entry {
	DAT_PROVIDER_INFO key;
	STAILQ_HEAD(, candidate) lines;	      /* Fixed once dat.conf has been read. */
	struct candidate *_Atomic discovered; /* From the machine's ports; it is tried before the file's lines. */
	bool is_fallback;
	atomic_bool has_passed_trial;
	STAILQ_ENTRY(static_entry) link; /* Among the file's entries. */

	struct recursive_lock lock; /* Held for init and fini, inside the library's lock. */
	size_t users;
	struct library *library; /* Valid while there are users. */
};

/* One allocation holds the candidate and its strings. Null if memory runs out. */
struct candidate *candidate_new(const struct conf_entry *line);

/* Fails if none of the entry's libraries loads. */
bool static_entry_acquire(struct static_entry *entry);
void static_entry_release(struct static_entry *entry);
