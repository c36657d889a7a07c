/*
 * Copies that the kernel makes. Soft pins nothing, so a region's pages may be gone or read-only by the time that a
 * peer uses its key. A plain copy would then kill the process, where these return false.
 */
#pragma once

#include <stdint.h>

#include "dapl/util/lock.h"

struct parts;

/*
 * A file in memory that we have mapped: the kernel copies between it and a region in one call. Unlike the cross-memory
 * calls, that is allowed in every sandbox.
 */
struct bounce_file {
	struct lock lock; /* the last in the order of locks */
	int fd;
	uint8_t *bytes;
};

/* False, with errno set, on failure. */
bool bounce_file_open(struct bounce_file *file);
void bounce_file_close(struct bounce_file *file);

/* As copy_to_parts and copy_from_parts. */
bool checked_copy_to_parts(struct bounce_file *file, const struct parts *parts, const uint8_t *from, size_t body);
bool checked_copy_from_parts(struct bounce_file *file, uint8_t *to, const struct parts *parts);
/* For an atomic, which the kernel cannot do for us. It changes nothing. */
bool word_is_writable(uint64_t *word);
