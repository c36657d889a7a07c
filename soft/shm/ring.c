#include "soft/shm/ring.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "soft/channel.h"

enum {
	LINE = 64,
	FRAMES_PER_TURN = 32,
	/* Left free between messages, or the reader's prefetcher would take the lines that the writer has claimed. */
	GAP = 1024,
	LEAST_FRAGMENT = 2048,
	MOST_BYTES_CLAIMED = 16 * 1024,
	MOST_BYTES_FETCHED = 256,
	CELLS_CLAIMED_AHEAD = 4,
};

static uint32_t whole_lines(uint32_t size)
{
	return (size + LINE - 1) / LINE * LINE;
}

/* A message goes in several fragments, so that the peer copies one while we copy the next. */
uint32_t ring_fragment_size(uint32_t total, uint32_t offset)
{
	const uint32_t even = MIN(MAX(whole_lines(total / 4), LEAST_FRAGMENT), MAX_RING_FRAGMENT);

	return MIN(even, total - offset);
}

/* Where the next payload starts. It never wraps, and both ends skip the same bytes to see to that. */
static uint32_t bulk_start(uint32_t end_of_last, const struct frame *frame)
{
	const uint32_t position = end_of_last + (frame->offset ? 0 : GAP);

	return position % BULK_SIZE + frame->size > BULK_SIZE ? (position | (BULK_SIZE - 1)) + 1 : position;
}

/* Takes a line from the peer's cache ahead of time, so that a store to it will not wait. */
static void claim_line(const void *line)
{
#ifdef __x86_64__
	__asm__("prefetchw %0" : : "m"(*(const char *)line));
#else
	__builtin_prefetch(line, 1);
#endif
}

/* The next message is likely to be as long as the last, and until it comes there is time to spare. */
static void claim_bulk(const struct ring *ring, uint32_t size)
{
	const uint32_t wanted = MIN(size, MOST_BYTES_CLAIMED);

	if (ring->bytes_put + GAP + wanted - ring->cached_tail.bytes > BULK_SIZE)
		return;
	for (uint32_t offset = 0; offset < wanted; offset += LINE)
		claim_line(ring->bulk_out + (ring->bytes_put + GAP + offset) % BULK_SIZE);
}

static void wake_if_needed(struct channel *channel, enum wakeup_cause cause)
{
	order_fence(memory_order_seq_cst); /* pairs with the fence in ring_settle; see `need_wakeup` */
	if (unlikely(atomic_load_explicit(&channel->ring.peer->need_wakeup, memory_order_relaxed) & cause))
		ring_wake_peer(channel);
}

void ring_publish(struct channel *channel, struct cell *cell, uint32_t short_size, uint32_t done)
{
	struct ring *ring = &channel->ring;

	order_with_peer();
	atomic_store_explicit(&cell->header, done << SIZE_BITS | short_size, memory_order_relaxed);
	atomic_store_explicit(&cell->stamp, stamp_before(ring->cells_put++) + CELL_COUNT, memory_order_release);
	if (ring->cells_put + CELLS_CLAIMED_AHEAD - ring->cached_tail.cells < CELL_COUNT)
		claim_line(&ring->out[(ring->cells_put + CELLS_CLAIMED_AHEAD) % CELL_COUNT]);
	wake_if_needed(channel, WAKE_ON_CELL);
}

static enum put_result put_bulk(struct channel *channel, const struct frame *frame, const struct iov_list *iov)
{
	struct ring *ring = &channel->ring;
	const uint32_t start = bulk_start(ring->bytes_put, frame);
	const uint32_t end = start + whole_lines(frame->size);

	if (end - ring->cached_tail.bytes > BULK_SIZE)
		return PUT_NO_ROOM;
	channel_note_buffer_use(channel);
	if (!channel_copy_out(channel, frame, ring->bulk_out + start % BULK_SIZE, iov))
		return PUT_FAULT;
	ring->bytes_put = end;
	return PUT_DONE;
}

enum put_result ring_put(struct channel *channel, const struct frame *frame, const struct iov_list *iov, uint32_t done)
{
	struct cell *cell = ring_free_cell(&channel->ring);
	const uint32_t size = frame_payload_size(frame);
	const bool is_short = frame->type == FRAME_SEND && !frame->flags && frame->total <= SHORT_SEND;
	const bool is_bulk = !is_short && size > sizeof(cell->payload);

	if (!ring_has_free_cell(&channel->ring))
		return PUT_NO_ROOM;
	if (is_bulk) {
		const enum put_result result = put_bulk(channel, frame, iov);

		if (result != PUT_DONE)
			return result;
	} else if (!channel_copy_out(channel, frame, is_short ? cell->message : cell->payload, iov)) {
		return PUT_FAULT;
	}
	if (!is_short)
		cell->frame = *frame;
	ring_publish(channel, cell, is_short ? size : FRAMED, done);
	if (is_bulk && frame_is_last(frame))
		claim_bulk(&channel->ring, frame->total);
	return PUT_DONE;
}

/* Null if the cell makes no sense. */
static const uint8_t *decode(struct ring *ring, const struct cell *cell, uint32_t short_size, struct frame *frame)
{
	if (short_size <= SHORT_SEND) {
		*frame = (struct frame){ .type = FRAME_SEND, .size = short_size, .total = short_size };
		return cell->message;
	}
	*frame = cell_frame(cell);

	const uint32_t size = frame_payload_size(frame);

	if (short_size != FRAMED || size > MAX_RING_FRAGMENT || !frame_is_sound(frame, true))
		return NULL;
	if (size <= sizeof(cell->payload))
		return cell->payload;

	const uint32_t start = bulk_start(ring->bytes_taken, frame);

	for (uint32_t offset = 0; offset < MIN(size, MOST_BYTES_FETCHED); offset += LINE)
		__builtin_prefetch(ring->bulk_in + start % BULK_SIZE + offset);
	ring->bytes_taken = start + whole_lines(size);
	return ring->bulk_in + start % BULK_SIZE;
}

static void publish_tail(struct channel *channel, uint32_t credit)
{
	struct ring *ring = &channel->ring;
	const struct ring_tail tail = { ring->cells_taken, ring->bytes_taken, credit };

	if (memcmp(&tail, &ring->published_tail, sizeof(tail)) == 0)
		return;
	ring->published_tail = tail;
	order_with_peer();
	atomic_store_explicit(&ring->own->cells, tail.cells, memory_order_release);
	atomic_store_explicit(&ring->own->bytes, tail.bytes, memory_order_release);
	atomic_store_explicit(&ring->own->credit, tail.credit, memory_order_release);
	wake_if_needed(channel, WAKE_ON_TAIL);
}

static void handle_close(struct channel *channel)
{
	ring_read_done(channel);
	channel_report_close(channel, atomic_load(&channel->ring.peer->syndrome));
}

HOT_PATH OUT_OF_LINE void ring_receive(struct channel *channel)
{
	struct ring *ring = &channel->ring;

	for (uint32_t count = 0;
	     count < FRAMES_PER_TURN && channel->work_done < WORK_PER_TURN && channel_is_open(channel); count++) {
		if (!ring_has_cell(ring)) {
			if (unlikely(ring->hung_up))
				handle_close(channel);
			return;
		}

		/* The writer has claimed the next cell's line, so reading it later would wait. */
		__builtin_prefetch(&ring->in[(ring->cells_taken + 1) % CELL_COUNT]);

		const struct cell *cell = ring_ready_cell(ring);
		const uint32_t header = cell ? cell_header(cell) : 0;
		struct frame frame;
		const uint8_t *payload = cell ? decode(ring, cell, header_short_size(header), &frame) : NULL;

		if (unlikely(!payload)) {
			channel_report_violation(channel, "a damaged cell");
			return;
		}
		channel_report_cell_ack(channel, header);
		if (!channel_is_open(channel))
			return;

		const bool wants_more = channel_report_frame(channel, &frame, payload);

		ring_pass_cell(ring);
		if (ring->bytes_taken - ring->published_tail.bytes >= MAX_RING_FRAGMENT)
			publish_tail(channel, channel_query_ack(channel).credit);
		if (!wants_more)
			return;
	}
}

static struct ring_tail load_tail(const struct ring_end *end)
{
	struct ring_tail tail;

	tail.credit = atomic_load_explicit(&end->credit, memory_order_acquire);
	tail.bytes = atomic_load_explicit(&end->bytes, memory_order_acquire);
	tail.cells = atomic_load_explicit(&end->cells, memory_order_acquire);
	return tail;
}

static bool tail_has_moved(const struct ring *ring, const struct ring_tail *tail)
{
	return memcmp(tail, &ring->cached_tail, sizeof(*tail)) != 0;
}

/* True if the peer's tail has moved. */
static bool read_tail(struct channel *channel)
{
	struct ring *ring = &channel->ring;
	const struct ring_tail tail = load_tail(ring->peer);

	if (!tail_has_moved(ring, &tail))
		return false;
	order_with_peer();
	if (ring->cells_put - tail.cells > CELL_COUNT || ring->bytes_put - tail.bytes > BULK_SIZE) {
		channel_report_violation(channel, "damaged marks");
		return false;
	}
	ring->cached_tail = tail;
	channel_report_credit(channel, tail.credit);
	return channel_is_open(channel);
}

bool ring_read_done(struct channel *channel)
{
	struct ring *ring = &channel->ring;
	const uint32_t done = atomic_load_explicit(&ring->peer->done, memory_order_acquire);

	if (done == atomic_load_explicit(&ring->peer_done, memory_order_relaxed))
		return false;
	order_with_peer();
	atomic_store_explicit(&ring->peer_done, done, memory_order_relaxed);

	const uint32_t undone = channel_report_done(channel, done);

	/*
	 * Each read of `done` costs the peer a cache miss, so the next waits until it can have done much of the rest.
	 */
	atomic_store_explicit(&ring->polls_to_ack, MIN(undone + 1, (uint32_t)POLLS_TO_REPLY), memory_order_relaxed);
	return channel_is_open(channel);
}

bool ring_read_acks(struct channel *channel, struct awaited awaited, bool flushes_acks)
{
	const bool reads_all = flushes_acks || (!channel->polled && (awaited.ack || awaited.room));
	const bool has_new_tail = (reads_all || awaited.room) && read_tail(channel);
	const bool ack_is_due = channel->caller != CALLER_POSTER &&
				atomic_load_explicit(&channel->ring.polls_to_ack, memory_order_relaxed) == 1;

	return ((reads_all || has_new_tail || ack_is_due) && ring_read_done(channel)) || has_new_tail;
}

static bool has_more_to_do(const struct ring *ring, struct awaited awaited)
{
	if (ring_has_cell(ring))
		return true;
	if (!awaited.ack && !awaited.room)
		return false;

	const struct ring_tail tail = load_tail(ring->peer);

	return (awaited.room && tail_has_moved(ring, &tail)) || ring->peer->done != ring->peer_done;
}

OUT_OF_LINE bool ring_settle(struct channel *channel, uint32_t credit, struct awaited awaited)
{
	struct ring *ring = &channel->ring;
	const uint32_t need_wakeup =
		channel->polled ? 0 : WAKE_ON_CELL | (awaited.ack || awaited.room ? WAKE_ON_TAIL : 0);

	if (!awaited.ack)
		atomic_store_explicit(&ring->polls_to_ack, 0, memory_order_relaxed);
	publish_tail(channel, credit);
	if (atomic_load_explicit(&ring->own->need_wakeup, memory_order_relaxed) != need_wakeup)
		atomic_store_explicit(&ring->own->need_wakeup, need_wakeup, memory_order_relaxed);
	if (need_wakeup)
		order_fence(memory_order_seq_cst); /* pairs with the fence in wake_if_needed */
	return unlikely(ring->hung_up) || (need_wakeup && has_more_to_do(ring, awaited));
}

/* A peer that runs takes every cell, and keeps aside those that have no receive. */
enum peer_state ring_peer_state(const struct ring *ring)
{
	return atomic_load(&ring->peer->cells) == ring->cells_put ? PEER_ANSWERS : PEER_SILENT;
}

bool ring_trim(struct ring *ring)
{
	if (!ring->hung_up && atomic_load(&ring->peer->bytes) != ring->bytes_put)
		return false;
	if (!ring->hung_up)
		madvise(ring->bulk_out, BULK_SIZE, MADV_REMOVE);
	return true;
}

void ring_send_close(struct channel *channel, uint32_t credit, enum syndrome syndrome)
{
	publish_tail(channel, credit);
	atomic_store(&channel->ring.own->syndrome, syndrome);
	atomic_store(&channel->ring.own->is_open, false);
}
