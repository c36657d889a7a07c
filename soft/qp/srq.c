#include "soft/qp/srq.h"

#include <stdlib.h>

#include "dapl/util/cause.h"
#include "dapl/util/status.h"
#include "soft/qp/qp.h"

struct pool {
	struct device *device;
	struct srq *srq;
	uint32_t scope;
	struct task low_report;

	struct lock lock; /* guards the rest */
	struct report *oldest;
	struct report **end;
	uint32_t count;
	uint32_t limit;
	struct list starving;
};

static void report_low(struct task *low_report)
{
	srq_report_low(container_of(low_report, struct pool, low_report)->srq);
}

DAT_RETURN transport_pool_create(struct domain *domain, struct srq *srq, uint32_t depth, uint32_t max_segments,
				 struct pool **pool)
{
	struct pool *made = malloc(sizeof(*made));

	(void)depth;
	(void)max_segments;
	if (!made)
		return out_of_memory();
	*made = (struct pool){
		.device = domain->device,
		.srq = srq,
		.scope = domain->number,
		.end = &made->oldest,
	};
	task_init(&made->low_report, report_low);
	list_init(&made->starving);
	*pool = made;
	return DAT_SUCCESS;
}

void transport_pool_destroy(struct pool *pool)
{
	progress_cancel_task(pool->device->progress, &pool->low_report);
	free(pool);
}

/* It only links the records, which the core holds, so it has no depth. */
DAT_RETURN transport_pool_grow(struct pool *pool, uint32_t depth)
{
	(void)pool;
	(void)depth;
	return DAT_SUCCESS;
}

size_t transport_pool_record_size(uint32_t max_segments)
{
	return sizeof(struct receive) + max_segments * sizeof(DAT_LMR_TRIPLET);
}

static void check_limit(struct pool *pool)
{
	if (likely(pool->count >= pool->limit))
		return;
	pool->limit = 0;
	progress_defer(pool->device->progress, &pool->low_report);
}

DAT_RETURN transport_pool_set_limit(struct pool *pool, uint32_t limit)
{
	lock_acquire(&pool->lock);
	pool->limit = limit;
	check_limit(pool);
	lock_release(&pool->lock);
	return DAT_SUCCESS;
}

DAT_RETURN transport_pool_post(struct pool *pool, struct slot *slot, void *record, const struct work *work)
{
	struct receive *receive = record;
	struct report *report = &receive->report;

	receive_fill(receive, slot, work);
	lock_acquire(&pool->lock);
	report->next = NULL;
	*pool->end = report;
	pool->end = &report->next;
	pool->count++;
	/* All of them, since one may have ended meanwhile. Those that lose come back. */
	list_while_first(struct qp, qp, &pool->starving, responder.pool_link) {
		list_remove(&qp->responder.pool_link);
		worker_remind(pool->device, qp->number);
	}
	lock_release(&pool->lock);
	return DAT_SUCCESS;
}

uint32_t pool_scope(const struct pool *pool)
{
	return pool->scope;
}

OUT_OF_LINE struct receive *pool_lend(struct pool *pool, struct qp *qp)
{
	lock_acquire(&pool->lock);
	struct report *report = pool->oldest;

	if (report) {
		pool->oldest = report->next;
		if (!pool->oldest)
			pool->end = &pool->oldest;
		pool->count--;
		report->borrower = qp;
		check_limit(pool);
	} else if (list_is_empty(&qp->responder.pool_link)) {
		list_append(&pool->starving, &qp->responder.pool_link);
	}
	lock_release(&pool->lock);
	return (struct receive *)report;
}

void pool_forget(struct pool *pool, struct qp *qp)
{
	lock_acquire(&pool->lock);
	list_remove(&qp->responder.pool_link);
	lock_release(&pool->lock);
}
