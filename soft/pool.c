#include "soft/pool.h"

#include <stdlib.h>

#include "dapl/status.h"
#include "dapl/util/cause.h"
#include "soft/qp.h"

/* Records are added in blocks and never move, since QPs and CQs point to them. */
struct block {
	struct block *next;
	_Alignas(struct receive) uint8_t records[];
};

struct pool {
	struct device *device;
	struct srq *srq;
	uint32_t scope;
	size_t stride;
	uint32_t capacity;
	struct block *blocks;
	struct task low_report;

	struct lock lock; /* guards the rest */
	struct report *spare;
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

	if (!made)
		return out_of_memory();
	*made = (struct pool){
		.device = domain->device,
		.srq = srq,
		.scope = domain->number,
		.stride = sizeof(struct receive) + max_segments * sizeof(DAT_LMR_TRIPLET),
		.end = &made->oldest,
	};
	task_init(&made->low_report, report_low);
	list_init(&made->starving);

	const DAT_RETURN ret = transport_pool_grow(made, depth);

	if (ret == DAT_SUCCESS)
		*pool = made;
	else
		free(made);
	return ret;
}

void transport_pool_destroy(struct pool *pool)
{
	progress_cancel_task(pool->device->progress, &pool->low_report);
	for (struct block *block = pool->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	free(pool);
}

DAT_RETURN transport_pool_grow(struct pool *pool, uint32_t depth)
{
	if (depth <= pool->capacity)
		return DAT_SUCCESS;

	const uint32_t added = depth - pool->capacity;
	struct block *block = malloc(sizeof(*block) + added * pool->stride);

	if (!block)
		return out_of_memory();
	block->next = pool->blocks;
	pool->blocks = block;
	pool->capacity = depth;
	for (uint32_t i = 0; i < added; i++)
		pool_take_back(pool, (struct receive *)(block->records + i * pool->stride));
	return DAT_SUCCESS;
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

DAT_RETURN transport_pool_post(struct pool *pool, struct slot *slot, const struct work *work)
{
	lock_acquire(&pool->lock);
	struct report *report = pool->spare;

	pool->spare = report->next;
	receive_fill((struct receive *)report, slot, work);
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

OUT_OF_LINE void pool_take_back(struct pool *pool, struct receive *receive)
{
	lock_acquire(&pool->lock);
	receive->report.next = pool->spare;
	pool->spare = &receive->report;
	lock_release(&pool->lock);
}

void pool_forget(struct pool *pool, struct qp *qp)
{
	lock_acquire(&pool->lock);
	list_remove(&qp->responder.pool_link);
	lock_release(&pool->lock);
}
