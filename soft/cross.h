/*
 * Copying straight from a neighbour's memory, as far as its table of keys allows. Whatever fails here goes through
 * the ring instead, where the owner of the memory judges it.
 *
 * Nothing is ever written into another process: a writer can be stopped, or sleep on a page fault, between its check
 * of the key and its copy, and the owner could then neither wait for it nor reuse the memory.
 */
#pragma once

#include "soft/copy.h"
#include "soft/work.h"

struct neighbour;

enum shortcut {
	SHORTCUT_NONE,
	SHORTCUT_TAKEN,
	SHORTCUT_LATER, /* it is under way, or waits for the requests before it */
};

/* Whether its pid is really its own, and the kernel lets us read there. */
bool cross_prove(const struct neighbour *neighbour);
/* Whether the peer should fetch that many bytes of a send or a write itself. */
bool cross_is_worth_pulling(const struct qp *qp, uint32_t size);
/* Fetches a piece of a send or a write. */
bool cross_pull(struct qp *qp, const struct pull *source, uint32_t size, const struct parts *destination);
/* Does the next part of a large read without the peer; and of any read, if the peer is not polling. */
enum shortcut cross_try_read(struct qp *qp, const struct request *read);
