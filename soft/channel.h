/*
 * A channel carries a QP's frames: through rings in shared memory, on a TCP stream, or in UDP datagrams. This file has
 * what a channel offers its QP, and the reports that go back. A channel knows nothing of requests and receives.
 * Everything here needs the QP's lock.
 */
#pragma once

#include "soft/memory/checked_copy.h"
#include "soft/shm/ring.h"
#include "soft/socket/stream.h"
#include "soft/socket/udp.h"

enum channel_kind {
	CHANNEL_NONE,
	CHANNEL_RING,
	CHANNEL_STREAM,
	CHANNEL_UDP,
};

enum channel_state {
	CHANNEL_UNCONNECTED,
	CHANNEL_OPEN,
	CHANNEL_ENDED,
};

/* Who holds the QP's lock, which decides what memory may be touched with plain instructions. */
enum caller {
	CALLER_LIBRARY,
	CALLER_POSTER, /* a thread of the program, in a post */
	CALLER_POLLER, /* the same, in a poll */
};

enum {
	BYTES_PER_WORK_UNIT = 1024, /* each frame counts as one more unit */
	WORK_PER_TURN = 256,	    /* then other connections and the consumer get their turn */
};

struct channel {
	enum channel_state state;
	enum channel_kind kind;
	enum caller caller;
	bool is_polled_now;  /* by a CQ of its own, which will soon come back for more */
	bool polled;	     /* changed under the device's lock too */
	uint8_t sweeps_left; /* until its buffers are given back; 0 if it has none */
	uint32_t work_done;  /* of the present turn: frames, and bytes copied */
	int socket;	     /* a connection's belongs to its manager */
	struct ring ring;
	struct stream stream;
	struct udp udp;
	struct bounce_file *bounce_file;
};

/* Reports to the QP. Any of them may end the channel. */

/*
 * A valid frame has come. If `bytes` is null, its payload is already at the place that channel_report_header found.
 * False if the QP would rather have the next frame in a later turn.
 */
bool channel_report_frame(struct channel *channel, const struct frame *frame, const uint8_t *bytes);
/* A fragment's payload is about to come. Finds its place, or returns false if it has none. */
bool channel_report_header(struct channel *channel, const struct frame *fragment, struct iov_list *iov);
/* The copy of a payload to that place has failed, since the pages are gone or read-only. */
COLD void channel_report_fault(struct channel *channel, const struct frame *fragment);
/* The bytes begin with room for a routing header. */
void channel_report_datagram(struct channel *channel, const uint8_t *bytes, uint32_t size, bool solicited);
/* The peer has done that many requests. Returns how many it has yet to do. */
uint32_t channel_report_done(struct channel *channel, uint32_t done);
/* As channel_report_done, from a cell's header, which has only the count's low bits. */
void channel_report_cell_ack(struct channel *channel, uint32_t header);
/* The peer has given back that much of the window. */
void channel_report_credit(struct channel *channel, uint32_t credit);
/* The peer has closed, and all that it sent before has been reported. */
void channel_report_close(struct channel *channel, enum syndrome syndrome);
/* The connection is lost. With a network error, the oldest request fails and is not merely flushed. */
COLD void channel_report_loss(struct channel *channel, bool is_network_error);
/* The peer has broken the protocol, by sending what `fault` describes. */
COLD void channel_report_violation(struct channel *channel, const char *fault);
/* The channel has buffers again, which are to be swept once it is idle. */
void channel_report_buffers(struct channel *channel);
/* A batch of frames has begun to wait in the output, or has stopped. One that waits needs a turn soon. */
void channel_report_batch(struct channel *channel, bool is_waiting);

/* Questions to the QP. */

struct ack channel_query_ack(const struct channel *channel);
/* Whether a frame's payload could go straight to its place, and need not wait for a receive. */
bool channel_query_place(struct channel *channel, const struct frame *frame);
/* Whether so many requests are unfinished that the next is part of a stream. */
bool channel_query_stream(const struct channel *channel);

/* Copying a payload. */

/*
 * A region's pages may be gone. A plain copy may fault only where the fault is the program's own: on its own thread,
 * which runs its handler, and not at the request of another user or host. Every other copy goes through the kernel.
 */
static inline bool channel_may_touch_own_buffers(const struct channel *channel)
{
	return channel->caller != CALLER_LIBRARY;
}

/* The same for memory that is touched because the peer has asked, or has answered. */
static inline bool channel_may_touch_for_peer(const struct channel *channel)
{
	return channel->caller == CALLER_POLLER && channel->kind == CHANNEL_RING;
}

static inline bool channel_may_touch_payload(const struct channel *channel, const struct frame *outgoing)
{
	return frame_is_request(outgoing) ? channel_may_touch_own_buffers(channel)
					  : channel_may_touch_for_peer(channel);
}

/* As copy_to_iov, for what has come from the peer. False if the pages do not allow it. */
static inline bool channel_copy_in(struct channel *channel, const struct iov_list *iov, const uint8_t *from,
				   size_t body)
{
	if (!channel_may_touch_for_peer(channel))
		return checked_copy_to_iov(channel->bounce_file, iov, from, body);
	copy_to_iov(iov, from, body);
	return true;
}

/* The same for the result of a request that we have done without the peer. */
static inline bool channel_copy_to_own(struct channel *channel, const struct iov_list *iov, const uint8_t *from,
				       size_t body)
{
	if (unlikely(!channel_may_touch_own_buffers(channel)))
		return checked_copy_to_iov(channel->bounce_file, iov, from, body);
	copy_to_iov(iov, from, body);
	return true;
}

/* As copy_from_iov, for the payload of a frame that is going out. */
static inline bool channel_copy_out(struct channel *channel, const struct frame *frame, uint8_t *to,
				    const struct iov_list *iov)
{
	if (unlikely(!channel_may_touch_payload(channel, frame)))
		return checked_copy_from_iov(channel->bounce_file, to, iov);
	copy_from_iov(to, iov);
	return true;
}

static inline void channel_note_buffer_use(struct channel *channel)
{
	if (unlikely(!channel->sweeps_left))
		channel_report_buffers(channel);
	channel->sweeps_left = 2;
}

/* What a channel offers. */

static inline bool channel_is_open(const struct channel *channel)
{
	return likely(channel->state == CHANNEL_OPEN);
}

/* Polling a channel that uses a socket takes a system call. */
static inline bool channel_uses_socket(const struct channel *channel)
{
	return channel->kind != CHANNEL_RING;
}

/* On TCP an acknowledgement may cost a packet, so it comes only for a frame with FRAME_WANTS_ACK. */
static inline bool channel_acks_on_request(const struct channel *channel)
{
	return channel->kind == CHANNEL_STREAM;
}

/* Our CLOSE has been sent, and only the peer's last acknowledgements are taken. */
static inline bool channel_is_half_closed(const struct channel *channel)
{
	return unlikely(channel->stream.is_closed);
}

static inline bool channel_has_unsent_bytes(const struct channel *channel)
{
	return buffer_size(&channel->stream.output) != 0;
}

static inline bool channel_waits_for_room(const struct channel *channel)
{
	return channel_has_unsent_bytes(channel) && !channel->stream.is_batching;
}

/* No frame can be put any more, though some may still be received. */
static inline bool channel_has_send_error(const struct channel *channel)
{
	return channel->stream.error != 0;
}

/* The size of the fragment at that frame's offset. */
static inline uint32_t channel_fragment_size(const struct channel *channel, const struct frame *frame)
{
	return channel->kind == CHANNEL_RING
		       ? ring_fragment_size(frame->total, frame->offset,
					    frame_is_request(frame) && channel_query_stream(channel))
		       : stream_fragment_size(&channel->stream, frame);
}

/*
 * Puts the whole frame or nothing. `iov` is its payload, and the acknowledgement goes along where that costs nothing.
 */
static inline enum put_result channel_put(struct channel *channel, const struct frame *frame,
					  const struct iov_list *iov, struct ack ack)
{
	return channel->kind == CHANNEL_RING ? ring_put(channel, frame, iov, ack.done)
					     : stream_put(channel, frame, iov, ack);
}

/* Reports a bounded amount of what has come. */
static inline void channel_receive(struct channel *channel)
{
	if (channel->kind == CHANNEL_RING)
		ring_receive(channel);
	else if (channel->kind == CHANNEL_STREAM)
		stream_receive(channel);
	else
		udp_receive(channel);
}

/* Sends what an earlier put has left over. */
static inline void channel_flush(struct channel *channel, struct ack ack)
{
	if (unlikely(channel_has_unsent_bytes(channel)))
		stream_flush(channel, ack);
}

/* Call after a signalled post. */
static inline void channel_expect_ack(struct channel *channel)
{
	if (channel->kind == CHANNEL_RING)
		ring_expect_ack(&channel->ring);
}

/* Reads the acknowledgements that do not come as frames. True if it has reported any. */
static inline bool channel_read_acks(struct channel *channel, struct awaited awaited, bool reads_all)
{
	return channel->kind == CHANNEL_RING && ring_read_acks(channel, awaited, reads_all);
}

/* The same for the count of requests done alone. */
static inline void channel_read_done(struct channel *channel)
{
	if (channel->kind == CHANNEL_RING)
		ring_read_done(channel);
}

/* The responder is about to store a write's last bytes. On TCP the half close waits for their acknowledgement. */
static inline void channel_note_storing(struct channel *channel, uint32_t done_afterwards)
{
	if (channel->kind == CHANNEL_RING)
		ring_publish_storing(&channel->ring, done_afterwards);
}

static inline bool channel_peer_is_storing(const struct channel *channel)
{
	return channel->kind == CHANNEL_RING && ring_peer_is_storing(&channel->ring);
}

/* The responder has done a request, which makes `done` in all. The frame is the request's last, or its reply's. */
static inline void channel_note_done(struct channel *channel, uint32_t done, const struct frame *last)
{
	if (channel->kind == CHANNEL_RING)
		ring_publish_done(&channel->ring, done);
	else
		stream_note_done(&channel->stream, last);
}

/* Ends each turn: tells the peer how far we have got, if it needs to know. True if the QP needs another turn soon. */
static inline bool channel_acknowledge(struct channel *channel, struct ack ack, struct awaited awaited, bool at_once)
{
	if (channel->kind == CHANNEL_RING)
		return ring_settle(channel, ack.credit, awaited);
	stream_acknowledge(channel, ack, at_once || !channel->polled);
	return false;
}

static inline enum peer_state channel_peer_state(const struct channel *channel)
{
	return channel->kind == CHANNEL_RING ? ring_peer_state(&channel->ring) : stream_peer_state(channel->socket);
}

/* Gives back the memory of empty buffers. False if some are not empty yet. */
static inline bool channel_trim(struct channel *channel)
{
	if (channel->kind == CHANNEL_RING)
		return ring_trim(&channel->ring);
	buffer_trim(&channel->stream.input);
	buffer_trim(&channel->stream.output);
	return true;
}

/* Tells the peer that we have closed, and why. On TCP that frame may stay in the output buffer. */
static inline void channel_close(struct channel *channel, struct ack ack, enum syndrome syndrome)
{
	if (channel->kind == CHANNEL_RING)
		ring_send_close(channel, ack.credit, syndrome);
	else if (channel->kind == CHANNEL_STREAM)
		stream_send_close(channel, ack.done, syndrome);
}
