/* An RDMA read that fetches straight from the memory of a peer on this host, which takes no part in it. */
#include <sys/param.h>

#include "soft/qp/qp.h"
#include "soft/shm/single_copy.h"

/* The tail is set aside, so that we store it ourselves, and only when all is known to be sound. */
static bool read_piece(struct qp *qp, const struct request *read, const struct frame *piece)
{
	const struct pull source = { .address = piece->address + piece->offset, .key = piece->key };
	const uint32_t body = frame_body_size(piece);
	uint8_t tail[TAIL];
	struct parts parts;

	if (!qp_locate(qp, read->segments, piece->offset, body, RIGHT_LOCAL_WRITE, &parts) ||
	    !cross_pull(&qp->channel.ring, &source, piece->size, RIGHT_READ, &parts,
			(struct iovec){ tail, piece->size - body }) ||
	    !qp_locate(qp, read->segments, piece->offset + body, piece->size - body, RIGHT_LOCAL_WRITE, &parts))
		return false;
	if (!channel_may_touch_own_buffers(&qp->channel))
		return channel_copy_in(&qp->channel, &parts, tail, 0);
	copy_to_parts(&parts, tail, 0);
	return true;
}

static bool all_is_done(struct qp *qp)
{
	const struct requester *requester = &qp->requester;

	if (requester->done != requester->numbered)
		channel_read_done(&qp->channel);
	return requester->done == requester->numbered && !requester->unanswered && channel_is_open(&qp->channel);
}

/* A piece to a turn, so that no post and no holder of the QP's lock takes long. */
OUT_OF_LINE enum shortcut requester_read_directly(struct qp *qp, const struct request *read)
{
	const bool is_large = read->frame.total >= LEAST_PULL;
	struct requester *requester = &qp->requester;
	struct frame piece = read->frame;

	piece.offset = requester->sent_bytes;
	piece.size = MIN(piece.total - piece.offset, (uint32_t)MAX_PULL);
	if (piece.size && cross_is_worth_reading(&qp->channel.ring, piece.total)) {
		if (!all_is_done(qp))
			return is_large ? SHORTCUT_LATER : SHORTCUT_NONE;
		if (qp_yields(qp))
			return SHORTCUT_LATER;
		if (read_piece(qp, read, &piece)) {
			qp->channel.effort += piece.size / BYTES_PER_EFFORT;
			requester->sent_bytes += piece.size;
			qp->has_yielded = requester->sent_bytes < piece.total;
			return qp->has_yielded ? SHORTCUT_LATER : SHORTCUT_TAKEN;
		}
	}
	requester->sent_bytes = 0;
	return SHORTCUT_NONE;
}
