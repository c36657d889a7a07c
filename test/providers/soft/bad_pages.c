#include "test/providers/soft/bad_pages.h"

#include "test/support/process.h"
#include "test/support/suite.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
	/* Far from where the kernel puts mappings, so that none of the library's fills a hole. */
	LOW_ADDRESS = 1 << 30,
	MAPPING_SIZE = 4 << 20,
};

static bool unmap(void *mapping)
{
	return munmap(mapping, MAPPING_SIZE) == 0;
}

struct doomed_range register_doomed_range(const struct side *side, size_t size, enum damage damage)
{
	const size_t lead = size > sizeof(uint64_t) ? sizeof(uint64_t) : 0;
	struct doomed_range range = {
		.offset = (size_t)getpagesize() - lead, .size = size, .damage = damage, .file = -1
	};

	if (damage == TRUNCATED_FILE) {
		range.file = scratch_file();
		require(ftruncate(range.file, MAPPING_SIZE) == 0);
	}

	uint8_t *bytes = mmap((void *)LOW_ADDRESS, MAPPING_SIZE, PROT_READ | PROT_WRITE,
			      range.file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, range.file, 0);

	require(bytes == (void *)LOW_ADDRESS);
	defer(RELEASE_MEMORY, unmap, bytes);
	fill_pattern(bytes + range.offset, size, 1);
	range.buffer = register_memory(side, bytes, MAPPING_SIZE, ALL_RIGHTS);
	return range;
}

static int unmap_page_at(const struct doomed_range *range, size_t position)
{
	const size_t page = (size_t)getpagesize();

	return munmap(range->buffer.bytes + (range->offset + position) / page * page, page);
}

void inflict_damage(const struct doomed_range *range)
{
	uint8_t *bytes = range->buffer.bytes;

	if (range->damage == UNMAPPED)
		require(unmap(bytes));
	else if (range->damage == NO_ACCESS || range->damage == READ_ONLY)
		require(mprotect(bytes, MAPPING_SIZE, range->damage == READ_ONLY ? PROT_READ : PROT_NONE) == 0);
	else if (range->damage == TRUNCATED_FILE)
		require(ftruncate(range->file, 0) == 0);
	else
		require(unmap_page_at(range, range->damage == HOLE_AT_THE_END ? range->size - 1 : range->size / 2) ==
			0);
}

DAT_LMR_TRIPLET local_range(const struct doomed_range *range)
{
	return local_segment(&range->buffer, range->offset, range->size);
}

DAT_RMR_TRIPLET remote_range(const struct doomed_range *range)
{
	return remote_segment(&range->buffer, range->offset, range->size);
}
