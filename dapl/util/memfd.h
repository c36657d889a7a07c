/* Memory that processes share by passing a descriptor. It has no name, and cannot shrink under anybody. */
#pragma once

#include <stddef.h>

/* An empty file, which a forked child does not keep. -1 on failure. */
int memfd_open(const char *name);
/*
 * Adds bytes to such a file and maps them. They are zero, and resident only once touched. Null, with errno set, on
 * failure.
 */
void *memfd_grow(int fd, size_t former_size, size_t added);
/* Opens and maps a file that keeps this size. */
void *memfd_map_new(size_t size, int *fd);
/* Maps memory that is not shared. A failure is logged. */
void *private_map_new(size_t size);
/* Null, with errno set, unless the descriptor is what memfd_map_new makes, of that size. */
void *memfd_map(int fd, size_t size);
void *memfd_map_read_only(int fd, size_t size);
/* Does nothing to null. */
void memfd_unmap(const void *memory, size_t size);
