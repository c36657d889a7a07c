/*
 * Looking in sysfs and /dev for what stands in an entry's way. A provider cannot tell these causes apart, since
 * libibverbs leaves out a device that it cannot use, and DAPL 2.1.10's providers give no cause at all.
 */
#pragma once

#include "tools/datinfo/entry.h"

/* Sets the first cause that it finds. If the provider has answered a query, the device is known to be there. */
void diagnose(struct entry *entry, const struct rdma_ports *ports, bool has_answered);
/* Sets a cause if this process may lock too little memory for real work. */
void diagnose_locked_memory(struct entry *entry);

/* Such as "64 KiB". The caller frees it. */
char *locked_memory_limit(void);
