/*
 * Copying straight from a shared-memory peer's memory, as far as its table of keys allows. Whatever fails here goes
 * through the ring instead, where the owner of the memory judges it. While both ends poll, the ring is faster at every
 * size, since both copy at once.
 *
 * Nothing is ever written into another process: a writer can be stopped, or sleep on a page fault, between its check of
 * the key and its copy, and the owner could then neither wait for it nor reuse the memory.
 */
#pragma once

#include "soft/shm/ring.h"

/* Whether the peer's pid is really its own, and the kernel lets us read that process. */
bool single_copy_test(const struct shm_peer *shm_peer);
/* Whether the peer should fetch that many bytes of a send or a write itself. False on a channel with no ring. */
bool single_copy_suits_send(const struct ring *ring, uint32_t size, bool we_poll);
/* Whether we should do a read without the peer. False on a channel with no ring. */
bool single_copy_suits_read(const struct ring *ring);
/* Fetches bytes for which the peer's key must give those rights. What `destination` has no room for goes to `rest`. */
bool single_copy_get(struct ring *ring, const struct get_source *source, uint32_t size, uint32_t rights,
		     const struct iov_list *destination, struct iovec rest);
