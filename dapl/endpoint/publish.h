/* What an endpoint shows in the adapter's statistics, beyond its counts. Under the adapter's mutex. */
#pragma once

#include <dat2/udat.h>

struct ep;

/* Call after a change to its state, its configuration or its connection's ends. */
void ep_publish_state(struct ep *ep);
/* Notes why its connection has ended, and logs the operation that has failed, if one has. */
void ep_publish_end(const struct ep *ep, DAT_EVENT_NUMBER number);
