/* Stream sockets in the event loop, for the connection managers that use them. Under the adapter's mutex. */
#pragma once

#include <sys/socket.h>

#include "dapl/util/event_loop.h"

/* A TCP socket with keep-alive, which those that it accepts inherit. -1 on failure. */
int socket_open_tcp(sa_family_t family);
/* Takes over the socket, and closes it on failure. */
bool socket_watch(struct event_loop *loop, struct watch *socket, int fd, uint32_t epoll_events);
/* Does nothing if it is closed already. It leaves errno alone. */
void socket_close(struct event_loop *loop, struct watch *socket);
