/*
 * The channel in shared memory. Each direction has a ring of cells, one cache line each, and a ring of bytes for
 * payloads that do not fit a cell. The peer can write all of it, so what is read is copied and then checked.
 */
#pragma once

#include "soft/copy.h"

/* Two ends share memory only if they agree on this. Raise it with any change to a shared structure. */
#define SHARED_LAYOUT "1"

enum {
	CELL_COUNT = 128,
	CELLS_PER_MARK = 32, /* a busy reader says only this often how far it has got */
	BULK_SIZE = 256 * 1024,
	MAX_RING_PIECE = 32 * 1024,
	SHORT_SEND = 56,
	CELL_PAYLOAD = SHORT_SEND - sizeof(struct frame),
	FRAMED = SHORT_SEND + 1,
	ANY_KEY = 0,
};

struct cell {
	/* Written last. It tells the laps apart, so a reader needs no other line to see that the cell is full. */
	_Alignas(64) _Atomic uint32_t stamp;
	_Atomic uint32_t short_size; /* of a plain send, or FRAMED */
	union {
		uint8_t message[SHORT_SEND];
		struct {
			struct frame frame;
			uint8_t payload[CELL_PAYLOAD];
		};
	};
};

/* How far an end has got with what the other sends. All run freely. */
struct marks {
	uint32_t cells;
	uint32_t bytes;
	uint32_t done;
	uint32_t credit;
};

enum alert {
	ALERT_ON_CELL = 1,
	ALERT_ON_MARKS = 2,
};

/* In `writing`, above the key. Nothing else there is waited for. */
#define WRITING UINT64_C(0x5752495400000000)

/* What one end writes. Lines that change at different times are apart. */
struct ring_end {
	/* These change only at the two ends of its life. */
	_Alignas(128) _Atomic uint32_t qp_number;
	_Atomic uint32_t scope;
	_Atomic uint32_t can_pull;
	_Atomic uint32_t is_open; /* while this is set, the other end may reach into our memory */
	_Atomic uint32_t verdict;

	/* A cold end sets this, fences and looks once more. The other publishes, fences, and takes it as it rings. */
	_Alignas(128) _Atomic uint32_t alert;
	_Alignas(128) _Atomic uint32_t cells, bytes, done, credit;
	_Alignas(128) _Atomic uint64_t writing; /* straight into the other end's memory */
};

/* The requester is end 0, and writes the rings of that index. */
struct ring_memory {
	uint8_t bulk[2][BULK_SIZE]; /* first, so that each is whole pages of any size */
	struct cell cells[2][CELL_COUNT];
	struct ring_end ends[2];
};

struct ring {
	const struct cell *in;
	_Atomic uint32_t cells_taken; /* read without the QP's lock */
	uint32_t cells_put;
	struct cell *out;
	struct ring_end *peer;
	struct marks peer_marks; /* as last read */
	uint32_t max_short_send;

	struct ring_end *own;
	struct marks own_marks; /* as last published */
	uint32_t bytes_put;
	uint32_t bytes_taken;
	uint8_t *bulk_out;
	const uint8_t *bulk_in;

	struct ring_memory *memory;
	struct neighbour *neighbour;
	uint32_t peer_number;
	uint32_t peer_scope;
	bool may_be_pulled;
	bool hung_up;
	uint32_t stalled_request; /* the first one that was not done, at the last round */
	uint32_t stalled_rounds;
};

static inline uint32_t stamp_before(uint32_t position)
{
	return position & ~(uint32_t)(CELL_COUNT - 1);
}

/* True of a damaged cell too. */
static inline bool ring_has_cell(const struct ring *ring)
{
	const uint32_t position = atomic_load_explicit(&ring->cells_taken, memory_order_relaxed);

	return atomic_load_explicit(&ring->in[position % CELL_COUNT].stamp, memory_order_relaxed) !=
	       stamp_before(position);
}

static inline const struct cell *ring_ready_cell(const struct ring *ring)
{
	const uint32_t position = atomic_load_explicit(&ring->cells_taken, memory_order_relaxed);
	const struct cell *cell = &ring->in[position % CELL_COUNT];

	if (atomic_load_explicit(&cell->stamp, memory_order_acquire) != stamp_before(position) + CELL_COUNT)
		return NULL;
	order_with_peer();
	return cell;
}

static inline uint32_t cell_short_size(const struct cell *cell)
{
	return atomic_load_explicit(&cell->short_size, memory_order_relaxed);
}

static inline struct frame cell_frame(const struct cell *cell)
{
	const struct frame frame = cell->frame;

	atomic_signal_fence(memory_order_seq_cst); /* the compiler must not go back to the cell */
	return frame;
}

/* Returns how many have been taken. */
static inline uint32_t ring_pass_cell(struct ring *ring)
{
	const uint32_t taken = atomic_load_explicit(&ring->cells_taken, memory_order_relaxed) + 1;

	atomic_store_explicit(&ring->cells_taken, taken, memory_order_relaxed);
	return taken;
}

/* False on a QP that has no ring. */
static inline bool ring_has_free_cell(const struct ring *ring)
{
	return ring->out && ring->cells_put - ring->peer_marks.cells < CELL_COUNT;
}

static inline struct cell *ring_free_cell(const struct ring *ring)
{
	return &ring->out[ring->cells_put % CELL_COUNT];
}

/* Whether the peer has taken our alert. */
static inline bool ring_has_rung(const struct ring *ring)
{
	return !atomic_load_explicit(&ring->own->alert, memory_order_relaxed);
}

/* ring_setup.c: before a QP has the ring, and after. Under the adapter's mutex. */

/* These two are false on failure. The ring must be all zero. */
bool ring_create(struct ring *ring, int *fd);
bool ring_join(struct ring *ring, int fd);
/* Each end does the first, once it has a neighbour, before its last word of the handshake; then the second. */
void ring_introduce(struct ring *ring, const struct qp *qp);
void ring_read_introduction(struct ring *ring, const struct qp *qp);
/* Does nothing to one that is not open. */
void ring_close(struct ring *ring);

/* ring.c: transfers. */

uint32_t ring_piece_size(uint32_t total, uint32_t offset);
/* Hands the free cell to the peer. */
void ring_publish(struct qp *qp, struct cell *cell, uint32_t short_size);
bool ring_put(struct qp *qp, const struct frame *frame, const struct parts *parts);
void ring_receive(struct qp *qp);
/* True if they have moved. */
bool ring_read_marks(struct qp *qp);
/* Only that one, so that a move of the others is still news to ring_read_marks. */
void ring_read_done(struct qp *qp);
/* Ends each piece of work: publishes our marks, and has a cold QP told when there is more. */
void ring_settle(struct qp *qp);
/* Gives the pages of the outgoing bytes back, if the peer has taken them. */
bool ring_trim(struct ring *ring);
void ring_say_goodbye(struct qp *qp);

/* ring_socket.c: the socket beside the ring, which carries wake-ups and shows a peer's death. */

void ring_alert_peer(struct qp *qp);
/* Call at intervals. It wakes the peer's thread if a request stays undone, for its poller may have left. */
void ring_nudge_if_stalled(struct qp *qp);
/* Needs only the device's lock. */
void ring_clear_socket(const struct qp *qp);
/* Once a key is revoked, or we have said goodbye: whether a write of the peer's has passed its check and not ended. */
bool ring_peer_is_writing(const struct qp *qp, uint32_t key);
