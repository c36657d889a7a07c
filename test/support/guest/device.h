/* What every verbs provider makes of its device. */
#pragma once

#include "test/support/side.h"

void expect_async(const struct side *side, DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason);
void expect_port_trouble(const struct side *side);
void expect_port_recovery(const struct side *side);

/* Two adapters hear that the entry's interface goes down and comes up. In between the entry does not open. */
void assert_flap_is_reported(const char *entry, const char *interface);
/* Needs a port of its own: Soft-RoCE makes no more connections on one that has been down, not even rping's. */
void assert_drop_breaks_a_write(const char *entry, const char *interface);

/* For the adapters that are opened afterwards. */
void limit_inline_size(uint32_t size);
/* Whether the provider copies a write of that size into the work request. */
bool goes_inline(const struct side *side, const struct side *peer, size_t size);
/* Returns the other end, which is on the same adapter, since only one can have injected events. */
struct side *connect_to_itself(const struct side *client);
