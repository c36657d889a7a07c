/*
 * Descriptors that a forked child must not hold. A connection lasts as long as its descriptor, so a
 * child that kept one would hide its parent's death from the peer.
 */
#pragma once

void parent_only_add(int fd);
/* Call before closing the descriptor. */
void parent_only_remove(int fd);
void parent_only_close_in_child(void);
