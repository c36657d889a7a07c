#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dapl/util/memfd.h"
#include "soft/shm/segment.h"

enum {
	/* For each connection. Every write, read and atomic searches them. */
	MAX_MAPPINGS = 64
};

static void drop_first(struct mapping **mappings)
{
	struct mapping *mapping = *mappings;

	*mappings = mapping->next;
	memfd_unmap(mapping->bytes, mapping->length + SEGMENT_HEADER_SIZE);
	free(mapping);
}

/* Returns how many are left. */
static uint32_t drop_freed(struct mapping **mappings)
{
	uint32_t count = 0;

	while (*mappings) {
		if ((*mappings)->header->is_freed) {
			drop_first(mappings);
		} else {
			mappings = &(*mappings)->next;
			count++;
		}
	}
	return count;
}

void mappings_add(struct mapping **mappings, int fd)
{
	const off_t number = lseek(fd, 0, SEEK_CUR);
	const bool is_writer = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR;
	struct stat status;

	if (drop_freed(mappings) == MAX_MAPPINGS || number < 0 || number >= MAX_SEGMENT_USERS ||
	    fstat(fd, &status) != 0 || status.st_size <= SEGMENT_HEADER_SIZE || status.st_size % getpagesize())
		return;

	struct mapping *mapping = malloc(sizeof(*mapping));
	uint8_t *bytes = mapping ? (is_writer ? memfd_map : memfd_map_read_only)(fd, (size_t)status.st_size) : NULL;

	if (!bytes) {
		free(mapping);
		return;
	}

	const size_t length = (size_t)status.st_size - SEGMENT_HEADER_SIZE;
	struct segment_header *header = (struct segment_header *)(bytes + length);

	*mapping = (struct mapping){
		.address = header->address,
		.length = length,
		.bytes = bytes,
		.header = header,
		.mark = is_writer ? &header->marks[number] : NULL,
		.next = *mappings,
	};
	*mappings = mapping;
}

void mappings_clear(struct mapping **mappings)
{
	while (*mappings)
		drop_first(mappings);
}
