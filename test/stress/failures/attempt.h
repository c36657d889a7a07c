/* An attempt to connect while a call may fail. */
#pragma once

#include "test/support/suite.h"

enum {
	CONNECT_TIMEOUT = 3 * SECOND
};

/* Whether both ends are established. Each end that has begun gets an event. */
bool connects(const struct side *client, const struct side *server, DAT_TIMEOUT timeout);
