/* Looking at the machine for what stands in an entry's way. */
#pragma once

#include "tools/datinfo/entry.h"

/* Blames the entry for the first thing that it finds. If the provider has answered a query, the device is there. */
void diagnose(struct entry *entry, const struct rdma_ports *ports, bool has_answered);

/* Such as "64 KiB". The caller frees it. */
char *locked_memory_limit(void);
