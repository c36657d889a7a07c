/* None of the socket calls goes through libc, whose versions are cancellation points. */
#include "soft/stream.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "soft/qp.h"

enum {
	SEND_FLAGS = MSG_DONTWAIT | MSG_NOSIGNAL,
	SMALL_PAYLOAD = 1024, /* copying it beside its header is cheaper than a list of buffers */
	READ_AHEAD = 16 * 1024,
	/* From this size a payload is read straight to its place, and little is read ahead of it. */
	LARGE_PAYLOAD = 8 * 1024,
	SHORT_READ_AHEAD = 256,
	EFFORT_PER_LOOK = 1024,
};

/* The list has room for the header in front. Returns what the socket took, or -1. */
static long send_frame(int socket, struct iovec *list, const struct parts *parts, uint32_t size)
{
	uint8_t small[sizeof(struct frame) + SMALL_PAYLOAD];

	order_with_peer();
	if (size > SMALL_PAYLOAD)
		return syscall(SYS_sendmsg, socket, &(struct msghdr){ .msg_iov = list, .msg_iovlen = 1 + parts->count },
			       SEND_FLAGS);
	memcpy(small, list->iov_base, sizeof(struct frame));
	copy_from_parts(small + sizeof(struct frame), parts);
	return syscall(SYS_sendto, socket, small, sizeof(struct frame) + size, SEND_FLAGS, NULL, 0);
}

/* A socket that is sound, as after a fault in our own memory, would show no end to its reader. */
static COLD void note_send_error(struct qp *qp, int error)
{
	qp->stream.error = error;
	if (error == EFAULT || error == ENOMEM || error == ENOBUFS)
		qp_end(qp, FATE_BROKEN, VERDICT_NONE);
}

static COLD bool keep_rest(struct qp *qp, const struct iovec *list, uint32_t count, size_t sent)
{
	qp_note_buffer_use(qp);
	for (const struct iovec *part = list; part < list + count; part++) {
		const size_t gone = MIN(sent, part->iov_len);

		sent -= gone;
		if (buffer_append(&qp->stream.output, (uint8_t *)part->iov_base + gone,
				  (uint32_t)(part->iov_len - gone)))
			continue;
		note_send_error(qp, ENOMEM);
		return false;
	}
	return true;
}

OUT_OF_LINE bool stream_put(struct qp *qp, const struct frame *frame, const struct parts *parts)
{
	struct frame header = frame_reordered(*frame);
	struct iovec list[1 + MAX_SEGMENTS];

	if (buffer_size(&qp->stream.output) || qp->stream.error)
		return false;
	if (frame->type == FRAME_DATA) /* they are the responder's own notes */
		header.address = header.key = 0;
	list[0] = (struct iovec){ &header, sizeof(header) };
	memcpy(list + 1, parts->part, parts->count * sizeof(*list));

	const long sent = send_frame(qp->socket, list, parts, frame->size);

	if (likely(sent == (long)(sizeof(header) + frame->size)))
		return true;
	if (sent >= 0 || errno == EAGAIN)
		return keep_rest(qp, list, 1 + parts->count, (size_t)MAX(sent, 0));
	note_send_error(qp, errno);
	return false;
}

bool stream_write_buffer(int socket, struct buffer *output)
{
	if (!buffer_size(output))
		return true;

	const long sent =
		syscall(SYS_sendto, socket, buffer_front(output), (size_t)buffer_size(output), SEND_FLAGS, NULL, 0);

	if (sent > 0)
		buffer_drop(output, (uint32_t)sent);
	return sent >= 0 || errno == EAGAIN;
}

void stream_flush(struct qp *qp)
{
	struct stream *stream = &qp->stream;

	if (stream->error)
		return;
	qp_note_buffer_use(qp);
	if (!stream_write_buffer(qp->socket, &stream->output))
		note_send_error(qp, errno);
}

void stream_acknowledge(struct qp *qp, bool all_writes)
{
	struct responder *responder = &qp->responder;
	struct parts nothing;

	if (!responder->owes_ack && !(all_writes && responder->has_unacked_write) &&
	    responder->credit - qp->stream.acked_credit < WINDOW / 4)
		return;
	parts_of_one(&nothing, NULL, 0);
	if (!stream_put(qp, &(struct frame){ .type = FRAME_ACK, .key = responder->credit, .value = responder->done },
			&nothing))
		return;
	qp->stream.acked_credit = responder->credit;
	responder->owes_ack = responder->has_unacked_write = false;
}

void stream_say_goodbye(struct qp *qp)
{
	const struct frame close = frame_reordered(
		(struct frame){ .type = FRAME_CLOSE, .verdict = (uint16_t)qp->verdict, .value = qp->responder.done });

	if (qp->stream.error)
		buffer_clear(&qp->stream.output);
	else
		buffer_append(&qp->stream.output, &close, sizeof(close));
}

static void take_piece(struct qp *qp, uint32_t size, const uint8_t *bytes)
{
	struct frame *landing = &qp->stream.landing;
	struct frame piece = *landing;

	piece.size = size;
	landing->offset += size;
	landing->size -= size;
	qp_take(qp, &piece, bytes);
}

/* Takes what it can of the input's first frame. False if it needs more. */
static bool take_frame(struct qp *qp)
{
	struct buffer *input = &qp->stream.input;
	struct frame frame;

	if (buffer_size(input) < sizeof(frame))
		return false;
	memcpy(&frame, buffer_front(input), sizeof(frame));
	frame = frame_reordered(frame);
	if (unlikely(!frame_is_sound(&frame, false))) {
		qp_reject(qp, "a frame that makes no sense");
		return false;
	}
	if (buffer_size(input) >= sizeof(frame) + frame.size) {
		qp_take(qp, &frame, buffer_front(input) + sizeof(frame));
		buffer_drop(input, sizeof(frame) + frame.size);
		return true;
	}
	if (frame.size < LARGE_PAYLOAD || !qp_is_ready_for(qp, &frame))
		return false;
	qp->stream.landing = frame;
	buffer_drop(input, sizeof(frame));
	return true;
}

static void take_input(struct qp *qp)
{
	struct stream *stream = &qp->stream;

	while (qp->state == QP_OPEN && buffer_size(&stream->input)) {
		const uint32_t size = MIN(stream->landing.size, buffer_size(&stream->input));

		if (size) {
			take_piece(qp, size, buffer_front(&stream->input));
			buffer_drop(&stream->input, size);
		} else if (!take_frame(qp)) {
			return;
		}
	}
}

static COLD void hear_end(struct qp *qp, int error)
{
	const struct stream *stream = &qp->stream;

	if (!error)
		error = stream->error;
	if ((!error || error == ECONNRESET || error == EPIPE) && !stream->landing.size &&
	    !buffer_size(&stream->input)) {
		qp_hear_close(qp, VERDICT_NONE);
		return;
	}
	requester_retire(qp);
	if (qp->state == QP_OPEN && error && error != ECONNRESET && error != EPIPE)
		requester_fail_oldest(qp, DAT_DTO_ERR_TRANSPORT);
	qp_end(qp, FATE_BROKEN, VERDICT_NONE);
}

/* The tail goes through the buffer, so that we store it ourselves. */
static long read_to_place(struct qp *qp, uint32_t direct_size)
{
	struct stream *stream = &qp->stream;
	struct frame piece = stream->landing;
	struct iovec list[MAX_SEGMENTS + 1];
	struct parts parts;

	piece.size = direct_size;
	if (!qp_aim(qp, &piece, &parts))
		return 0;
	memcpy(list, parts.part, parts.count * sizeof(*list));
	list[parts.count] = (struct iovec){ stream->input.bytes + stream->input.end, SHORT_READ_AHEAD };
	return syscall(SYS_recvmsg, qp->socket, &(struct msghdr){ .msg_iov = list, .msg_iovlen = parts.count + 1 },
		       MSG_DONTWAIT);
}

/* True if the socket may have more. */
static bool read_once(struct qp *qp)
{
	struct stream *stream = &qp->stream;
	struct buffer *input = &stream->input;
	const uint32_t direct_size = stream->landing.size ? frame_body_size(&stream->landing) : 0;

	if (!input->capacity)
		qp_note_buffer_use(qp);
	if (input->capacity - input->end < READ_AHEAD && !buffer_reserve(input, READ_AHEAD)) {
		qp_end(qp, FATE_BROKEN, VERDICT_NONE);
		return false;
	}

	const long count = direct_size ? read_to_place(qp, direct_size)
				       : syscall(SYS_recvfrom, qp->socket, input->bytes + input->end,
						 (size_t)READ_AHEAD, MSG_DONTWAIT, NULL, NULL);

	if (count <= 0) {
		if (qp->state == QP_OPEN && (count == 0 || errno != EAGAIN))
			hear_end(qp, count ? errno : 0);
		return false;
	}
	order_with_peer();
	qp_note_buffer_use(qp);
	if (direct_size)
		take_piece(qp, MIN((uint32_t)count, direct_size), NULL);
	if (count > direct_size)
		input->end += (uint32_t)count - direct_size;
	take_input(qp);
	return count == (direct_size ? direct_size + SHORT_READ_AHEAD : READ_AHEAD);
}

void stream_receive(struct qp *qp)
{
	while (read_once(qp) && qp->state == QP_OPEN && qp->effort < EFFORT_PER_LOOK)
		continue;
}
