/* Bytes on a socket, with descriptors beside them. Neither call waits, and neither is for the data path. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
	MOST_FDS_IN_MESSAGE = 2
};

/* False, with errno set, unless all of it has gone. */
bool fd_message_send(int socket, const void *bytes, size_t size, const int *fds, size_t fd_count);
/*
 * As recv. A descriptor that comes takes its place in `fds` if that holds -1, and is closed otherwise. `has_lost_fds`
 * is set if the kernel has dropped any.
 */
ssize_t fd_message_receive(int socket, void *bytes, size_t size, int fds[MOST_FDS_IN_MESSAGE], bool *has_lost_fds);
