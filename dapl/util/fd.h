/* Making descriptors. They stay above 2, since a daemon may close its standard streams and open them again later. */
#pragma once

#include <stdbool.h>

/* False, with errno set, if no higher number is free. The descriptor then stays as it is. */
bool fd_move_above_stdio(int *fd);
/* Takes a new descriptor, or -1, and returns its final number. One that cannot be moved is closed, and gives -1. */
int fd_above_stdio(int fd);
/*
 * The same for a descriptor that we cannot do without. For -1 it logs why the action, such as "make a socket", has
 * failed.
 */
int fd_required(int fd, const char *action);

/* These three log their failure, as fd_required does. */
int fd_new_epoll(void);
int fd_new_eventfd(void);
int fd_new_timer(void);

/* Moves a descriptor that rdma-core has opened, updates rdma-core's copy of the number, and makes it non-blocking. */
bool fd_adopt(int *fd);
/* Call when epoll_wait has failed. True, with one line in the log, if the program has closed the descriptor. */
bool epoll_is_lost(void);
