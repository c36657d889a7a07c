/* Making a ring's memory, and what the two ends tell each other in it. */
#include <sys/param.h>

#include "soft/neighbour.h"
#include "soft/qp.h"
#include "soft/shared.h"

static bool take_end(struct ring *ring, struct ring_memory *memory, unsigned int own)
{
	if (!memory)
		return false;
	ring->memory = memory;
	ring->own = &memory->ends[own];
	ring->peer = &memory->ends[!own];
	ring->out = memory->cells[own];
	ring->in = memory->cells[!own];
	ring->bulk_out = memory->bulk[own];
	ring->bulk_in = memory->bulk[!own];
	return true;
}

bool ring_create(struct ring *ring, int *fd)
{
	return take_end(ring, shared_create(sizeof(struct ring_memory), fd), 0);
}

bool ring_join(struct ring *ring, int fd)
{
	return take_end(ring, shared_map(fd, sizeof(struct ring_memory)), 1);
}

void ring_introduce(struct ring *ring, const struct qp *qp)
{
	ring->own->qp_number = qp->number;
	ring->own->scope = qp->scope;
	ring->own->can_pull = ring->neighbour->is_readable;
}

void ring_read_introduction(struct ring *ring, const struct qp *qp)
{
	ring->peer_number = ring->peer->qp_number;
	ring->peer_scope = ring->peer->scope;
	ring->may_be_pulled = ring->peer->can_pull && qp->device->uses_cross_memory;
	ring->max_short_send = MIN(SHORT_SEND, qp->device->max_inline);
}

void ring_unmap(struct ring *ring)
{
	shared_unmap(ring->memory, sizeof(*ring->memory));
	ring->memory = NULL;
}

void ring_close(struct ring *ring)
{
	ring_unmap(ring);
	if (ring->neighbour)
		neighbour_release(ring->neighbour);
	ring->neighbour = NULL;
}
