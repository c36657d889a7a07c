/*
 * Requests in which a peer on this host takes no part: any through a mapping of its memory, and reads with the
 * cross-memory call. Each waits until the peer has done all before it.
 */
#include <sys/param.h>

#include "soft/qp/mapped.h"
#include "soft/shm/single_copy.h"

/*
 * The tail is read into a buffer, so that we store it ourselves, and only once the key is known to have stayed valid.
 */
static bool read_across(struct qp *qp, const struct frame *fragment, struct iov_list *destination)
{
	const struct get_source source = { .address = fragment->address + fragment->offset, .key = fragment->key };
	const uint32_t body = frame_body_size(fragment);
	uint8_t last_bytes[LAST_BYTES];
	struct iov_list tail;

	iov_split(destination, body, &tail);
	return single_copy_get(&qp->channel.ring, &source, fragment->size, RIGHT_READ, destination,
			       (struct iovec){ last_bytes, fragment->size - body }) &&
	       channel_copy_to_own(&qp->channel, &tail, last_bytes, 0);
}

static bool do_atomic(struct qp *qp, const struct mapping *mapping, struct send_wqe *request,
		      const struct iov_list *result)
{
	uint64_t former;

	if (!mapped_atomic(qp, mapping, &request->frame, wqe_operands(request), &former))
		return false;
	if (!channel_copy_to_own(&qp->channel, result, (const uint8_t *)&former, 0))
		request->cqe.completion.status = DAT_DTO_ERR_LOCAL_PROTECTION;
	return true;
}

static bool do_fragment(struct qp *qp, const struct mapping *mapping, struct send_wqe *request,
			const struct frame *fragment)
{
	struct iov_list iov;

	if (!requester_locate_own(qp, request, fragment, &iov))
		return false;
	if (fragment->type == FRAME_WRITE)
		return mapped_write(qp, mapping, fragment, &iov);
	if (fragment->type == FRAME_READ)
		return mapping ? mapped_read(qp, mapping, fragment, &iov) : read_across(qp, fragment, &iov);
	return do_atomic(qp, mapping, request, &iov);
}

bool requester_all_is_done(struct qp *qp)
{
	const struct requester *requester = &qp->requester;

	if (requester->done != requester->numbered)
		channel_read_done(&qp->channel);
	return requester->done == requester->numbered && !requester->unanswered && channel_is_open(&qp->channel);
}

static enum direct give_up(struct requester *requester)
{
	requester->direct_bytes = 0;
	return DIRECT_NONE;
}

/* Does one fragment in each turn, so that no post and no holder of the QP's lock takes long. */
OUT_OF_LINE enum direct requester_go_directly(struct qp *qp, struct send_wqe *request)
{
	const struct mapping *mapping = mapped_find(qp, &request->frame);
	struct requester *requester = &qp->requester;
	struct frame fragment = request->frame;

	fragment.offset = requester->direct_bytes;
	fragment.size = MIN(fragment.total - fragment.offset, (uint32_t)MAX_GET);
	if (!mapping && (fragment.type != FRAME_READ || !fragment.size ||
			 !(fragment.offset || single_copy_suits_read(&qp->channel.ring))))
		return give_up(requester);
	if (!requester_all_is_done(qp))
		return mapping || fragment.total >= BULK_SIZE ? DIRECT_LATER : give_up(requester);
	if (qp_yields(qp))
		return DIRECT_LATER;
	if (!do_fragment(qp, mapping, request, &fragment))
		return give_up(requester);
	qp->channel.work_done += 1 + fragment.size / BYTES_PER_WORK_UNIT;
	qp->has_yielded = fragment.offset + fragment.size < fragment.total;
	requester->direct_bytes = qp->has_yielded ? fragment.offset + fragment.size : 0;
	return qp->has_yielded ? DIRECT_LATER : DIRECT_DONE;
}
