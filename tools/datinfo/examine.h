/* Trying an entry, as a program would. */
#pragma once

#include "tools/datinfo/entry.h"

/* The answer to a query-only open. Its pointers are good until query_close. */
struct query {
	DAT_HANDLE handle; /* Null if the open failed. */
	DAT_IA_ATTR adapter;
	DAT_PROVIDER_ATTR provider;
};

/* Fills in the rest of the entry. The query must be all zero. */
void examine(struct entry *entry, const struct rdma_ports *ports, struct query *query);
void query_close(const struct query *query);
