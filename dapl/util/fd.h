/* Making descriptors. They stay above 2, since a daemon may close its standard streams and open them again later. */
#pragma once

#include <stdbool.h>

/* Takes a new descriptor, or -1, and returns its final number. */
int fd_above_stdio(int fd);
/* The same for one that we cannot do without. For -1 it logs why the action, such as "make a socket", has failed. */
int fd_required(int fd, const char *action);

/* These two are required ones. */
int fd_new_epoll(void);
int fd_new_eventfd(void);

/* For one that rdma-core has opened on our behalf, given its place there: moves it, and makes it non-blocking. */
bool fd_adopt(int *fd);
/* Call when epoll_wait has failed. True, with one line in the log, if the program has closed the descriptor. */
bool epoll_is_lost(void);
