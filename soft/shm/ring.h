/*
 * The channel in shared memory. Each direction has a ring of cells, one cache line each, and a ring of bytes for
 * payloads that do not fit a cell. The peer can write all of it, so what is read is copied and then checked.
 */
#pragma once

#include "soft/memory/copy.h"
#include "soft/shm/bulk_store.h"
#include "soft/shm/segment.h"

/* Two ends share memory only if they agree on this. Raise it with any change to a shared structure. */
#define SHARED_LAYOUT "5"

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
	LEAST_RING_FRAGMENT = 4096 + LINE, /* a message of up to this size, a page and a header, is one frame */
	MOST_BYTES_PIPELINED = 2048,	   /* in a stream, the lines of such a message are claimed ahead of time */
	SHORT_SEND = 56,
	SHORT_WRITE = 44,
	CELL_PAYLOAD = SHORT_SEND - sizeof(struct frame),
	CELLS_CLAIMED_AHEAD = 24,
	STREAM_DEPTH = 4, /* a request with this many unfinished ones before it is part of a stream */
	/*
	 * How many polls a reply usually takes at most. For that long the reply is left to bring the acknowledgement.
	 */
	POLLS_TO_REPLY = 96,
};

/* What a cell holds. A kind of up to SHORT_SEND is a plain send of that size. */
enum cell_kind {
	FRAMED = SHORT_SEND + 1,
	PLAIN_WRITE = 64, /* plus its size */
};

/* A cell's header is its kind, a flag, and the low bits of how many requests its writer has done. */
enum {
	KIND_MASK = 0x7f,
	IN_STREAM = 0x80, /* more cells are likely to follow at once */
	DONE_SHIFT = 8,
};

struct cell {
	/*
	 * Written last: the release in ring_publish pairs with the reader's acquire. It tells the laps apart, so a
	 * reader needs no other line to see that the cell is full.
	 */
	_Alignas(64) _Atomic uint32_t stamp;
	_Atomic uint32_t header;
	union {
		uint8_t message[SHORT_SEND];
		struct {
			uint64_t address;
			uint32_t key;
			uint8_t bytes[SHORT_WRITE];
		} write;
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
	WAKE_NEVER = 4, /* the end is polled */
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
	_Atomic uint32_t processor; /* on which this end was last seen polling, plus 1. It seldom changes. */
	_Alignas(128) _Atomic uint32_t cells, bytes, credit;
	/* How far this end has written, as of its last cell with IN_STREAM. Only a hint: the stamps decide. */
	_Alignas(128) _Atomic uint32_t head_cells, head_bytes;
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

/*
 * A reader that polled a stream's next cell would take each line just before the writer needs it, and both would wait
 * for every cell. So it reads the writer's head now and then, and touches nothing beyond that.
 */
struct ring_stream {
	atomic_bool needs_head; /* read without the QP's lock */
	bool is_on;		/* the last cell that was taken had IN_STREAM */
	bool is_close;		/* the head was not far ahead, when it was last read */
	uint32_t head_cells, head_bytes;
	uint32_t fetched_cells, fetched_bytes;
};

struct ring {
	const struct cell *in;
	_Atomic uint32_t cells_taken; /* read without the QP's lock */
	uint32_t cells_put;
	struct cell *out;
	struct ring_end *peer;
	struct ring_tail cached_tail; /* the peer's, as last read */
	/* Pollers use these two without the QP's lock. */
	_Atomic uint32_t polls_to_ack; /* until the peer's `done` is read; 0 while no completion depends on it */
	_Atomic uint32_t peer_done;    /* the peer's `done`, as last read */
	uint32_t cells_taken_at_post;  /* of the last signalled request */
	const struct cell *reply_cell; /* for the poller to claim */
	bool owes_fence;	       /* see ring_publish */
	uint32_t cells_put_at_take;    /* of the last message */
	struct ring_stream stream;

	struct ring_end *own;
	struct ring_tail published_tail; /* as last published */
	uint32_t bytes_put;
	uint32_t bytes_taken;
	uint8_t *bulk_out;
	const uint8_t *bulk_in;
	struct bulk_store bulk_store;

	struct mapping *mappings;  /* of the peer's segments */
	struct key_set asked_keys; /* under which a read or atomic has gone to the peer, so that it passes a segment */
	struct ring_memory *memory;
	struct shm_peer *shm_peer;
	uint32_t peer_number;
	uint32_t peer_scope;
	bool peer_can_get;
	bool hung_up;
	uint32_t progress_at_round; /* a sum of counts that move whenever the peer does anything */
	uint32_t stalled_rounds;
};

static inline uint32_t stamp_before(uint32_t position)
{
	return position & ~(uint32_t)(CELL_COUNT - 1);
}

/* Does nothing on a QP that has no ring. */
static inline void ring_fetch_cell(const struct ring *ring)
{
	if (ring->in)
		__builtin_prefetch(
			&ring->in[atomic_load_explicit(&ring->cells_taken, memory_order_relaxed) % CELL_COUNT]);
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

/* The next poll reads the peer's `done`, if a completion depends on it. */
static inline void ring_hurry_ack(struct ring *ring)
{
	if (atomic_load_explicit(&ring->polls_to_ack, memory_order_relaxed))
		atomic_store_explicit(&ring->polls_to_ack, 1, memory_order_relaxed);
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

static inline uint32_t header_kind(uint32_t header)
{
	return header & KIND_MASK;
}

static inline bool is_plain_write(uint32_t kind)
{
	return kind - PLAIN_WRITE <= SHORT_WRITE;
}

/* The window keeps far fewer requests outstanding than the header's bits can count. */
static inline uint32_t header_done(uint32_t header, uint32_t numbered)
{
	return numbered - (numbered - (header >> DONE_SHIFT)) % (1 << (32 - DONE_SHIFT));
}

/* Field by field: wider loads of a frame that was just built would wait for its stores to finish. */
static inline void cell_put_frame(struct cell *cell, const struct frame *frame)
{
	cell->frame.type = frame->type;
	cell->frame.flags = frame->flags;
	cell->frame.syndrome = frame->syndrome;
	cell->frame.size = frame->size;
	cell->frame.total = frame->total;
	cell->frame.offset = frame->offset;
	cell->frame.key = frame->key;
	cell->frame.value = frame->value;
	cell->frame.address = frame->address;
}

/* Fills in all of a plain write but its bytes, and returns the cell's kind. */
static inline uint32_t cell_put_write(struct cell *cell, const struct frame *frame)
{
	cell->write.address = frame->address;
	cell->write.key = frame->key;
	return PLAIN_WRITE + frame->total;
}

static inline struct frame cell_write_frame(const struct cell *cell, uint32_t kind)
{
	const struct frame frame = {
		.type = FRAME_WRITE,
		.size = kind - PLAIN_WRITE,
		.total = kind - PLAIN_WRITE,
		.key = cell->write.key,
		.address = cell->write.address,
	};

	atomic_signal_fence(memory_order_seq_cst); /* the compiler must not go back to the cell */
	return frame;
}

static inline struct frame cell_frame(const struct cell *cell)
{
	const struct frame frame = cell->frame;

	atomic_signal_fence(memory_order_seq_cst);
	return frame;
}

static inline void ring_pass_cell(struct ring *ring)
{
	atomic_store_explicit(&ring->cells_taken, atomic_load_explicit(&ring->cells_taken, memory_order_relaxed) + 1,
			      memory_order_relaxed);
}

/*
 * A busy reader seldom publishes its tail. There is no fence here, so a peer that is just going to sleep can be missed.
 * The next round, or the end of busy polling, wakes it.
 */
static inline bool ring_owes_tail(const struct ring *ring)
{
	return unlikely(atomic_load_explicit(&ring->cells_taken, memory_order_relaxed) - ring->published_tail.cells >=
			CELLS_PER_TAIL_UPDATE) ||
	       unlikely(atomic_load_explicit(&ring->peer->need_wakeup, memory_order_relaxed) & WAKE_ON_TAIL);
}

static inline bool ring_has_free_cell(const struct ring *ring)
{
	return ring->cells_put - ring->cached_tail.cells < CELL_COUNT;
}

static inline bool ring_can_claim_ahead(const struct ring *ring)
{
	return ring->cells_put + CELLS_CLAIMED_AHEAD - ring->cached_tail.cells < CELL_COUNT;
}

static inline struct cell *ring_free_cell(const struct ring *ring)
{
	return &ring->out[ring->cells_put % CELL_COUNT];
}

/* Takes a line from the peer's cache ahead of time, so that a store to it will not wait. */
static inline void claim_line(const void *line)
{
#ifdef __x86_64__
	__asm__("prefetchw %0" : : "m"(*(const char *)line));
#else
	__builtin_prefetch(line, 1);
#endif
}

/* Whether the peer has cleared our `need_wakeup`, and so has rung the doorbell. */
static inline bool ring_has_rung(const struct ring *ring)
{
	return !atomic_load_explicit(&ring->own->need_wakeup, memory_order_relaxed);
}

/* ring.c: transfers. channel.h describes the calls that it passes on. */

uint32_t ring_fragment_size(uint32_t total, uint32_t offset, bool in_stream);
/* Hands the free cell to the peer, with our count of requests done. The kind may have IN_STREAM. */
void ring_publish(struct channel *channel, struct cell *cell, uint32_t kind, uint32_t done);
/*
 * The two steps of putting a frame whose payload is too long for a cell. The first gives the payload's place, or null
 * if there is no room. The flag is IN_STREAM or 0.
 */
uint8_t *ring_reserve_bulk(struct channel *channel, const struct frame *frame, uint32_t stream_flag);
void ring_publish_bulk(struct channel *channel, const struct frame *frame, uint32_t stream_flag, uint32_t done);
enum put_result ring_put(struct channel *channel, const struct frame *frame, const struct iov_list *iov, uint32_t done);
void ring_receive(struct channel *channel);
/* True if the peer's tail has moved. */
bool ring_read_tail(struct channel *channel);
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

/* ring_stream.c: reading a stream, for pollers. */

/* Call after each cell is passed. False if the next should be left to a later poll. */
bool ring_follow_stream(struct ring *ring, uint32_t header);
/* Call when `needs_head` is set. A poller that has nothing else to do may wait a little for the writer to get ahead. */
void ring_read_head(struct ring *ring, bool may_pause);

/* ring_socket.c: set-up, under the adapter's mutex, before a QP has the ring and after. */

/* These two are false on failure, with errno set. */
bool ring_create(struct ring *ring, int *fd);
bool ring_join(struct ring *ring, int fd);
/*
 * Each end calls the first before its last message of the handshake, once it knows its peer, and the second after it.
 */
void ring_put_qp_info(struct ring *ring, uint32_t qp_number, uint32_t scope);
void ring_get_qp_info(struct ring *ring);
/* These two do nothing to a ring that is not open. The first keeps the ring's `shm_peer`. */
void ring_unmap(struct ring *ring);
void ring_close(struct ring *ring);

/* ring_socket.c: wake-ups. */

void ring_wake_peer(struct channel *channel);
/* Call at intervals. If we wait for the peer and it does nothing, its poller may have left. */
void ring_signal_if_stalled(struct channel *channel, bool awaits_peer);
/* Notes the processor on which we poll, and tells whether the peer last polled there too. */
bool ring_shares_processor(struct ring *ring, uint32_t processor);
/* Reads the wake-ups that have come, and maps the segments that have come with them. For the adapter's thread. */
void ring_read_socket(struct channel *channel);
