/* A connection from a test to a role in another process, which the test can stop or kill. */
#pragma once

#include "test/support/child.h"
#include "test/support/remote.h"

struct child_peer {
	struct child *child;
	struct introduction introduction;
	/* Has only the child's buffer, as a target. */
	struct side side;
};

/* For a role. Its buffer has the slots, and room for a transfer of large_size. */
struct side *listen_for_parent(void);
/* The same, and then it accepts with receive 0 posted. */
struct side *accept_parent(void);

/* Longer than a ring, a socket or a window; on an emulated adapter, only many packets. */
size_t large_size(const struct side *side);

/* Both return once the role has called tell_partner. The role "stay_connected" does no more than that. */
struct child_peer *start_connecting_to_child(const struct side *side, const char *role);
struct child_peer *connect_to_child(const struct side *side, const char *role);
