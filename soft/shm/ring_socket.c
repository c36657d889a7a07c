/* A ring's ties to its peer: the shared memory, and the socket that carries wake-ups and shows the peer's death. */
#include <sys/socket.h>

#include "dapl/util/memfd.h"
#include "dapl/util/nocancel.h"
#include "soft/channel.h"
#include "soft/shm/fd_message.h"
#include "soft/shm/peer.h"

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
	return take_end(ring, memfd_map_new(sizeof(struct ring_memory), fd), 0);
}

bool ring_join(struct ring *ring, int fd)
{
	return take_end(ring, memfd_map(fd, sizeof(struct ring_memory)), 1);
}

void ring_put_qp_info(struct ring *ring, uint32_t qp_number, uint32_t scope)
{
	ring->own->qp_number = qp_number;
	ring->own->scope = scope;
	ring->own->can_get = ring->shm_peer->is_readable;
}

void ring_get_qp_info(struct ring *ring)
{
	ring->peer_number = ring->peer->qp_number;
	ring->peer_scope = ring->peer->scope;
	ring->peer_can_get = ring->peer->can_get && ring->shm_peer->may_read_us;
}

void ring_unmap(struct ring *ring)
{
	memfd_unmap(ring->memory, sizeof(*ring->memory));
	ring->memory = NULL;
}

void ring_close(struct ring *ring)
{
	ring_unmap(ring);
	mappings_clear(&ring->mappings);
	if (ring->shm_peer)
		shm_peer_release(ring->shm_peer);
	ring->shm_peer = NULL;
}

/* If the socket is full, the peer has wake-ups enough. */
static void signal_peer(const struct channel *channel)
{
	nocancel_send(channel->socket, "", 1);
}

COLD void ring_wake_peer(struct channel *channel)
{
	struct ring *ring = &channel->ring;

	if (atomic_exchange(&ring->peer->need_wakeup, 0) && doorbell_ring(ring->shm_peer->doorbell, ring->peer_number))
		signal_peer(channel);
}

void ring_signal_if_stalled(struct channel *channel, bool awaits_peer)
{
	struct ring *ring = &channel->ring;
	const uint32_t progress = ring->cells_taken + ring->cached_tail.cells + ring->peer_done;

	if (!awaits_peer || progress != ring->progress_at_round)
		ring->stalled_rounds = 0;
	ring->progress_at_round = progress;
	if (awaits_peer && ++ring->stalled_rounds == 2 && ring->shm_peer->doorbell->is_polled)
		signal_peer(channel);
}

bool ring_shares_processor(struct ring *ring, uint32_t processor)
{
	if (atomic_load_explicit(&ring->own->processor, memory_order_relaxed) != processor + 1)
		atomic_store_explicit(&ring->own->processor, processor + 1, memory_order_relaxed);
	return atomic_load_explicit(&ring->peer->processor, memory_order_relaxed) == processor + 1;
}

/* A read stops at each descriptor. */
void ring_read_socket(struct channel *channel)
{
	for (bool has_more = true; has_more;) {
		uint8_t wake_ups[1024];
		int fds[MOST_FDS_IN_MESSAGE] = { -1, -1 };

		has_more = false;
		fd_message_receive(channel->socket, wake_ups, sizeof(wake_ups), fds, &has_more);
		for (size_t i = 0; i < ARRAY_SIZE(fds) && fds[i] >= 0; i++) {
			mappings_add(&channel->ring.mappings, fds[i]);
			close(fds[i]);
			has_more = true;
		}
	}
}
