/* Runs a connection's two ends as roles, one on this build's libraries and the other on the release's. */
#pragma once

#include "test/support/remote.h"

/* Four times: the release is the first role or the second, and the first role requests or accepts. */
void run_in_each_pairing(const char *first_role, const char *second_role);

/* For those roles: gives the side an endpoint of this depth, on the SRQ if there is one, and connects it over TCP. */
void connect_to_partner(struct side *side, DAT_COUNT depth, DAT_SRQ_HANDLE srq);
/* Swaps buffers with the partner. */
struct buffer exchange_buffers(const struct buffer *own);
bool runs_on_release(void);
