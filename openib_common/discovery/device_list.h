/*
 * The list of verbs devices. libibverbs is slow to make one, and loads every driver for the first, while programs try
 * each entry of dat.conf. So the last list is kept, and the kernel is asked at each use whether it still holds.
 */
#pragma once

#include <infiniband/verbs.h>
#include <time.h>

struct device_list {
	struct ibv_device **devices;   /* as from ibv_get_device_list; may be null */
	struct timespec nodes_changed; /* the ctime of /dev/infiniband before the list was made */
};

/* The present devices. If `wanted` is not null, and names none of them, the list may be empty instead. */
struct device_list device_list_get(const char *wanted);
/* Ends the use of a list. A device that has been opened stays valid. */
void device_list_put(struct device_list list);
