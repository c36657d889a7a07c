#include "test/providers/soft/ring_layout.h"

#include "soft/shm/ring.h"

#include <stdlib.h>

/* The provider's threads may be reading. */
#define RACES __attribute__((no_sanitize("thread")))

const char ring_layout[] = SHARED_LAYOUT;
const size_t ring_size = sizeof(struct ring_memory);
const uint32_t framed_cell = FRAMED, largest_ring_fragment = MAX_RING_FRAGMENT;

RACES static void scribble(void *start, size_t size, unsigned int seed)
{
	for (volatile uint8_t *byte = start; size > 0; size--)
		*byte++ = (uint8_t)rand_r(&seed);
}

RACES void scribble_on_ring(struct ring_memory *ring, unsigned int seed, bool on_tail_too)
{
	scribble(ring->bulk, sizeof(ring->bulk), seed);
	scribble(&ring->cells[0][1], sizeof(ring->cells[0]) - sizeof(struct cell), seed);
	if (on_tail_too)
		ring->ends[1].done = (uint32_t)rand_r(&seed) | CELL_COUNT;
}

RACES void forge_second_cell(struct ring_memory *ring, uint32_t size, const void *frame)
{
	struct cell *cell = &ring->cells[0][1];

	cell->frame = *(const struct frame *)frame;
	cell->header = size;
	cell->stamp = CELL_COUNT;
}
