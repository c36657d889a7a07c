/* How a poller reads a ring: a lone message at once, and a stream in batches whose lines it fetches together. */
#include "dapl/util/lock.h"
#include "soft/shm/ring.h"

enum {
	CELLS_FETCHED_AHEAD = 16,
	BYTES_FETCHED_AHEAD = 2048,
	/* Each read of the head costs the writer a cache miss, which this many cells should share. */
	GOOD_BATCH = 32,
	PAUSES_FOR_BATCH = 16,
};

static bool is_before(uint32_t position, uint32_t limit)
{
	return (int32_t)(limit - position) > 0;
}

static void fetch_ahead(struct ring *ring, uint32_t taken)
{
	struct ring_stream *stream = &ring->stream;

	while (is_before(stream->fetched_cells, stream->head_cells) &&
	       stream->fetched_cells - taken < CELLS_FETCHED_AHEAD)
		__builtin_prefetch(&ring->in[stream->fetched_cells++ % CELL_COUNT]);
	if (is_before(stream->fetched_bytes, ring->bytes_taken))
		stream->fetched_bytes = ring->bytes_taken;
	for (; is_before(stream->fetched_bytes, stream->head_bytes) &&
	       stream->fetched_bytes - ring->bytes_taken < BYTES_FETCHED_AHEAD;
	     stream->fetched_bytes += LINE)
		__builtin_prefetch(ring->bulk_in + stream->fetched_bytes % BULK_SIZE);
}

bool ring_follow_stream(struct ring *ring, uint32_t header)
{
	const uint32_t taken = atomic_load_explicit(&ring->cells_taken, memory_order_relaxed);

	if (!(header & IN_STREAM)) {
		/* If we answered the last message, we are likely to answer this one too. */
		ring->reply_cell = ring->cells_put != ring->cells_put_at_take ? ring_free_cell(ring) : NULL;
		ring->cells_put_at_take = ring->cells_put;
		return false;
	}
	if (ring->stream.head_cells - taken - 1 >= CELL_COUNT) {
		atomic_store_explicit(&ring->stream.needs_head, true, memory_order_relaxed);
		return false;
	}
	fetch_ahead(ring, taken);
	return true;
}

OUT_OF_LINE void ring_read_head(struct ring *ring, bool may_pause)
{
	const uint32_t taken = atomic_load_explicit(&ring->cells_taken, memory_order_relaxed);
	struct ring_stream *stream = &ring->stream;

	for (uint32_t i = 0; may_pause && stream->is_close && i < PAUSES_FOR_BATCH; i++)
		spin_pause();
	atomic_store_explicit(&stream->needs_head, false, memory_order_relaxed);
	stream->head_cells = atomic_load_explicit(&ring->peer->head_cells, memory_order_relaxed);
	stream->head_bytes = atomic_load_explicit(&ring->peer->head_bytes, memory_order_relaxed);
	stream->is_close = stream->head_cells - taken - 1 < GOOD_BATCH;
	stream->fetched_cells = taken;
	stream->fetched_bytes = ring->bytes_taken;
	fetch_ahead(ring, taken);
}
