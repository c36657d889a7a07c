/* The channel on TCP. */
#pragma once

#include "soft/buffer.h"
#include "soft/copy.h"

struct stream {
	struct buffer input;
	struct buffer output; /* what the socket has not taken of the last frame */
	struct frame landing; /* the rest of a frame whose payload lands as it comes; of size 0 if there is none */
	uint32_t acked_done;
	uint32_t acked_credit;
	uint32_t looks_to_ack; /* for which an acknowledgement may still wait for a request to ride on */
	bool is_closed;	       /* our CLOSE has been said: nothing follows it, and only replies are taken */
	int error;	       /* of a send. The end comes only when all input has been read. */
};

/* Of the next DATA frame, when that many bytes are left. */
uint32_t stream_data_size(uint32_t left);
enum put_result stream_put(struct qp *qp, const struct frame *frame, const struct parts *parts);
void stream_flush(struct qp *qp);
/* Sends an ACK if the peer needs one, and no request of ours is likely to take it along; `at_once`, if it could use
 * one. */
void stream_acknowledge(struct qp *qp, bool at_once);
void stream_receive(struct qp *qp);
/* The peer's host has stopped answering. The QP ends. */
void stream_time_out(struct qp *qp);
/* Leaves a CLOSE in the output, unless it has done so before. */
void stream_say_goodbye(struct qp *qp);
/* Writes what the socket takes. False, with errno set, if it never will. */
bool stream_write_buffer(int socket, struct buffer *output);
