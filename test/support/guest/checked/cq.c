/* Completions pass through a list of the layer's, which holds exactly as many as the driver's CQ would. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "dapl/util/bits.h"
#include "test/support/guest/checked/shadow.h"

enum {
	SCRAMBLED = 0xa5,
	/* Soft-iWARP cannot resize a CQ, so a real one begins with room to grow. */
	ROOM_TO_GROW = 4095,
	KERNEL_WITH_INV = IBV_WC_IP_CSUM_OK,
};

static int rounded(const struct profile *profile, int length)
{
	if (profile->cq_rounding == CQ_BELOW_POWER_OF_TWO)
		return (int)round_up_to_power_of_two((uint32_t)length + 1) - 1;
	return profile->cq_rounding == CQ_POWER_OF_TWO ? (int)round_up_to_power_of_two((uint32_t)length) : length;
}

/* Longer, so that the layer sees an overrun before the real device does. */
static int real_length_for(const struct shadow_context *context, int length)
{
	const struct profile *profile = context->shadow.profile;
	const int least = profile->is_iwarp && profile->cq_resize == RESIZE_WORKS ? ROOM_TO_GROW : 0;

	return MIN(MAX(rounded(profile, length) + 1, least), context->attr.max_cqe);
}

struct ibv_cq *checked_create_cq(struct ibv_context *context, int length, void *cq_context,
				 struct ibv_comp_channel *channel, int vector)
{
	const struct shadow_context *device = context_of(context);

	if (device && (length < 1 || length > device->attr.max_cqe))
		return refuse(EINVAL);

	struct ibv_cq *verbs = VERBS(ibv_create_cq)(context, device ? real_length_for(device, length) : length,
						    cq_context, channel, vector);

	if (!verbs || !device)
		return verbs;

	struct shadow_cq *cq =
		(struct shadow_cq *)add_shadow((struct shadow){ verbs, 0, device->shadow.profile }, sizeof(*cq));

	cq->verbs = verbs;
	cq->real_length = verbs->cqe;
	TAILQ_INIT(&cq->completions);
	verbs->cqe = rounded(cq->shadow.profile, length);
	return verbs;
}

int checked_resize_cq(struct ibv_cq *verbs, int length)
{
	struct shadow_cq *cq = cq_of(verbs);

	if (!cq)
		return VERBS(ibv_resize_cq)(verbs, length);

	const struct shadow_context *device = context_of(verbs->context);
	const struct profile *profile = cq->shadow.profile;

	if (profile->cq_resize == RESIZE_MAY_FREE_THE_RING)
		report_breach(profile, UNSAFE_RESIZE);
	if (profile->cq_resize != RESIZE_WORKS)
		return EOPNOTSUPP;
	if (length < 1 || length > device->attr.max_cqe)
		return EINVAL;
	if (real_length_for(device, length) > cq->real_length) {
		if (VERBS(ibv_resize_cq)(verbs, real_length_for(device, length)) != 0)
			return ENOMEM;
		cq->real_length = verbs->cqe;
	}
	verbs->cqe = rounded(profile, length);
	return 0;
}

static void discard(struct shadow_cq *cq, struct shadow_completion *completion)
{
	TAILQ_REMOVE(&cq->completions, completion, link);
	cq->count--;
	free(completion);
}

int checked_destroy_cq(struct ibv_cq *verbs)
{
	struct shadow_cq *cq = cq_of(verbs);
	const int error = VERBS(ibv_destroy_cq)(verbs);

	if (error || !cq)
		return error;
	for (struct shadow_completion *completion = TAILQ_FIRST(&cq->completions), *next; completion;
	     completion = next) {
		next = TAILQ_NEXT(completion, link);
		free(completion);
	}
	free_shadow(&cq->shadow);
	return 0;
}

/* Spoils every field that verbs leaves undefined. */
static struct ibv_wc scrambled(const struct shadow_cq *cq, struct ibv_wc wc)
{
	const struct profile *profile = cq->shadow.profile;
	struct ibv_wc noise;

	memset(&noise, SCRAMBLED, sizeof(noise));
	if (wc.status != IBV_WC_SUCCESS) {
		noise.wr_id = wc.wr_id;
		noise.status = wc.status;
		noise.qp_num = wc.qp_num;
		/* Soft-iWARP sets it, and the providers may count on that where they see its vendor. */
		if (cq->verbs->context->device->transport_type == IBV_TRANSPORT_IWARP)
			noise.opcode = wc.opcode;
		return noise;
	}
	if (wc.opcode == IBV_WC_SEND || wc.opcode == IBV_WC_RDMA_WRITE)
		wc.byte_len = noise.byte_len;
	if ((wc.wc_flags & KERNEL_WITH_INV) && !profile->passes_kernel_flags)
		wc.wc_flags ^= KERNEL_WITH_INV | IBV_WC_WITH_INV;
	return wc;
}

static void append(struct shadow_cq *cq, struct shadow_completion given)
{
	if (cq->has_overrun)
		return;
	if (cq->count >= cq->verbs->cqe) {
		cq->has_overrun = true;
		return;
	}

	struct shadow_completion *completion = malloc(sizeof(*completion));

	if (!completion)
		abort();
	*completion = given;
	completion->wc = scrambled(cq, given.wc);
	TAILQ_INSERT_TAIL(&cq->completions, completion, link);
	cq->count++;
}

static void complete_request(struct shadow_qp *qp, struct ibv_wc wc, uint32_t sequence)
{
	wc.wr_id = *id_of(qp, sequence);
	append(qp->send_cq, (struct shadow_completion){ .wc = wc, .qp = qp, .is_request = true, .sequence = sequence });
	qp->completed = MAX(qp->completed, sequence + 1);
}

static void flush_before(struct shadow_qp *qp, uint32_t end)
{
	const struct ibv_wc flushed = { .status = IBV_WC_WR_FLUSH_ERR, .qp_num = qp->shadow.number };

	while (qp->completed < end)
		complete_request(qp, flushed, qp->completed);
}

static void take_request(struct shadow_qp *qp, const struct ibv_wc *wc)
{
	const uint32_t sequence = (uint32_t)wc->wr_id;

	if (!qp || sequence < qp->wanted)
		return;
	if (wc->status == IBV_WC_WR_FLUSH_ERR && qp->shadow.profile->flushes_by_itself)
		flush_before(qp, sequence);
	complete_request(qp, *wc, sequence);
}

static void take_receive(struct shadow_cq *cq, struct shadow_qp *qp, const struct ibv_wc *wc)
{
	if (qp && qp->srq) {
		qp->srq->receives--;
		if (wc->status == IBV_WC_WR_FLUSH_ERR && qp->shadow.profile->loses_flushed_shared_receive)
			return;
	}
	append(cq, (struct shadow_completion){ .wc = *wc, .qp = qp });
}

static void drain(struct shadow_cq *cq)
{
	for (struct ibv_wc wc; real_ops.poll_cq(cq->verbs, 1, &wc) > 0;) {
		struct shadow_qp *qp = (struct shadow_qp *)find_shadow(cq->verbs->context, wc.qp_num);

		if (wc.wr_id >> 32 == REQUEST_MARK >> 32)
			take_request(qp, &wc);
		else
			take_receive(cq, qp, &wc);
	}
}

static void free_slots(const struct shadow_completion *completion)
{
	struct shadow_qp *qp = completion->qp;

	if (qp && completion->is_request)
		qp->polled = MAX(qp->polled, completion->sequence + 1);
	else if (qp && !qp->srq)
		qp->receives--;
}

int checked_poll_cq(struct ibv_cq *verbs, int count, struct ibv_wc *completions)
{
	struct shadow_cq *cq = cq_of(verbs);
	int found = 0;

	if (!cq)
		return real_ops.poll_cq(verbs, count, completions);
	lock_shadows();
	drain(cq);

	const bool has_overrun = cq->has_overrun;

	for (struct shadow_completion *oldest = TAILQ_FIRST(&cq->completions), *next;
	     oldest && found < count && !has_overrun; oldest = next) {
		next = TAILQ_NEXT(oldest, link);
		completions[found++] = oldest->wc;
		free_slots(oldest);
		discard(cq, oldest);
	}
	unlock_shadows();
	if (has_overrun)
		report_breach(cq->shadow.profile, CQ_OVERRUN);
	return has_overrun ? -EOVERFLOW : found;
}

void flush_requests(struct shadow_qp *qp)
{
	lock_shadows();
	drain(qp->send_cq);
	flush_before(qp, qp->posted);
	qp->wanted = qp->posted;
	unlock_shadows();
}

static void forget_completions(struct shadow_cq *cq, const struct shadow_qp *qp)
{
	drain(cq);
	for (struct shadow_completion *completion = TAILQ_FIRST(&cq->completions), *next; completion;
	     completion = next) {
		next = TAILQ_NEXT(completion, link);
		if (completion->qp != qp)
			continue;
		completion->qp = NULL;
		if (qp->shadow.profile->removes_completions)
			discard(cq, completion);
	}
}

void forget_work(struct shadow_qp *qp)
{
	lock_shadows();
	forget_completions(qp->send_cq, qp);
	forget_completions(qp->receive_cq, qp);
	qp->completed = qp->polled = qp->wanted = qp->posted;
	qp->receives = 0;
	unlock_shadows();
}
