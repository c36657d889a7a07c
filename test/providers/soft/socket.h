/* Bare sockets at an adapter's IPv4 address. They are closed when the test ends. */
#pragma once

#include "test/support/side.h"

struct sockaddr_in socket_address(const struct side *side, uint16_t port);
/* -1 if the connection is refused. */
int try_tcp_connect(struct sockaddr_in address);
/* To the port of a listening side. */
int tcp_connect(const struct side *server);
/* To the Unix socket on which it offers shared memory. */
int unix_connect(const struct side *server);
/* On a free port, which it puts into the address. */
int listen_at(struct sockaddr_in *address);
int answer(int listener);

/* Stops early if the peer has closed. */
void put_bytes(int socket, const void *bytes, size_t size);
void get_bytes(int socket, void *bytes, size_t size);
/* Discards what comes, until the peer closes or resets. */
void expect_hang_up(int socket);
