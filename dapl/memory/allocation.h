/* Memory that the adapter allocates for the consumer, so that peers may be able to map it. */
#pragma once

#include "dapl/memory/lmr.h"

/* These two need the adapter's mutex. The first lets peers map a new region, if it lies in an allocation. */
void allocation_share(const struct lmr *lmr);
/* Call when no region is left. */
void allocation_free_all(struct ia *ia);

DAT_RETURN allocation_create(DAT_IA_HANDLE ia_handle, DAT_VLEN length, void **address);
DAT_RETURN allocation_free(DAT_IA_HANDLE ia_handle, const void *address);
