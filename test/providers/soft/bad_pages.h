/* Regions whose pages are taken away while they are still registered. */
#pragma once

#include "test/support/side.h"

enum damage {
	UNMAPPED,
	NO_ACCESS,
	READ_ONLY,
	HOLE_IN_THE_MIDDLE,
	HOLE_AT_THE_END,
	TRUNCATED_FILE,
	DAMAGES
};

/* The range that a test accesses. Unless it is one word, it begins on the page before the one that it mostly has. */
struct doomed_range {
	struct buffer buffer;
	size_t offset, size;
	enum damage damage;
	int file;
};

/* It holds the pattern of 1. */
struct doomed_range register_doomed_range(const struct side *side, size_t size, enum damage damage);
void inflict_damage(const struct doomed_range *range);
DAT_LMR_TRIPLET local_range(const struct doomed_range *range);
DAT_RMR_TRIPLET remote_range(const struct doomed_range *range);
