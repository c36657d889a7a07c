/* The channel on TCP. */
#pragma once

#include "soft/memory/buffer.h"
#include "soft/memory/copy.h"

struct channel;

struct stream {
	struct buffer input;
	struct buffer output;  /* what the socket has not taken of the last frame, or a batch */
	struct frame incoming; /* the rest of a frame whose payload is copied as it comes; of size 0 if there is none */
	uint32_t max_fragment;
	uint32_t credit_step;
	struct ack acked;
	bool owes_ack;
	bool has_unacked_write;
	uint32_t polls_to_ack;	 /* for that many polls an acknowledgement may still wait for a request to go with */
	uint32_t sends_in_a_row; /* by posts, since the last poll */
	uint64_t sent_at;	 /* the last of those */
	bool is_batching;	 /* the output has frames that the socket has not been offered */
	bool is_closed;		 /* our CLOSE is in the output: nothing follows it, and only replies are taken */
	int error;		 /* of a send. The end comes only when all input has been read. */
};

static inline void stream_note_done(struct stream *stream, const struct frame *last)
{
	stream->owes_ack |= frame_carries_data(last) && (last->flags & FRAME_WANTS_ACK);
	stream->has_unacked_write |= last->type == FRAME_WRITE;
}

/* With the windows towards the peer and towards us. */
void stream_open(struct stream *stream, uint32_t window_out, uint32_t window_in);

/* channel.h describes these. */
uint32_t stream_fragment_size(const struct stream *stream, const struct frame *frame);
enum put_result stream_put(struct channel *channel, const struct frame *frame, const struct iov_list *iov,
			   struct ack ack);
void stream_flush(struct channel *channel, struct ack ack);
void stream_receive(struct channel *channel);

/*
 * Sends an ACK if the peer needs one and no request of ours is likely to take it along. With `at_once`, if the peer
 * could use one.
 */
void stream_acknowledge(struct channel *channel, struct ack ack, bool at_once);
/* The peer's host has stopped answering. The channel ends. */
void stream_time_out(struct channel *channel);
/* Leaves a CLOSE in the output, unless it has done so before. */
void stream_send_close(struct channel *channel, uint32_t done, enum syndrome syndrome);
enum peer_state stream_peer_state(int socket);
/* Writes what the socket takes. False, with errno set, if it never will. */
bool stream_write_buffer(int socket, struct buffer *output);
