/* Stream sockets in the progress loop, for the connection managers that use them. Under the adapter's mutex. */
#pragma once

#include <dat2/udat.h>

#include "dapl/progress.h"

/* A TCP socket with keep-alive, which those that it accepts inherit. -1 on failure. */
int socket_open_tcp(sa_family_t family);
/* Takes over the socket, and closes it on failure. */
bool socket_watch(struct progress *progress, struct watch *socket, int fd, uint32_t epoll_events);
/* Does nothing if it is closed already. */
void socket_close(struct progress *progress, struct watch *socket);
/* The code for a socket call that has failed and set errno. */
DAT_RETURN socket_failure(const char *call);

/* Whether that errno, of a connect or of the first send after it, means that nobody listens. */
bool socket_was_refused(int error);
/* Programs tell a peer to connect just before they listen. The pause after that many refusals, or 0 to give up. */
uint64_t socket_redial_pause(uint32_t refusals);
