#include "soft/shm/ring.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "soft/channel.h"

enum {
	FRAMES_PER_TURN = 32,
	/*
	 * Left free before a lone message, or the reader's prefetcher would take the lines that the writer has claimed.
	 */
	GAP = 1024,
	MOST_BYTES_FETCHED = 256,
	NEAR_CELL = 4,
	BYTES_CLAIMED_AHEAD = 4096, /* in a stream of small messages */
};

static uint32_t whole_lines(uint32_t size)
{
	return (size + LINE - 1) / LINE * LINE;
}

/* A lone message goes in several fragments, so that the peer copies one while we copy the next. */
uint32_t ring_fragment_size(uint32_t total, uint32_t offset, bool in_stream)
{
	const uint32_t parts = total >= MAX_RING_FRAGMENT ? 4 : in_stream ? 1 : 2;
	const uint32_t even = MIN(MAX(whole_lines(howmany(total, parts)), LEAST_RING_FRAGMENT), MAX_RING_FRAGMENT);

	return MIN(even, total - offset);
}

/* Where the next payload starts. It never wraps, and both ends skip the same bytes to see to that. */
static uint32_t bulk_start(uint32_t end_of_last, const struct frame *frame, bool in_stream)
{
	const uint32_t position = end_of_last + (frame->offset || in_stream ? 0 : GAP);

	return position % BULK_SIZE + frame->size > BULK_SIZE ? (position | (BULK_SIZE - 1)) + 1 : position;
}

/* The next messages are likely to be as long as the last. Claims their lines, from that far beyond the last. */
static void claim_bulk(const struct ring *ring, uint32_t distance, uint32_t size)
{
	const uint32_t start = ring->bytes_put + distance;

	if (start + size - ring->cached_tail.bytes > BULK_SIZE)
		return;
	for (uint32_t offset = 0; offset < size; offset += LINE)
		claim_line(ring->bulk_out + (start + offset) % BULK_SIZE);
}

static void fetch_bulk(const struct ring *ring, uint32_t start, uint32_t size)
{
	for (uint32_t offset = 0; offset < size; offset += LINE)
		__builtin_prefetch(ring->bulk_in + (start + offset) % BULK_SIZE);
}

static void wake_if_needed(struct channel *channel, enum wakeup_cause cause)
{
	order_fence(memory_order_seq_cst); /* pairs with the fence in ring_settle; see `need_wakeup` */
	if (unlikely(atomic_load_explicit(&channel->ring.peer->need_wakeup, memory_order_relaxed) & cause))
		ring_wake_peer(channel);
}

void ring_publish(struct channel *channel, struct cell *cell, uint32_t kind, uint32_t done)
{
	struct ring *ring = &channel->ring;

	order_with_peer();
	atomic_store_explicit(&cell->header, done << DONE_SHIFT | kind, memory_order_relaxed);
	atomic_store_explicit(&cell->stamp, stamp_before(ring->cells_put++) + CELL_COUNT, memory_order_release);
	if (kind & IN_STREAM) {
		atomic_store_explicit(&ring->own->head_cells, ring->cells_put, memory_order_relaxed);
		atomic_store_explicit(&ring->own->head_bytes, ring->bytes_put, memory_order_relaxed);
		if (ring_can_claim_ahead(ring))
			claim_line(&ring->out[(ring->cells_put + CELLS_CLAIMED_AHEAD) % CELL_COUNT]);
	}
	if (ring->cells_put + NEAR_CELL - ring->cached_tail.cells < CELL_COUNT)
		claim_line(&ring->out[(ring->cells_put + NEAR_CELL) % CELL_COUNT]);
	/*
	 * A stream between two pollers spares the fence. If the peer is just going to sleep, our next turn, or the end
	 * of busy polling, wakes it.
	 */
	ring->owes_fence = (kind & IN_STREAM) && channel->polled &&
			   atomic_load_explicit(&ring->peer->need_wakeup, memory_order_relaxed) == WAKE_NEVER;
	if (!ring->owes_fence)
		wake_if_needed(channel, WAKE_ON_CELL);
}

uint8_t *ring_reserve_bulk(struct channel *channel, const struct frame *frame, uint32_t stream_flag)
{
	const struct ring *ring = &channel->ring;
	const uint32_t start = bulk_start(ring->bytes_put, frame, stream_flag);

	if (unlikely(start + whole_lines(frame->size) - ring->cached_tail.bytes > BULK_SIZE))
		return NULL;
	channel_note_buffer_use(channel);
	return ring->bulk_out + start % BULK_SIZE;
}

void ring_publish_bulk(struct channel *channel, const struct frame *frame, uint32_t stream_flag, uint32_t done)
{
	struct ring *ring = &channel->ring;
	struct cell *cell = ring_free_cell(ring);

	ring->bytes_put = bulk_start(ring->bytes_put, frame, stream_flag) + whole_lines(frame->size);
	cell_put_frame(cell, frame);
	ring_publish(channel, cell, FRAMED | stream_flag, done);
	if (stream_flag && frame->total <= MOST_BYTES_PIPELINED)
		claim_bulk(ring, BYTES_CLAIMED_AHEAD, frame->size);
	else if (!stream_flag && frame->total <= MOST_ALWAYS_CACHED && frame_is_last(frame))
		claim_bulk(ring, GAP, frame->total);
}

static enum put_result put_bulk(struct channel *channel, const struct frame *frame, const struct iov_list *iov,
				uint32_t stream_flag, uint32_t done)
{
	uint8_t *payload = ring_reserve_bulk(channel, frame, stream_flag);

	if (!payload)
		return PUT_NO_ROOM;

	const bool is_large = stream_flag ? frame->size > MOST_BYTES_PIPELINED
					  : frame->total > MOST_ALWAYS_CACHED && frame->size >= LEAST_RING_FRAGMENT;

	if (is_large && channel_may_touch_payload(channel, frame))
		bulk_store_copy(&channel->ring.bulk_store, payload, iov, frame->size);
	else if (!channel_copy_out(channel, frame, payload, iov))
		return PUT_FAULT;
	ring_publish_bulk(channel, frame, stream_flag, done);
	return PUT_DONE;
}

enum put_result ring_put(struct channel *channel, const struct frame *frame, const struct iov_list *iov, uint32_t done)
{
	struct cell *cell = ring_free_cell(&channel->ring);
	const bool in_stream = frame_is_request(frame) ? channel_query_stream(channel) : channel->ring.stream.is_on;
	const uint32_t stream_flag = in_stream ? IN_STREAM : 0;
	uint32_t kind = FRAMED;
	uint8_t *payload = cell->payload;

	if (!ring_has_free_cell(&channel->ring))
		return PUT_NO_ROOM;
	if (frame->type == FRAME_SEND && !frame->flags && frame->total <= SHORT_SEND) {
		kind = frame->total;
		payload = cell->message;
	} else if (frame->type == FRAME_WRITE && !frame->flags && frame->total <= SHORT_WRITE) {
		kind = cell_put_write(cell, frame);
		payload = cell->write.bytes;
	} else if (frame_payload_size(frame) <= CELL_PAYLOAD) {
		cell_put_frame(cell, frame);
	} else {
		return put_bulk(channel, frame, iov, stream_flag, done);
	}
	if (!channel_copy_out(channel, frame, payload, iov))
		return PUT_FAULT;
	ring_publish(channel, cell, kind | stream_flag, done);
	return PUT_DONE;
}

/* Null if the cell makes no sense. */
static const uint8_t *decode(struct ring *ring, const struct cell *cell, uint32_t header, struct frame *frame)
{
	const uint32_t kind = header_kind(header);

	if (kind <= SHORT_SEND) {
		*frame = (struct frame){ .type = FRAME_SEND, .size = kind, .total = kind };
		return cell->message;
	}
	if (is_plain_write(kind)) {
		*frame = cell_write_frame(cell, kind);
		return cell->write.bytes;
	}
	*frame = cell_frame(cell);

	const uint32_t size = frame_payload_size(frame);
	const uint32_t start = bulk_start(ring->bytes_taken, frame, header & IN_STREAM);

	if (size > CELL_PAYLOAD)
		fetch_bulk(ring, start, MIN(size, (uint32_t)MOST_BYTES_FETCHED));
	if (kind != FRAMED || size > MAX_RING_FRAGMENT || !frame_is_sound(frame, true))
		return NULL;
	if (size <= CELL_PAYLOAD)
		return cell->payload;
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

		const struct cell *cell = ring_ready_cell(ring);
		const uint32_t header = cell ? cell_header(cell) : 0;
		struct frame frame;
		const uint8_t *payload = cell ? decode(ring, cell, header, &frame) : NULL;

		if (unlikely(!payload)) {
			channel_report_violation(channel, "a damaged cell");
			return;
		}
		channel_report_cell_ack(channel, header);
		if (!channel_is_open(channel))
			return;

		const bool is_small = frame.total <= MOST_BYTES_PIPELINED;

		ring->stream.is_on = header & IN_STREAM;
		/* The writer has claimed the next cell's line, so reading it later would wait. */
		if (!frame_is_last(&frame) || (ring->stream.is_on && !is_small))
			__builtin_prefetch(&ring->in[(ring->cells_taken + 1) % CELL_COUNT]);
		else if (!ring->stream.is_on && frame_is_request(&frame) && !frame_carries_data(&frame))
			claim_line(ring_free_cell(ring)); /* for the reply */

		const bool wants_more = channel_report_frame(channel, &frame, payload);

		ring_pass_cell(ring);
		if (ring->bytes_taken - ring->published_tail.bytes >= MAX_RING_FRAGMENT)
			publish_tail(channel, channel_query_ack(channel).credit);
		if (channel->is_polled_now && frame_is_last(&frame) && (is_small || !ring->stream.is_on) &&
		    !ring_follow_stream(ring, header))
			return;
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

OUT_OF_LINE bool ring_read_tail(struct channel *channel)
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
	const bool has_new_tail = (reads_all || awaited.room) && ring_read_tail(channel);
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
		channel->polled ? WAKE_NEVER : WAKE_ON_CELL | (awaited.ack || awaited.room ? WAKE_ON_TAIL : 0);

	if (!awaited.ack)
		atomic_store_explicit(&ring->polls_to_ack, 0, memory_order_relaxed);
	if (ring->owes_fence)
		wake_if_needed(channel, WAKE_ON_CELL);
	ring->owes_fence = false;
	publish_tail(channel, credit);
	if (atomic_load_explicit(&ring->own->need_wakeup, memory_order_relaxed) != need_wakeup)
		atomic_store_explicit(&ring->own->need_wakeup, need_wakeup, memory_order_relaxed);
	if (!channel->polled)
		order_fence(memory_order_seq_cst); /* pairs with the fence in wake_if_needed */
	return unlikely(ring->hung_up) || (!channel->polled && has_more_to_do(ring, awaited));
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
