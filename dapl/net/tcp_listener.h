/*
 * A listening socket, and its pending connections: the clients that have not yet sent a request. Those are bounded in
 * number and in time. Under the adapter's mutex.
 */
#pragma once

#include <dat2/udat.h>

#include "dapl/util/event_loop.h"

/* Part of a manager's connection. All zero means that it is not pending. */
struct pending_conn {
	struct tcp_listener *tcp_listener;
	struct list link;
	struct timer timeout;
};

struct tcp_listener {
	/* Set by the manager. */
	struct event_loop *loop;
	uint64_t timeout;
	void (*on_accept)(struct tcp_listener *tcp_listener, int fd); /* takes over the client's socket */
	void (*drop)(struct pending_conn *pending);		      /* must call pending_conn_forget */

	struct watch socket;
	struct timer pause;
	struct list pending_conns;
	size_t pending_count;
};

/* Takes over the socket, which may be -1 with errno set. False, with errno set, on failure. */
bool tcp_listener_open(struct tcp_listener *tcp_listener, int fd, const struct sockaddr *address,
		       socklen_t address_size);
/* The return code for that errno. It logs the cause, unless the port is simply taken. */
DAT_RETURN listen_failure(uint16_t port);
/* Drops the pending connections too. Does nothing to a listener that is not open. */
void tcp_listener_close(struct tcp_listener *tcp_listener);

void tcp_listener_admit(struct tcp_listener *tcp_listener, struct pending_conn *pending);
/* Does nothing to a connection that is not pending. */
void pending_conn_forget(struct pending_conn *pending);
