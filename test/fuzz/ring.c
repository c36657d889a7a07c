/* A peer that writes anything into the memory that it shares with soft. */
#include "dapl/util/close_on_fork.h"
#include "dapl/util/memfd.h"
#include "soft/shm/peer.h"
#include "test/fuzz/victim.h"

static struct qp *victim;
static struct ring_end *own;
static struct cell *cells;
static uint32_t cells_put;

/* The device is its own neighbour, so that pulls have something to read. */
void peer_attach(struct qp *qp, int qp_socket)
{
	struct device *device = qp->device;
	struct ring ring = { 0 };
	int fd;

	insist(ring_create(&ring, &fd));
	close_on_fork_close(&fd);
	ring.shm_peer = shm_peer_acquire(&device->shm_peers, qp_socket, device->doorbell_fd);
	insist(ring.shm_peer);

	victim = qp;
	own = ring.peer;
	cells = (struct cell *)ring.in;
	cells_put = 0;
	own->scope = qp->scope;
	own->can_get = true;
	ring_put_qp_info(&ring, qp->number, qp->scope);
	ring_get_qp_info(&ring);
	insist(qp_attach(qp, qp_socket, &ring, NULL));
}

static struct cell *stamp_cell(uint32_t short_size)
{
	struct cell *cell = &cells[cells_put % CELL_COUNT];

	memset(cell->message, 0xee, sizeof(cell->message));
	cell->header = short_size;
	cell->stamp = stamp_before(cells_put++) + CELL_COUNT;
	return cell;
}

static void put_frame(struct script *script)
{
	struct cell *cell = stamp_cell(FRAMED);

	cell->frame = script_frame(script);
	if (cell->frame.flags & FRAME_GET)
		memcpy(cell->payload, &(struct get_source){ cell->frame.address, cell->frame.key },
		       sizeof(struct get_source));
}

static void put_tail(struct script *script)
{
	own->cells = victim->channel.ring.cells_put - script_number(script);
	own->bytes = victim->channel.ring.bytes_put - script_number(script);
	own->credit = victim->requester.spent - script_number(script);
	own->done = victim->requester.numbered - script_number(script);
	own->need_wakeup = script_byte(script);
}

void peer_move(struct script *script, int socket)
{
	(void)socket;
	switch (script_byte(script) % 8) {
	case 0:
		script_bytes(script, stamp_cell(0), sizeof(struct cell));
		break;
	case 1:
		stamp_cell(script_number(script));
		break;
	case 2:
		put_tail(script);
		break;
	case 3:
		own->syndrome = script_number(script);
		victim->channel.ring.hung_up = true;
		break;
	default:
		put_frame(script);
		break;
	}
}
