/* The socket beside a ring. None of these calls goes through libc, whose versions are cancellation points. */
#include <sys/syscall.h>
#include <unistd.h>

#include "soft/neighbour.h"
#include "soft/qp.h"

enum {
	/* A peer that is merely busy with more than this would be nudged for nothing. */
	MAX_NUDGED_SIZE = 16 * 1024
};

/* If the socket is full, the peer has wake-ups enough. */
static void wake_peer(const struct qp *qp)
{
	syscall(SYS_sendto, qp->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0);
}

COLD void ring_alert_peer(struct qp *qp)
{
	struct ring *ring = &qp->ring;

	if (atomic_exchange(&ring->peer->alert, 0) && doorbell_ring(ring->neighbour->doorbell, ring->peer_number))
		wake_peer(qp);
}

void ring_nudge_if_stalled(struct qp *qp)
{
	const struct requester *requester = &qp->requester;
	struct ring *ring = &qp->ring;

	if (requester->oldest == requester->vacant || requester->done != ring->stalled_request)
		ring->stalled_rounds = 0;
	ring->stalled_request = requester->done;
	if (requester->oldest != requester->vacant && ++ring->stalled_rounds == 2 &&
	    requester->oldest->frame.total <= MAX_NUDGED_SIZE && ring->neighbour->doorbell->polled)
		wake_peer(qp);
}

void ring_clear_socket(const struct qp *qp)
{
	uint8_t wake_ups[1024];

	syscall(SYS_recvfrom, qp->socket, wake_ups, sizeof(wake_ups), MSG_DONTWAIT, NULL, NULL);
}
