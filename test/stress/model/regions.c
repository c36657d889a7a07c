/* Registering a lane's memory, and taking it away under traffic. */
#include "test/stress/model/lane.h"

#include <sys/mman.h>

/* In the program's own data, far from where the kernel puts new mappings, so that a hole here stays one. */
static _Alignas(UNMAPPABLE_SIZE) uint8_t unmappable[LANES][UNMAPPABLE_SIZE];

void prepare_regions(struct lane *lane, uint32_t largest)
{
	struct buffer *buffer = &lane->side.buffer;

	if (!buffer->lmr)
		*buffer = register_memory(&lane->side, buffer->bytes, buffer_size(largest), ALL_RIGHTS);
	lane->history->buffer = *buffer;
	memset(slot_bytes(lane, FOR_THE_PEERS_WORDS, COUNTER), 0, sizeof(uint64_t));
	memset(slot_bytes(lane, FOR_THE_PEERS_WORDS, FLAG), 0, sizeof(uint64_t));
	if (lane->plan.ending != UNMAPPED_REGION || !lane->own->ends)
		return;
	fill_pattern(unmappable[lane->number], UNMAPPABLE_SIZE, FIXED_PATTERN);
	lane->history->unmappable = register_memory(&lane->side, unmappable[lane->number], UNMAPPABLE_SIZE, ALL_RIGHTS);
}

bool free_region(struct lane *lane)
{
	const DAT_RETURN status = dat_lmr_free(lane->side.buffer.lmr);

	if (lane->is_mapped && lane->is_soft && DAT_GET_TYPE(status) == DAT_INVALID_STATE)
		return false;
	assert_ok(status);
	lane->history->freed_region = true;
	lane->side.buffer.lmr = DAT_HANDLE_NULL;
	memcpy(lane->snapshot, lane->side.buffer.bytes, buffer_size(lane->plan.largest));
	return true;
}

/* No DAT call is made meanwhile: on soft, a thread that polls or posts may serve the access, and fault, itself. */
void unmap_region(struct lane *lane)
{
	const struct buffer *region = &lane->history->unmappable;

	require(munmap(region->bytes, UNMAPPABLE_SIZE) == 0);
	lane->history->unmapped_region = true;
	assert_eventually(lane->peer_history->access_has_ended);
	require(mmap(region->bytes, UNMAPPABLE_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == region->bytes);
	assert_ok(dat_lmr_free(region->lmr));
}
