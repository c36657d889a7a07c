/* What bad input must spare: the memory around a region, another connection, and the listener. */
#pragma once

#include "test/support/side.h"

struct bystanders {
	/* It listens. Its buffer is one slot, with a slot that is not registered on each side. */
	struct side *server;
	const struct side *client, *its_peer;
};

struct bystanders gather_bystanders(void);
/* The server's own endpoint must be disconnected or unused, and is reset. */
void assert_bystanders_are_well(const struct bystanders *bystanders);
