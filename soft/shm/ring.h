/*
 * The channel in shared memory. Each direction has a ring of cells, one cache line each, and a ring of bytes for
 * payloads that do not fit a cell. The peer can write all of it, so what is read is copied and then checked.
 */
#pragma once

#include "soft/memory/copy.h"

/* Two ends share memory only if they agree on this. Raise it with any change to a shared structure. */
#define SHARED_LAYOUT "4"

struct channel;

/* What a QP waits for from its peer. */
struct awaited {
	bool ack;  /* of a signalled request */
	bool room; /* for a frame */
};

enum {
	CELL_COUNT = 128,
	CELLS_PER_TAIL_UPDATE = 32, /* a busy reader publishes its tail only this often */
	BULK_SIZE = 256 * 1024,
	MAX_RING_FRAGMENT = 32 * 1024,
	SHORT_SEND = 56,
	CELL_PAYLOAD = SHORT_SEND - sizeof(struct frame),
	FRAMED = SHORT_SEND + 1,
	SIZE_BITS = 8, /* of a cell's header; the others hold the low bits of `done` */
	/*
	 * How many polls a reply usually takes at most. For that long the reply is left to bring the acknowledgement.
	 */
	POLLS_TO_REPLY = 96,
};

struct cell {
	/*
	 * Written last: the release in ring_publish pairs with the reader's acquire. It tells the laps apart, so a
	 * reader needs no other line to see that the cell is full.
	 */
	_Alignas(64) _Atomic uint32_t stamp;
	_Atomic uint32_t header; /* the size of a plain send, or FRAMED; and how many requests its writer has done */
	union {
		uint8_t message[SHORT_SEND];
		struct {
			struct frame frame;
			uint8_t payload[CELL_PAYLOAD];
		};
	};
};

/*
 * How far an end has read what the other sends. All counts run freely. The release stores of publish_tail pair with the
 * writer's acquire loads, after which the writer may reuse that room.
 */
struct ring_tail {
	uint32_t cells;
	uint32_t bytes;
	uint32_t credit;
};

enum wakeup_cause {
	WAKE_ON_CELL = 1,
	WAKE_ON_TAIL = 2,
};

/* What one end writes. Lines that change at different times are apart. */
struct ring_end {
	/* These change only when the connection opens and closes. */
	_Alignas(128) _Atomic uint32_t qp_number;
	_Atomic uint32_t scope;
	_Atomic uint32_t can_get;
	_Atomic uint32_t is_open; /* while this is set, the other end may read our memory */
	_Atomic uint32_t syndrome;

	/*
	 * Set by an end that has stopped polling. It stores this, fences and checks the ring again; the other end
	 * publishes, fences and loads this. One of the two must see the other's store, so no wake-up is lost. The other
	 * end clears it.
	 */
	_Alignas(128) _Atomic uint32_t need_wakeup;
	_Alignas(128) _Atomic uint32_t cells, bytes, credit;
	/*
	 * Stored after each request, so it is exact even if this process ends. The release pairs with ring_read_done. A
	 * store costs nothing while the line stays in our cache, so the other end reads it seldom, and takes the count
	 * from cells where they come.
	 */
	_Alignas(128) _Atomic uint32_t done;
	/*
	 * What `done` will be after the newest write whose last bytes this end has begun to store. Those bytes are
	 * stored with release order, so whoever learns of them, in any way, sees this too.
	 */
	_Atomic uint32_t storing;
};

/* The requester is end 0, and writes the rings of that index. */
struct ring_memory {
	uint8_t bulk[2][BULK_SIZE]; /* first, so that each ring is whole pages of any size */
	struct cell cells[2][CELL_COUNT];
	struct ring_end ends[2];
};

struct ring {
	const struct cell *in;
	_Atomic uint32_t cells_taken; /* read without the QP's lock */
	uint32_t cells_put;
	struct cell *out;
	struct ring_end *peer;
	struct ring_tail cached_tail; /* the peer's, as last read */
	uint32_t max_short_send;
	/* Pollers use these two without the QP's lock. */
	_Atomic uint32_t polls_to_ack; /* until the peer's `done` is read; 0 while no completion depends on it */
	_Atomic uint32_t peer_done;    /* the peer's `done`, as last read */
	uint32_t cells_taken_at_post;  /* of the last signalled request */

	struct ring_end *own;
	struct ring_tail published_tail; /* as last published */
	uint32_t bytes_put;
	uint32_t bytes_taken;
	uint8_t *bulk_out;
	const uint8_t *bulk_in;

	struct ring_memory *memory;
	struct shm_peer *shm_peer;
	uint32_t peer_number;
	uint32_t peer_scope;
	bool peer_can_get;
	bool hung_up;
	uint32_t stalled_request; /* the first request that was not done, at the last round */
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

/* Counts a poll. Two pollers may lose each other's count, which only delays the read of the peer's `done`. */
static inline bool ring_has_ack(struct ring *ring)
{
	const uint32_t polls = atomic_load_explicit(&ring->polls_to_ack, memory_order_relaxed);

	if (polls > 1)
		atomic_store_explicit(&ring->polls_to_ack, polls - 1, memory_order_relaxed);
	return polls == 1 && atomic_load_explicit(&ring->peer->done, memory_order_relaxed) !=
				     atomic_load_explicit(&ring->peer_done, memory_order_relaxed);
}

/* After a signalled post. A peer that has sent something since the last one is likely to reply to this one too. */
static inline void ring_expect_ack(struct ring *ring)
{
	const uint32_t taken = atomic_load_explicit(&ring->cells_taken, memory_order_relaxed);

	if (!atomic_load_explicit(&ring->polls_to_ack, memory_order_relaxed))
		atomic_store_explicit(&ring->polls_to_ack, taken != ring->cells_taken_at_post ? POLLS_TO_REPLY : 1,
				      memory_order_relaxed);
	ring->cells_taken_at_post = taken;
}

static inline void ring_publish_storing(struct ring *ring, uint32_t done_afterwards)
{
	atomic_store_explicit(&ring->own->storing, done_afterwards, memory_order_relaxed);
}

static inline bool ring_peer_is_storing(const struct ring *ring)
{
	const uint32_t storing = atomic_load(&ring->peer->storing);

	return storing && storing == atomic_load(&ring->peer->done) + 1;
}

static inline void ring_publish_done(struct ring *ring, uint32_t done)
{
	order_with_peer();
	atomic_store_explicit(&ring->own->done, done, memory_order_release);
}

static inline uint32_t cell_header(const struct cell *cell)
{
	return atomic_load_explicit(&cell->header, memory_order_relaxed);
}

static inline uint32_t header_short_size(uint32_t header)
{
	return header % (1 << SIZE_BITS);
}

/* The window keeps far fewer requests outstanding than the header's bits can count. */
static inline uint32_t header_done(uint32_t header, uint32_t numbered)
{
	return numbered - (numbered - (header >> SIZE_BITS)) % (1 << (32 - SIZE_BITS));
}

static inline struct frame cell_frame(const struct cell *cell)
{
	const struct frame frame = cell->frame;

	atomic_signal_fence(memory_order_seq_cst); /* the compiler must not go back to the cell */
	return frame;
}

/* Returns how many cells have been taken. */
static inline uint32_t ring_pass_cell(struct ring *ring)
{
	const uint32_t taken = atomic_load_explicit(&ring->cells_taken, memory_order_relaxed) + 1;

	atomic_store_explicit(&ring->cells_taken, taken, memory_order_relaxed);
	return taken;
}

/* False on a QP that has no ring. */
static inline bool ring_has_free_cell(const struct ring *ring)
{
	return ring->out && ring->cells_put - ring->cached_tail.cells < CELL_COUNT;
}

static inline struct cell *ring_free_cell(const struct ring *ring)
{
	return &ring->out[ring->cells_put % CELL_COUNT];
}

/* Whether the peer has cleared our `need_wakeup`, and so has rung the doorbell. */
static inline bool ring_has_rung(const struct ring *ring)
{
	return !atomic_load_explicit(&ring->own->need_wakeup, memory_order_relaxed);
}

/* ring.c: transfers. channel.h describes the calls that it passes on. */

uint32_t ring_fragment_size(uint32_t total, uint32_t offset);
/* Hands the free cell to the peer, with our count of requests done. */
void ring_publish(struct channel *channel, struct cell *cell, uint32_t short_size, uint32_t done);
enum put_result ring_put(struct channel *channel, const struct frame *frame, const struct iov_list *iov, uint32_t done);
void ring_receive(struct channel *channel);
/* Reads the peer's tail and its count of requests done, as far as anything waits for them. True if there is news. */
bool ring_read_acks(struct channel *channel, struct awaited awaited, bool flushes_acks);
/* True if the count has moved. */
bool ring_read_done(struct channel *channel);
/* Publishes our tail, and asks for a wake-up if the QP is armed. True if there is more to do already. */
bool ring_settle(struct channel *channel, uint32_t credit, struct awaited awaited);
enum peer_state ring_peer_state(const struct ring *ring);
/* Gives back the pages of the outgoing bytes, if the peer has taken them. */
bool ring_trim(struct ring *ring);
void ring_send_close(struct channel *channel, uint32_t credit, enum syndrome syndrome);

/* ring_socket.c: set-up, under the adapter's mutex, before a QP has the ring and after. */

/* These two are false on failure, with errno set. */
bool ring_create(struct ring *ring, int *fd);
bool ring_join(struct ring *ring, int fd);
/*
 * Each end calls the first before its last message of the handshake, once it knows its peer, and the second after it.
 */
void ring_put_qp_info(struct ring *ring, uint32_t qp_number, uint32_t scope);
void ring_get_qp_info(struct ring *ring, uint32_t max_inline);
/* These two do nothing to a ring that is not open. The first keeps the ring's `shm_peer`. */
void ring_unmap(struct ring *ring);
void ring_close(struct ring *ring);

/* ring_socket.c: wake-ups. */

void ring_wake_peer(struct channel *channel);
/* Call at intervals, with the oldest request or null. If that request stays undone, the peer's poller may have left. */
void ring_signal_if_stalled(struct channel *channel, uint32_t done, const struct frame *oldest);
/* Needs only the device's lock. */
void ring_clear_socket(const struct channel *channel);
