/* A ring's ties to its peer: the shared memory, and the socket that carries wake-ups and shows the peer's death. */
#include <sys/param.h>
#include <sys/socket.h>

#include "dapl/util/nocancel.h"
#include "soft/channel.h"
#include "soft/memory/memfd.h"
#include "soft/shm/peer.h"

enum {
	/* A peer that is merely busy with more than this would be nudged for nothing. */
	MAX_NUDGED_SIZE = 16 * 1024
};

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

void ring_introduce(struct ring *ring, uint32_t qp_number, uint32_t scope)
{
	ring->own->qp_number = qp_number;
	ring->own->scope = scope;
	ring->own->can_pull = ring->neighbour->is_readable;
}

void ring_read_introduction(struct ring *ring, uint32_t max_inline)
{
	ring->peer_number = ring->peer->qp_number;
	ring->peer_scope = ring->peer->scope;
	ring->may_be_pulled = ring->peer->can_pull && ring->neighbour->may_read_us;
	ring->max_short_send = MIN(SHORT_SEND, max_inline);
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

/* If the socket is full, the peer has wake-ups enough. */
static void wake_peer(const struct channel *channel)
{
	nocancel_send(channel->socket, "", 1);
}

COLD void ring_alert_peer(struct channel *channel)
{
	struct ring *ring = &channel->ring;

	if (atomic_exchange(&ring->peer->alert, 0) && doorbell_ring(ring->neighbour->doorbell, ring->peer_number))
		wake_peer(channel);
}

void ring_nudge_if_stalled(struct channel *channel, uint32_t done, const struct frame *oldest)
{
	struct ring *ring = &channel->ring;

	if (!oldest || done != ring->stalled_request)
		ring->stalled_rounds = 0;
	ring->stalled_request = done;
	if (oldest && ++ring->stalled_rounds == 2 && oldest->total <= MAX_NUDGED_SIZE &&
	    ring->neighbour->doorbell->polled)
		wake_peer(channel);
}

void ring_clear_socket(const struct channel *channel)
{
	uint8_t wake_ups[1024];

	nocancel_recv(channel->socket, wake_ups, sizeof(wake_ups), 0);
}
