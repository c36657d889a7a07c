/*
 * Copies that the kernel makes. Soft pins nothing, so a region's pages may be gone or read-only by the time that a
 * peer uses its key. A plain copy would then kill the process, where these return false.
 */
#pragma once

#include <stdint.h>

#include "dapl/util/lock.h"

struct parts;

/* The bytes go in and straight out again. Unlike the cross-memory calls, that is allowed in every sandbox. */
struct copy_pipe {
	struct lock lock; /* the last in the order of locks */
	int fds[2];
};

/* False, with errno set, on failure. */
bool copy_pipe_open(struct copy_pipe *pipe);
void copy_pipe_close(struct copy_pipe *pipe);

/* As copy_to_parts and copy_from_parts. */
bool checked_copy_to_parts(struct copy_pipe *pipe, const struct parts *parts, const uint8_t *from, size_t body);
bool checked_copy_from_parts(struct copy_pipe *pipe, uint8_t *to, const struct parts *parts);
/* For an atomic, which the kernel cannot do for us. It changes nothing. */
bool word_is_writable(uint64_t *word);
