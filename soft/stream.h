/* The channel on TCP. */
#pragma once

#include "soft/buffer.h"
#include "soft/copy.h"

struct stream {
	struct buffer input;
	struct buffer output; /* what the socket has not taken of the last frame */
	struct frame landing; /* the rest of a frame whose payload lands as it comes; of size 0 if there is none */
	uint32_t acked_credit;
	int error; /* of a send. The end comes only when all input has been read. */
};

bool stream_put(struct qp *qp, const struct frame *frame, const struct parts *parts);
void stream_flush(struct qp *qp);
/* Sends an ACK if the peer needs one; or, with `all_writes`, if it could use one. */
void stream_acknowledge(struct qp *qp, bool all_writes);
void stream_receive(struct qp *qp);
/* Leaves a CLOSE in the output. */
void stream_say_goodbye(struct qp *qp);
/* Writes what the socket takes. False, with errno set, if it never will. */
bool stream_write_buffer(int socket, struct buffer *output);
