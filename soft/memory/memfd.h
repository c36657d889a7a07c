/* Memory that processes share by passing a descriptor. It has no name, and cannot shrink under anybody. */
#pragma once

#include <stddef.h>

/* Zeroed, and resident only where it is touched. Null on failure, with errno set. */
void *shared_create(size_t size, int *fd);
/* The same for memory that stays our own. */
void *unshared_create(size_t size);
/* Null, with errno set, unless the descriptor is what shared_create makes, of that size. */
void *shared_map(int fd, size_t size);
/* These two do nothing to what is not there. */
void shared_unmap(const void *memory, size_t size);
void shared_close(int *fd);
