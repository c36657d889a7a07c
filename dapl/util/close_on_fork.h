/*
 * Descriptors that a forked child must not hold. A connection lasts as long as its descriptor, so a
 * child that kept one would hide its parent's death from the peer.
 */
#pragma once

/* Sockets that no fork in another thread can catch half made or half closed. They do not block. -1 on failure. */
int close_on_fork_socket(int family, int type);
int close_on_fork_accept(int listener);
/* Closes the socket so that the peer sees the end, even if a child that ran no fork handler has a copy. */
void close_on_fork_close_socket(int fd);

/* Takes any other new descriptor, or -1, as fd_above_stdio does, and adds it. Make it and call this under NO_FORK. */
int close_on_fork_adopt(int made);
/* Closes the descriptor and sets it to -1, unless it is that already. */
void close_on_fork_close(int *fd);

/* Adds a descriptor that another library has made. */
void close_on_fork_add(int fd);
/* Call before closing the descriptor. */
void close_on_fork_remove(int fd);

void close_on_fork_in_child(void);
