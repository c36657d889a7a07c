#include "soft/socket/stream.h"

#include <errno.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "dapl/util/clock.h"
#include "dapl/util/nocancel.h"
#include "soft/channel.h"

/* A post that follows a send this closely is part of a burst. */
#define BURST_TIME (5 * MICROSECOND)

enum {
	SMALL_PAYLOAD = 1024, /* copying it beside its header is cheaper than a list of buffers */
	READ_AHEAD = 16 * 1024,
	/* From this size a payload is read straight to its place, and little is read ahead of it. */
	LARGE_PAYLOAD = 8 * 1024,
	SHORT_READ_AHEAD = 256,
	WORK_PER_POLL = 1024,
	POLLS_FOR_REPLY = 4,
	/* A payload of up to this size goes into the socket whole or not at all, if its pages are gone. */
	MAX_LAST_DATA = 4096,
	/* A burst's first frames go at once, since a write and the send that announces it are no stream. */
	SENDS_BEFORE_BATCH = 2,
	MOST_BATCHED_PAYLOAD = 8 * 1024,
	BATCH_SIZE = 60 * 1024,
};

/* An ACK that rides along, and the frame's own header. */
struct headers {
	struct frame frames[2];
	uint32_t size;
};

/* The responder gives credit for each quarter of the window, so a larger fragment could wait for ever. */
void stream_open(struct stream *stream, uint32_t window_out, uint32_t window_in)
{
	stream->max_fragment = MIN(window_out / 4, (uint32_t)MAX_FRAME_PAYLOAD);
	stream->credit_step = window_in / 4;
}

uint32_t stream_fragment_size(const struct stream *stream, const struct frame *frame)
{
	const uint32_t left = frame->total - frame->offset;

	if (frame->type != FRAME_DATA)
		return MIN(left, stream->max_fragment);
	/*
	 * Keep the last frame small. A read whose pages fail must not get its last frame, and a large frame may be half
	 * sent by then.
	 */
	return left <= MAX_LAST_DATA ? left : MIN(left - LAST_BYTES, (uint32_t)MAX_FRAME_PAYLOAD);
}

/* Returns what the socket took, or -1. */
static long send_frame(const struct channel *channel, struct headers *headers, const struct frame *frame,
		       const struct iov_list *iov)
{
	uint8_t small[sizeof(headers->frames) + SMALL_PAYLOAD];
	struct iovec list[1 + MAX_SEGMENTS];

	order_with_peer();
	if (!frame->size || (frame->size <= SMALL_PAYLOAD && channel_may_touch_payload(channel, frame))) {
		memcpy(small, headers->frames, sizeof(headers->frames));
		copy_from_iov(small + headers->size, iov);
		return nocancel_send(channel->socket, small, (size_t)headers->size + frame->size);
	}
	list[0] = (struct iovec){ headers->frames, headers->size };
	memcpy(list + 1, iov->entry, iov->count * sizeof(*list));
	return nocancel_sendv(channel->socket, list, 1 + iov->count);
}

/* After a failure of our own, such as a lack of memory, the socket is still sound, and its reader would see no end. */
static COLD void note_send_error(struct channel *channel, int error)
{
	channel->stream.error = error;
	if (error == ENOMEM || error == ENOBUFS)
		channel_report_loss(channel, false);
}

static void drop_front(struct iov_list *iov, size_t size)
{
	for (struct iovec *entry = iov->entry; size; entry++) {
		const size_t gone = MIN(size, entry->iov_len);

		*entry = (struct iovec){ (uint8_t *)entry->iov_base + gone, entry->iov_len - gone };
		size -= gone;
	}
}

/* A frame that has begun must be finished, even after a fault, or nothing could follow it. */
static enum put_result keep_rest(struct channel *channel, const struct headers *headers, const struct frame *frame,
				 struct iov_list rest, uint32_t sent)
{
	struct buffer *output = &channel->stream.output;
	const uint32_t headers_sent = MIN(sent, headers->size);
	const uint32_t size = frame->size - (sent - headers_sent);

	channel_note_buffer_use(channel);
	if (!buffer_reserve(output, headers->size + size)) {
		note_send_error(channel, ENOMEM);
		return PUT_NO_ROOM;
	}
	buffer_append(output, (const uint8_t *)headers->frames + headers_sent, headers->size - headers_sent);
	drop_front(&rest, sent - headers_sent);

	uint8_t *payload = output->bytes + output->end;

	output->end += size;
	if (channel_copy_out(channel, frame, payload, &rest))
		return PUT_DONE;
	if (sent && frame->type == FRAME_DATA && !frame_is_last(frame)) {
		memset(payload, 0, size);
	} else {
		buffer_clear(output);
		channel->stream.error = sent ? EFAULT : 0; /* the peer would take padding for the message */
	}
	return PUT_FAULT;
}

static void add_header(struct headers *headers, struct frame frame)
{
	if (frame.type == FRAME_DATA) /* those fields are the responder's own notes */
		frame.address = frame.key = 0;
	headers->frames[headers->size / sizeof(frame)] = frame_reordered(frame);
	headers->size += sizeof(frame);
}

static struct frame ack_frame(struct ack ack)
{
	return (struct frame){ .type = FRAME_ACK, .key = ack.credit, .value = ack.done };
}

static void note_ack_sent(struct stream *stream, struct ack ack)
{
	stream->acked = ack;
	stream->owes_ack = stream->has_unacked_write = false;
}

static void end_batch(struct channel *channel)
{
	if (channel->stream.is_batching)
		channel_report_batch(channel, false);
	channel->stream.is_batching = false;
}

static void write_output(struct channel *channel)
{
	struct stream *stream = &channel->stream;

	end_batch(channel);
	channel_note_buffer_use(channel);
	if (!stream_write_buffer(channel->socket, &stream->output))
		note_send_error(channel, errno);
}

/*
 * A system call costs as much as a hundred small frames, so those of a burst of posts go together: at the next poll,
 * when the batch is full, or from the adapter's thread if the program has stopped calling.
 */
static bool joins_batch(struct channel *channel, const struct frame *frame)
{
	struct stream *stream = &channel->stream;
	const bool may_wait =
		channel->caller == CALLER_POSTER && frame->type != FRAME_DATA && frame->size <= MOST_BATCHED_PAYLOAD;

	if (stream->is_batching && may_wait && buffer_size(&stream->output) + frame->size < BATCH_SIZE)
		return true;
	if (stream->is_batching) {
		write_output(channel);
		stream->sent_at = clock_now();
	}
	if (!may_wait || buffer_size(&stream->output) || stream->error || stream->sends_in_a_row < SENDS_BEFORE_BATCH ||
	    clock_now() - stream->sent_at > BURST_TIME)
		return false;
	stream->is_batching = true;
	channel_report_batch(channel, true);
	return true;
}

OUT_OF_LINE enum put_result stream_put(struct channel *channel, const struct frame *frame, const struct iov_list *iov,
				       struct ack ack)
{
	struct stream *stream = &channel->stream;
	const bool takes_ack = frame_is_request(frame) && stream->acked.done != ack.done;
	struct headers headers = { .size = 0 };
	enum put_result result = PUT_DONE;

	if (stream->error || stream->is_closed)
		return PUT_NO_ROOM;

	const bool is_batched = joins_batch(channel, frame);

	if (!is_batched && (buffer_size(&stream->output) || stream->error))
		return PUT_NO_ROOM;
	if (takes_ack)
		add_header(&headers, ack_frame(ack));
	add_header(&headers, *frame);

	const long sent = is_batched ? 0 : send_frame(channel, &headers, frame, iov);

	if (!is_batched && channel->caller == CALLER_POSTER && ++stream->sends_in_a_row >= SENDS_BEFORE_BATCH)
		stream->sent_at = clock_now();
	if (unlikely(sent < 0) && errno != EAGAIN) {
		if (errno == EFAULT)
			return PUT_FAULT;
		note_send_error(channel, errno);
		return PUT_NO_ROOM;
	}
	if (unlikely(sent != (long)headers.size + (long)frame->size))
		result = keep_rest(channel, &headers, frame, *iov, (uint32_t)MAX(sent, 0));
	if (result == PUT_DONE && takes_ack)
		note_ack_sent(stream, ack);
	/* A program that sends is likely to answer the next message too. */
	if (frame_is_request(frame))
		stream->polls_to_ack = POLLS_FOR_REPLY;
	return result;
}

bool stream_write_buffer(int socket, struct buffer *output)
{
	if (!buffer_size(output))
		return true;

	const long sent = nocancel_send(socket, buffer_front(output), (size_t)buffer_size(output));

	if (sent > 0)
		buffer_drop(output, (uint32_t)sent);
	return sent >= 0 || errno == EAGAIN;
}

void stream_flush(struct channel *channel, struct ack ack)
{
	struct stream *stream = &channel->stream;

	if (stream->error || (stream->is_batching && channel->caller == CALLER_POSTER))
		return;
	write_output(channel);
	/* Send it now, or the acknowledgement would never get a turn between our own replies. */
	stream_acknowledge(channel, ack, true);
}

void stream_acknowledge(struct channel *channel, struct ack ack, bool at_once)
{
	struct stream *stream = &channel->stream;
	const bool owes_credit = ack.credit - stream->acked.credit >= stream->credit_step;
	const struct frame frame = ack_frame(ack);
	struct iov_list nothing;

	if (!owes_credit && !stream->owes_ack && !(at_once && stream->has_unacked_write))
		return;
	if (!owes_credit && !at_once && stream->polls_to_ack) {
		stream->polls_to_ack--;
		return;
	}
	iov_of_one(&nothing, NULL, 0);
	if (stream_put(channel, &frame, &nothing, ack) == PUT_DONE)
		note_ack_sent(stream, ack);
}

void stream_send_close(struct channel *channel, uint32_t done, enum syndrome syndrome)
{
	struct stream *stream = &channel->stream;
	const struct frame close =
		frame_reordered((struct frame){ .type = FRAME_CLOSE, .syndrome = (uint16_t)syndrome, .value = done });

	end_batch(channel);
	if (stream->error)
		buffer_clear(&stream->output);
	else if (!stream->is_closed)
		buffer_append(&stream->output, &close, sizeof(close));
	stream->is_closed = true;
}

static void handle_fragment(struct channel *channel, uint32_t size, const uint8_t *bytes)
{
	struct frame *incoming = &channel->stream.incoming;
	struct frame fragment = *incoming;

	fragment.size = size;
	incoming->offset += size;
	incoming->size -= size;
	channel_report_frame(channel, &fragment, bytes);
}

/* Takes what it can of the input's first frame. False if it needs more. */
static bool handle_frame(struct channel *channel)
{
	struct buffer *input = &channel->stream.input;
	struct frame frame;

	if (buffer_size(input) < sizeof(frame))
		return false;
	memcpy(&frame, buffer_front(input), sizeof(frame));
	frame = frame_reordered(frame);
	if (unlikely(!frame_is_sound(&frame, false))) {
		channel_report_violation(channel, "a frame that makes no sense");
		return false;
	}
	if (buffer_size(input) >= sizeof(frame) + frame.size) {
		channel_report_frame(channel, &frame, buffer_front(input) + sizeof(frame));
		buffer_drop(input, sizeof(frame) + frame.size);
		return true;
	}
	if (frame.size < LARGE_PAYLOAD)
		return false;
	channel->stream.incoming = frame;
	buffer_drop(input, sizeof(frame));
	return true;
}

static void handle_input(struct channel *channel)
{
	struct stream *stream = &channel->stream;

	while (channel_is_open(channel) && buffer_size(&stream->input)) {
		const uint32_t size = MIN(stream->incoming.size, buffer_size(&stream->input));

		/* Each unexpected fragment costs a header, so wait for more bytes rather than keep a tiny one. */
		if (size && size < MIN(stream->incoming.size, (uint32_t)LARGE_PAYLOAD) &&
		    !channel_query_place(channel, &stream->incoming))
			return;
		if (size) {
			handle_fragment(channel, size, buffer_front(&stream->input));
			buffer_drop(&stream->input, size);
		} else if (!handle_frame(channel)) {
			return;
		}
	}
}

static COLD void handle_end(struct channel *channel, int error)
{
	const struct stream *stream = &channel->stream;

	if (!error)
		error = stream->error;

	const bool has_peer_closed = !error || error == ECONNRESET || error == EPIPE;

	if (has_peer_closed && !stream->incoming.size && !buffer_size(&stream->input))
		channel_report_close(channel, SYNDROME_NONE);
	else
		channel_report_loss(channel, !has_peer_closed);
}

/* The peer's kernel acknowledges our bytes even while its process is stopped. */
enum peer_state stream_peer_state(int socket)
{
	int unacknowledged = 0;

	ioctl(socket, SIOCOUTQ, &unacknowledged);
	return unacknowledged ? PEER_SILENT : PEER_UNKNOWN;
}

void stream_time_out(struct channel *channel)
{
	channel->stream.error = ETIMEDOUT;
	handle_end(channel, ETIMEDOUT);
}

/* The tail goes through the buffer, so that we store it ourselves. */
static long read_to_place(struct channel *channel, uint32_t direct_size)
{
	struct stream *stream = &channel->stream;
	struct frame fragment = stream->incoming;
	struct iovec list[MAX_SEGMENTS + 1];
	struct iov_list iov;

	fragment.size = direct_size;
	if (!channel_report_header(channel, &fragment, &iov))
		return 0;
	memcpy(list, iov.entry, iov.count * sizeof(*list));
	list[iov.count] = (struct iovec){ stream->input.bytes + stream->input.end, SHORT_READ_AHEAD };
	return nocancel_recvv(channel->socket, list, iov.count + 1);
}

/* True if the socket may have more. */
static bool read_once(struct channel *channel)
{
	struct stream *stream = &channel->stream;
	struct buffer *input = &stream->input;
	const bool has_place =
		stream->incoming.size && !buffer_size(input) && channel_query_place(channel, &stream->incoming);
	const uint32_t direct_size = has_place ? frame_body_size(&stream->incoming) : 0;

	if (!input->capacity)
		channel_note_buffer_use(channel);
	if (input->capacity - input->end < READ_AHEAD && !buffer_reserve(input, READ_AHEAD)) {
		channel_report_loss(channel, false);
		return false;
	}

	const long count = direct_size
				   ? read_to_place(channel, direct_size)
				   : nocancel_recv(channel->socket, input->bytes + input->end, (size_t)READ_AHEAD, 0);

	if (count <= 0) {
		if (count < 0 && errno == EFAULT && direct_size)
			channel_report_fault(channel, &stream->incoming);
		else if (channel_is_open(channel) && (count == 0 || errno != EAGAIN))
			handle_end(channel, count ? errno : 0);
		return false;
	}
	order_with_peer();
	channel_note_buffer_use(channel);
	if (direct_size)
		handle_fragment(channel, MIN((uint32_t)count, direct_size), NULL);
	if (count > direct_size)
		input->end += (uint32_t)count - direct_size;
	handle_input(channel);
	return count == (direct_size ? direct_size + SHORT_READ_AHEAD : READ_AHEAD);
}

void stream_receive(struct channel *channel)
{
	channel->stream.sends_in_a_row = 0;
	if (channel->stream.is_batching)
		write_output(channel);
	while (read_once(channel) && channel_is_open(channel) && channel->work_done < WORK_PER_POLL)
		continue;
}
