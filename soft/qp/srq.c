#include "soft/qp/srq.h"

#include <stdlib.h>

#include "dapl/util/cause.h"
#include "dapl/util/status.h"
#include "soft/qp/qp.h"

struct transport_srq {
	struct device *device;
	struct srq *srq;
	uint32_t scope;
	struct task low_report;

	struct lock lock; /* guards the rest */
	struct cqe *oldest;
	struct cqe **end;
	uint32_t count;
	uint32_t limit;
	struct list waiting_qps;
};

static void report_low(struct task *low_report)
{
	srq_report_low(container_of(low_report, struct transport_srq, low_report)->srq);
}

DAT_RETURN transport_srq_create(struct domain *domain, struct srq *srq, uint32_t depth, uint32_t max_segments,
				struct transport_srq **transport_srq)
{
	struct transport_srq *made = malloc(sizeof(*made));

	(void)depth;
	(void)max_segments;
	if (!made)
		return out_of_memory();
	*made = (struct transport_srq){
		.device = domain->device,
		.srq = srq,
		.scope = domain->number,
		.end = &made->oldest,
	};
	task_init(&made->low_report, report_low);
	list_init(&made->waiting_qps);
	*transport_srq = made;
	return DAT_SUCCESS;
}

void transport_srq_destroy(struct transport_srq *transport_srq)
{
	event_loop_cancel_task(transport_srq->device->loop, &transport_srq->low_report);
	free(transport_srq);
}

/* The SRQ only links the records, which the core holds, so it has no depth. */
DAT_RETURN transport_srq_grow(struct transport_srq *transport_srq, uint32_t depth)
{
	(void)transport_srq;
	(void)depth;
	return DAT_SUCCESS;
}

size_t transport_srq_wqe_size(uint32_t max_segments)
{
	return sizeof(struct recv_wqe) + max_segments * sizeof(DAT_LMR_TRIPLET);
}

static void check_limit(struct transport_srq *transport_srq)
{
	if (likely(transport_srq->count >= transport_srq->limit))
		return;
	transport_srq->limit = 0;
	event_loop_defer(transport_srq->device->loop, &transport_srq->low_report);
}

DAT_RETURN transport_srq_set_limit(struct transport_srq *transport_srq, uint32_t limit)
{
	lock_acquire(&transport_srq->lock);
	transport_srq->limit = limit;
	check_limit(transport_srq);
	lock_release(&transport_srq->lock);
	return DAT_SUCCESS;
}

DAT_RETURN transport_srq_post(struct transport_srq *transport_srq, struct slot *slot, void *record,
			      const struct work *work)
{
	struct recv_wqe *receive = record;
	struct cqe *cqe = &receive->cqe;

	receive_fill(receive, slot, work);
	lock_acquire(&transport_srq->lock);
	cqe->next = NULL;
	*transport_srq->end = cqe;
	transport_srq->end = &cqe->next;
	transport_srq->count++;
	/* Schedule every waiting QP, since one may have ended meanwhile. Those that get no receive wait again. */
	list_while_first(struct qp, qp, &transport_srq->waiting_qps, responder.srq_link) {
		list_remove(&qp->responder.srq_link);
		progress_schedule(transport_srq->device, qp->number);
	}
	lock_release(&transport_srq->lock);
	return DAT_SUCCESS;
}

uint32_t srq_scope(const struct transport_srq *transport_srq)
{
	return transport_srq->scope;
}

OUT_OF_LINE struct recv_wqe *srq_take_receive(struct transport_srq *transport_srq, struct qp *qp)
{
	lock_acquire(&transport_srq->lock);
	struct cqe *cqe = transport_srq->oldest;

	if (cqe) {
		transport_srq->oldest = cqe->next;
		if (!transport_srq->oldest)
			transport_srq->end = &transport_srq->oldest;
		transport_srq->count--;
		cqe->srq_user = qp;
		check_limit(transport_srq);
	} else if (list_is_empty(&qp->responder.srq_link)) {
		list_append(&transport_srq->waiting_qps, &qp->responder.srq_link);
	}
	lock_release(&transport_srq->lock);
	return (struct recv_wqe *)cqe;
}

void srq_stop_waiting(struct transport_srq *transport_srq, struct qp *qp)
{
	lock_acquire(&transport_srq->lock);
	list_remove(&qp->responder.srq_link);
	lock_release(&transport_srq->lock);
}
