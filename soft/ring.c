#include "soft/ring.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "soft/qp.h"

enum {
	LINE = 64,
	FRAMES_PER_TURN = 32,
	/* Between messages, or the reader's prefetcher would take the lines that the writer has claimed. */
	GAP = 1024,
	LEAST_PIECE = 2048,
	MOST_BYTES_CLAIMED = 16 * 1024,
	MOST_BYTES_FETCHED = 256,
	CELLS_CLAIMED_AHEAD = 4,
};

static uint32_t whole_lines(uint32_t size)
{
	return (size + LINE - 1) / LINE * LINE;
}

/* A message goes in several pieces, so that the peer copies one while we copy the next. */
uint32_t ring_piece_size(uint32_t total, uint32_t offset)
{
	const uint32_t even = MIN(MAX(whole_lines(total / 4), LEAST_PIECE), MAX_RING_PIECE);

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

	if (ring->bytes_put + GAP + wanted - ring->peer_marks.bytes > BULK_SIZE)
		return;
	for (uint32_t offset = 0; offset < wanted; offset += LINE)
		claim_line(ring->bulk_out + (ring->bytes_put + GAP + offset) % BULK_SIZE);
}

static void alert_if_asked(struct qp *qp, enum alert cause)
{
	order_fence(memory_order_seq_cst);
	if (unlikely(atomic_load_explicit(&qp->ring.peer->alert, memory_order_relaxed) & cause))
		ring_alert_peer(qp);
}

void ring_publish(struct qp *qp, struct cell *cell, uint32_t short_size)
{
	struct ring *ring = &qp->ring;

	order_with_peer();
	atomic_store_explicit(&cell->header, qp->responder.done << SIZE_BITS | short_size, memory_order_relaxed);
	atomic_store_explicit(&cell->stamp, stamp_before(ring->cells_put++) + CELL_COUNT, memory_order_release);
	if (ring->cells_put + CELLS_CLAIMED_AHEAD - ring->peer_marks.cells < CELL_COUNT)
		claim_line(&ring->out[(ring->cells_put + CELLS_CLAIMED_AHEAD) % CELL_COUNT]);
	alert_if_asked(qp, ALERT_ON_CELL);
}

static enum put_result put_bulk(struct qp *qp, const struct frame *frame, const struct parts *parts)
{
	struct ring *ring = &qp->ring;
	const uint32_t start = bulk_start(ring->bytes_put, frame);
	const uint32_t end = start + whole_lines(frame->size);

	if (end - ring->peer_marks.bytes > BULK_SIZE)
		return PUT_NO_ROOM;
	qp_note_buffer_use(qp);
	if (!qp_copy_out(qp, frame, ring->bulk_out + start % BULK_SIZE, parts))
		return PUT_FAULT;
	ring->bytes_put = end;
	return PUT_DONE;
}

enum put_result ring_put(struct qp *qp, const struct frame *frame, const struct parts *parts)
{
	struct cell *cell = ring_free_cell(&qp->ring);
	const uint32_t size = frame_payload_size(frame);
	const bool is_short = frame->type == FRAME_SEND && !frame->flags && frame->total <= SHORT_SEND;
	const bool is_bulk = !is_short && size > sizeof(cell->payload);

	if (!ring_has_free_cell(&qp->ring))
		return PUT_NO_ROOM;
	if (is_bulk) {
		const enum put_result result = put_bulk(qp, frame, parts);

		if (result != PUT_DONE)
			return result;
	} else if (!qp_copy_out(qp, frame, is_short ? cell->message : cell->payload, parts)) {
		return PUT_FAULT;
	}
	if (!is_short)
		cell->frame = *frame;
	ring_publish(qp, cell, is_short ? size : FRAMED);
	if (is_bulk && frame_is_last(frame))
		claim_bulk(&qp->ring, frame->total);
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

	if (short_size != FRAMED || size > MAX_RING_PIECE || !frame_is_sound(frame, true))
		return NULL;
	if (size <= sizeof(cell->payload))
		return cell->payload;

	const uint32_t start = bulk_start(ring->bytes_taken, frame);

	for (uint32_t offset = 0; offset < MIN(size, MOST_BYTES_FETCHED); offset += LINE)
		__builtin_prefetch(ring->bulk_in + start % BULK_SIZE + offset);
	ring->bytes_taken = start + whole_lines(size);
	return ring->bulk_in + start % BULK_SIZE;
}

static void publish_marks(struct qp *qp)
{
	struct ring *ring = &qp->ring;
	const struct marks marks = { ring->cells_taken, ring->bytes_taken, qp->responder.credit };

	if (memcmp(&marks, &ring->own_marks, sizeof(marks)) == 0)
		return;
	ring->own_marks = marks;
	order_with_peer();
	atomic_store_explicit(&ring->own->cells, marks.cells, memory_order_release);
	atomic_store_explicit(&ring->own->bytes, marks.bytes, memory_order_release);
	atomic_store_explicit(&ring->own->credit, marks.credit, memory_order_release);
	alert_if_asked(qp, ALERT_ON_MARKS);
}

static void hear_close(struct qp *qp)
{
	ring_read_done(qp);
	qp_hear_close(qp, atomic_load(&qp->ring.peer->verdict));
}

void ring_take_ack(struct qp *qp, uint32_t header)
{
	struct requester *requester = &qp->requester;
	const uint32_t done = header_done(header, requester->numbered);

	if ((int32_t)(done - requester->done) <= 0)
		return;
	requester->done = done;
	if (!requester->awaited)
		return;
	requester_retire(qp);
	atomic_store_explicit(&qp->ring.polls_to_ack, requester->awaited ? POLLS_TO_REPLY : 0, memory_order_relaxed);
}

HOT_PATH OUT_OF_LINE void ring_receive(struct qp *qp)
{
	struct ring *ring = &qp->ring;
	const struct responder *responder = &qp->responder;
	const bool had_receives = responder->unclaimed != responder->vacant;

	for (uint32_t count = 0; count < FRAMES_PER_TURN && qp->effort < EFFORT_PER_TURN && qp->state == QP_OPEN;
	     count++) {
		if (!ring_has_cell(ring)) {
			if (unlikely(ring->hung_up))
				hear_close(qp);
			return;
		}

		/* The writer has claimed the next cell, and our look at it would wait. */
		__builtin_prefetch(&ring->in[(ring->cells_taken + 1) % CELL_COUNT]);

		const struct cell *cell = ring_ready_cell(ring);
		const uint32_t header = cell ? cell_header(cell) : 0;
		struct frame frame;
		const uint8_t *payload = cell ? decode(ring, cell, header_short_size(header), &frame) : NULL;

		if (unlikely(!payload)) {
			qp_reject(qp, "a damaged cell");
			return;
		}
		ring_take_ack(qp, header);
		requester_retire(qp); /* suppressed ones too, or a failure of this frame would flush them */
		if (unlikely(qp->state != QP_OPEN))
			return;
		qp_take(qp, &frame, payload);
		ring_pass_cell(ring);
		if (ring->bytes_taken - ring->own_marks.bytes >= MAX_RING_PIECE)
			publish_marks(qp);
		/* The consumer is likely to post more, which spares setting the next message aside. */
		if (had_receives && responder->unclaimed == responder->vacant && !responder->claimed)
			return;
	}
}

static struct marks load_marks(const struct ring_end *end)
{
	struct marks marks;

	marks.credit = atomic_load_explicit(&end->credit, memory_order_acquire);
	marks.bytes = atomic_load_explicit(&end->bytes, memory_order_acquire);
	marks.cells = atomic_load_explicit(&end->cells, memory_order_acquire);
	return marks;
}

static bool marks_have_moved(const struct ring *ring, const struct marks *marks)
{
	return memcmp(marks, &ring->peer_marks, sizeof(*marks)) != 0;
}

/* True if they have moved. */
static bool read_marks(struct qp *qp)
{
	struct ring *ring = &qp->ring;
	const struct marks marks = load_marks(ring->peer);

	if (!marks_have_moved(ring, &marks))
		return false;
	order_with_peer();
	if (ring->cells_put - marks.cells > CELL_COUNT || ring->bytes_put - marks.bytes > BULK_SIZE ||
	    qp->requester.spent - marks.credit > qp->requester.window) {
		qp_reject(qp, "damaged marks");
		return false;
	}
	ring->peer_marks = marks;
	qp->requester.credit = marks.credit;
	return true;
}

bool ring_read_done(struct qp *qp)
{
	struct ring *ring = &qp->ring;
	const uint32_t done = atomic_load_explicit(&ring->peer->done, memory_order_acquire);

	if (done == atomic_load_explicit(&ring->peer_done, memory_order_relaxed))
		return false;
	order_with_peer();
	atomic_store_explicit(&ring->peer_done, done, memory_order_relaxed);
	/* Each look costs the peer a cache miss, so the next waits until it can have done much of the rest. */
	atomic_store_explicit(&ring->polls_to_ack, MIN(qp->requester.numbered - done + 1, (uint32_t)POLLS_TO_REPLY),
			      memory_order_relaxed);
	return requester_hear_done(qp, done);
}

bool ring_hear_peer(struct qp *qp, bool thoroughly)
{
	const bool reads_all = thoroughly || (!qp->hot && qp_awaits_peer(qp));
	const bool has_new_marks = (reads_all || qp_has_backlog(qp)) && read_marks(qp);
	const bool ack_is_due =
		!qp->is_posting && atomic_load_explicit(&qp->ring.polls_to_ack, memory_order_relaxed) == 1;

	return ((reads_all || has_new_marks || ack_is_due) && ring_read_done(qp)) || has_new_marks;
}

static bool has_more_to_do(const struct qp *qp)
{
	const struct ring *ring = &qp->ring;

	if (ring_has_cell(ring))
		return true;
	if (!qp_awaits_peer(qp))
		return false;

	const struct marks marks = load_marks(ring->peer);

	return (qp_has_backlog(qp) && marks_have_moved(ring, &marks)) || ring->peer->done != ring->peer_done;
}

OUT_OF_LINE void ring_settle(struct qp *qp)
{
	struct ring *ring = &qp->ring;
	const uint32_t alert = qp->hot ? 0 : ALERT_ON_CELL | (qp_awaits_peer(qp) ? ALERT_ON_MARKS : 0);

	if (!qp->requester.awaited)
		atomic_store_explicit(&ring->polls_to_ack, 0, memory_order_relaxed);
	publish_marks(qp);
	if (atomic_load_explicit(&ring->own->alert, memory_order_relaxed) != alert)
		atomic_store_explicit(&ring->own->alert, alert, memory_order_relaxed);
	if (alert)
		order_fence(memory_order_seq_cst);
	if (unlikely(ring->hung_up) || (alert && has_more_to_do(qp)))
		worker_remind(qp->device, qp->number);
}

bool ring_trim(struct ring *ring)
{
	if (!ring->hung_up && atomic_load(&ring->peer->bytes) != ring->bytes_put)
		return false;
	if (!ring->hung_up)
		madvise(ring->bulk_out, BULK_SIZE, MADV_REMOVE);
	return true;
}

void ring_say_goodbye(struct qp *qp)
{
	publish_marks(qp);
	atomic_store(&qp->ring.own->verdict, qp->verdict);
	atomic_store(&qp->ring.own->is_open, false);
}
