/* The UDP sockets of publishers and resolvers. No call here waits. */
#pragma once

#include "dapl/name/wire.h"

enum {
	/* A flood must keep neither the progress thread from other work, nor a resolver from its deadline. */
	NAME_DATAGRAMS_PER_TURN = 16
};

enum name_arrival {
	NAME_ARRIVAL_NONE,
	NAME_ARRIVAL_MALFORMED,
	NAME_ARRIVAL_MESSAGE,
};

/* Copies an address that the program has given. It must be that of one host, or the wildcard. */
DAT_RETURN name_host_from(const DAT_SOCK_ADDR *given, union address *host);
/* A socket of the host's family. Close it with close_on_fork_close. */
DAT_RETURN name_socket_open(const union address *host, int *fd);
/* A message that cannot be sent is lost like any other. */
void name_socket_send(int fd, const struct name_message *message, const union address *to);
enum name_arrival name_socket_receive(int fd, struct name_message *message, union address *from);
