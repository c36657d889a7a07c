/* Reading this host's interfaces and their addresses from the kernel. */
#pragma once

#include "dapl/net/interface.h"

/* One item for each address, and one with no address for each interface, in the kernel's order. */
struct interface_list {
	struct interface *items;
	size_t count;
};

#define for_each_interface(item, list)                                                                                 \
	for (const struct interface *(item) = (list)->items; (item) < (list)->items + (list)->count; (item)++)

/* The caller frees the items. A failure is logged. */
bool interface_list_read(struct interface_list *list);
