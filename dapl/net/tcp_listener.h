/*
 * A listening socket, and its strangers: the clients that have not yet sent a request. They are bounded in number
 * and in time. Under the adapter's mutex.
 */
#pragma once

#include <dat2/udat.h>

#include "dapl/util/event_loop.h"

/* Part of a manager's connection. All zero is no stranger. */
struct stranger {
	struct doorway *doorway;
	struct list link;
	struct timer patience;
};

struct doorway {
	/* Set by the manager. */
	struct progress *progress;
	uint64_t patience;
	void (*greet)(struct doorway *doorway, int fd); /* takes over the client's socket */
	void (*drop)(struct stranger *stranger);	/* must call doorway_forget */

	struct watch socket;
	struct timer pause;
	struct list strangers;
	size_t stranger_count;
};

/* Takes over the socket, which may be -1 with errno set. False, with errno set, on failure. */
bool doorway_open(struct doorway *doorway, int fd, const struct sockaddr *address, socklen_t address_size);
/* The return code for that errno. It logs the cause, unless the port is simply taken. */
DAT_RETURN listen_failure(uint16_t port);
/* Drops the strangers too. Does nothing to one that is not open. */
void doorway_close(struct doorway *doorway);

void doorway_admit(struct doorway *doorway, struct stranger *stranger);
/* Does nothing if it is no stranger (any more). */
void doorway_forget(struct stranger *stranger);
