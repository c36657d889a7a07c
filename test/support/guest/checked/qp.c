/* Making queue pairs and shared receive queues, and changing their state. */
#include <sys/param.h>

#include "dapl/util/bits.h"
#include "test/support/guest/checked/shadow.h"

enum {
	REQUEST_ALIGNMENT = 64,
	INLINE_HEADER_SIZE = 4,
};

static bool send_queue_fits(const struct profile *profile, const struct ibv_qp_cap *cap)
{
	const uint64_t data =
		MAX(sizeof(struct ibv_sge) * cap->max_send_sge, cap->max_inline_data + INLINE_HEADER_SIZE);

	return !profile->send_queue_size ||
	       cap->max_send_wr * roundup(profile->request_header_size + data, (uint64_t)REQUEST_ALIGNMENT) <=
		       profile->send_queue_size;
}

static bool fits(const struct shadow_context *device, const struct ibv_qp_init_attr *attr)
{
	const struct profile *profile = device->shadow.profile;
	const struct ibv_qp_cap *cap = &attr->cap;

	return MAX(cap->max_send_wr, attr->srq ? 0 : cap->max_recv_wr) <= (uint32_t)device->attr.max_qp_wr &&
	       MAX(cap->max_send_sge, attr->srq ? 0 : cap->max_recv_sge) <= (uint32_t)device->attr.max_sge &&
	       (profile->ignores_inline || cap->max_inline_data <= profile->inline_size) &&
	       send_queue_fits(profile, cap);
}

struct ibv_qp *checked_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	const struct shadow_context *device = context_of(pd->context);

	if (!device)
		return VERBS(ibv_create_qp)(pd, attr);

	const struct profile *profile = device->shadow.profile;

	if (attr->qp_type == IBV_QPT_UD && !profile->has_datagrams)
		return refuse(EOPNOTSUPP);
	if (!fits(device, attr))
		return profile->refuses_qp_without_errno ? NULL : refuse(EINVAL);
	if (profile->ignores_inline)
		attr->cap.max_inline_data = 0;

	/* The caller gets exactly what it asked for. */
	struct ibv_qp_init_attr passed_on = *attr;
	struct ibv_qp *verbs = VERBS(ibv_create_qp)(pd, &passed_on);

	if (!verbs)
		return NULL;

	struct shadow_qp *qp = (struct shadow_qp *)add_shadow((struct shadow){ pd->context, verbs->qp_num, profile },
							      sizeof(*qp) + attr->cap.max_send_wr * sizeof(qp->ids[0]));

	qp->cap = attr->cap;
	qp->send_cq = cq_of(attr->send_cq);
	qp->receive_cq = cq_of(attr->recv_cq);
	qp->srq = srq_of(attr->srq);
	lock_shadows();
	if (qp->srq)
		qp->srq->may_have_lost++;
	unlock_shadows();
	return verbs;
}

int checked_destroy_qp(struct ibv_qp *verbs)
{
	struct shadow_qp *qp = qp_of(verbs);
	const int error = VERBS(ibv_destroy_qp)(verbs);

	if (error || !qp)
		return error;
	forget_work(qp);
	free_shadow(&qp->shadow);
	return 0;
}

enum ibv_qp_state real_state(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr;
	struct ibv_qp_init_attr creation;

	return VERBS(ibv_query_qp)(qp, &attr, IBV_QP_STATE, &creation) == 0 ? attr.qp_state : IBV_QPS_UNKNOWN;
}

static bool grant_reads(const struct profile *profile, uint8_t *depth, int limit)
{
	if (*depth > limit) {
		report_breach(profile, TOO_MANY_READS);
		return false;
	}
	if (profile->rounds_reads_up && *depth)
		*depth = (uint8_t)MIN(round_up_to_power_of_two(*depth), (uint32_t)limit);
	return true;
}

static int move(struct ibv_qp *verbs, struct shadow_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	const int error = VERBS(ibv_modify_qp)(verbs, attr, mask);

	if (error || !(mask & IBV_QP_STATE))
		return error;
	qp->state = attr->qp_state;
	if (qp->state == IBV_QPS_RESET)
		forget_work(qp);
	if (qp->state == IBV_QPS_ERR && qp->shadow.profile->flushes_by_itself)
		flush_requests(qp);
	return 0;
}

static int ignore(const struct profile *profile)
{
	report_breach(profile, IGNORED_TRANSITION);
	return 0;
}

static int reset(struct ibv_qp *verbs, struct shadow_qp *qp)
{
	const struct profile *profile = qp->shadow.profile;
	const enum ibv_qp_state former = real_state(verbs);

	if (former == IBV_QPS_RTS && profile->reset == RESET_FROM_RTS_FAILS)
		return EINVAL;
	if (former == IBV_QPS_RTS && profile->reset == RESET_FROM_RTS_DOES_NOTHING)
		return ignore(profile);
	qp->refuses_init = profile->reset == RESET_IS_THE_ERROR_STATE;

	struct ibv_qp_attr attr = { .qp_state = qp->refuses_init ? IBV_QPS_ERR : IBV_QPS_RESET };
	const int error = move(verbs, qp, &attr, IBV_QP_STATE);

	return profile->reset == RESET_WORKS_AND_FAILS && former != IBV_QPS_ERR ? -EINVAL : error;
}

int checked_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *attr, int mask)
{
	struct shadow_qp *qp = qp_of(verbs);

	if (!qp)
		return VERBS(ibv_modify_qp)(verbs, attr, mask);

	const struct profile *profile = qp->shadow.profile;
	const struct ibv_device_attr *limits = &context_of(verbs->context)->attr;
	const enum ibv_qp_state state = mask & IBV_QP_STATE ? attr->qp_state : IBV_QPS_UNKNOWN;
	struct ibv_qp_attr granted = *attr;

	if (((mask & IBV_QP_MAX_DEST_RD_ATOMIC) &&
	     !grant_reads(profile, &granted.max_dest_rd_atomic, limits->max_qp_rd_atom)) ||
	    ((mask & IBV_QP_MAX_QP_RD_ATOMIC) &&
	     !grant_reads(profile, &granted.max_rd_atomic, limits->max_qp_init_rd_atom)) ||
	    (state == IBV_QPS_INIT && qp->refuses_init))
		return EINVAL;
	if (state == IBV_QPS_RESET)
		return reset(verbs, qp);
	if (state == IBV_QPS_SQD && profile->is_iwarp && real_state(verbs) < IBV_QPS_RTS)
		return profile->early_sqd_fails ? EINVAL : ignore(profile);
	return move(verbs, qp, &granted, mask);
}

struct ibv_srq *checked_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	const struct shadow_context *device = context_of(pd->context);

	if (!device)
		return VERBS(ibv_create_srq)(pd, attr);

	const struct profile *profile = device->shadow.profile;

	if (profile->srq == NO_SRQ)
		return refuse(EOPNOTSUPP);
	if (attr->attr.max_wr + profile->refuses_deepest_srq > (uint32_t)device->attr.max_srq_wr ||
	    attr->attr.max_sge > (uint32_t)device->attr.max_srq_sge)
		return refuse(EINVAL);

	struct ibv_srq_init_attr passed_on = *attr;
	struct ibv_srq *verbs = VERBS(ibv_create_srq)(pd, &passed_on);

	if (!verbs)
		return NULL;

	struct shadow_srq *srq = (struct shadow_srq *)add_shadow((struct shadow){ verbs, 0, profile }, sizeof(*srq));

	srq->depth = attr->attr.max_wr;
	srq->segments = attr->attr.max_sge;
	return verbs;
}

int checked_modify_srq(struct ibv_srq *verbs, struct ibv_srq_attr *attr, int mask)
{
	struct shadow_srq *srq = srq_of(verbs);
	struct ibv_srq_attr passed_on = *attr;

	if (!srq)
		return VERBS(ibv_modify_srq)(verbs, attr, mask);
	if ((mask & IBV_SRQ_MAX_WR) && srq->shadow.profile->srq != GROWING_SRQ)
		return EINVAL;
	if ((mask & IBV_SRQ_LIMIT) && attr->srq_limit + srq->shadow.profile->srq_limit_is_below_depth > srq->depth)
		return EINVAL;

	const int error = VERBS(ibv_modify_srq)(verbs, &passed_on, mask);

	if (!error && (mask & IBV_SRQ_MAX_WR))
		srq->depth = attr->max_wr;
	return error;
}

int checked_destroy_srq(struct ibv_srq *verbs)
{
	struct shadow *shadow = shadow_of(verbs, 0);
	const int error = VERBS(ibv_destroy_srq)(verbs);

	if (!error)
		free_shadow(shadow);
	return error;
}
