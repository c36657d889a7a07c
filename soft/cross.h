/*
 * Copying straight from and to a neighbour's memory, as far as its table of keys allows. Whatever fails here goes
 * through the ring instead, where the owner of the memory judges it.
 */
#pragma once

#include "soft/copy.h"
#include "soft/work.h"

struct neighbour;

enum {
	LEAST_PULL = 256 * 1024 /* below this, two copies side by side beat one in the kernel */
};

enum shortcut {
	SHORTCUT_NONE,
	SHORTCUT_TAKEN,
	SHORTCUT_LATER, /* once the requests before it are done */
};

/* Whether its pid is really its own, and the kernel lets us read there. */
bool cross_prove(const struct neighbour *neighbour);
/* Fetches a piece of a send or a write. */
bool cross_pull(struct qp *qp, const struct pull *source, uint32_t size, const struct parts *destination);
/* Does a large read without the peer; and any read, or a small write, if the peer is not polling. */
enum shortcut cross_try_shortcut(struct qp *qp, const struct request *request);
