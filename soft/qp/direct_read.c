/* An RDMA read that fetches straight from the memory of a peer on this host, which takes no part in it. */
#include <sys/param.h>

#include "soft/qp/qp.h"
#include "soft/shm/single_copy.h"

/*
 * The tail is read into a buffer, so that we store it ourselves, and only once the key is known to have stayed valid.
 */
static bool read_fragment(struct qp *qp, const struct send_wqe *read, const struct frame *fragment)
{
	const struct get_source source = { .address = fragment->address + fragment->offset, .key = fragment->key };
	const uint32_t body = frame_body_size(fragment);
	uint8_t last_bytes[LAST_BYTES];
	struct iov_list iov;

	if (!qp_locate(qp, read->segments, fragment->offset, body, RIGHT_LOCAL_WRITE, &iov) ||
	    !single_copy_get(&qp->channel.ring, &source, fragment->size, RIGHT_READ, &iov,
			     (struct iovec){ last_bytes, fragment->size - body }) ||
	    !qp_locate(qp, read->segments, fragment->offset + body, fragment->size - body, RIGHT_LOCAL_WRITE, &iov))
		return false;
	if (!channel_may_touch_own_buffers(&qp->channel))
		return channel_copy_in(&qp->channel, &iov, last_bytes, 0);
	copy_to_iov(&iov, last_bytes, 0);
	return true;
}

static bool all_is_done(struct qp *qp)
{
	const struct requester *requester = &qp->requester;

	if (requester->done != requester->numbered)
		channel_read_done(&qp->channel);
	return requester->done == requester->numbered && !requester->unanswered && channel_is_open(&qp->channel);
}

/* Reads one fragment in each turn, so that no post and no holder of the QP's lock takes long. */
OUT_OF_LINE enum direct_read requester_read_directly(struct qp *qp, const struct send_wqe *read)
{
	const bool is_large = read->frame.total >= LEAST_GET;
	struct requester *requester = &qp->requester;
	struct frame fragment = read->frame;

	fragment.offset = requester->sent_bytes;
	fragment.size = MIN(fragment.total - fragment.offset, (uint32_t)MAX_GET);
	if (fragment.size && single_copy_suits_read(&qp->channel.ring, fragment.total)) {
		if (!all_is_done(qp))
			return is_large ? DIRECT_READ_LATER : DIRECT_READ_NONE;
		if (qp_yields(qp))
			return DIRECT_READ_LATER;
		if (read_fragment(qp, read, &fragment)) {
			qp->channel.work_done += fragment.size / BYTES_PER_WORK_UNIT;
			requester->sent_bytes += fragment.size;
			qp->has_yielded = requester->sent_bytes < fragment.total;
			return qp->has_yielded ? DIRECT_READ_LATER : DIRECT_READ_DONE;
		}
	}
	requester->sent_bytes = 0;
	return DIRECT_READ_NONE;
}
