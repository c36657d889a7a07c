/* Shared receive queues. */
#include <errno.h>
#include <stdlib.h>

#include "dapl/util/status.h"
#include "openib_common/verbs/leftovers.h"
#include "openib_common/verbs/memory.h"
#include "openib_common/verbs/qp.h"

DAT_RETURN transport_pool_create(struct domain *domain, struct srq *srq, uint32_t depth, uint32_t max_segments,
				 struct pool **pool)
{
	struct ibv_srq_init_attr wanted = { .srq_context = srq,
					    .attr = { .max_wr = depth + SPARE_POOL_SLOTS, .max_sge = max_segments } };
	struct pool *made = malloc(sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	made->device = domain->device;
	made->verbs = ibv_create_srq(domain->pd, &wanted);
	made->depth = wanted.attr.max_wr - SPARE_POOL_SLOTS;
	if (!made->verbs) {
		const DAT_RETURN ret = device_failure(domain->device, "ibv_create_srq", DAT_RESOURCE_SRQ, 0);

		free(made);
		return ret;
	}
	*pool = made;
	return DAT_SUCCESS;
}

void transport_pool_destroy(struct pool *pool)
{
	device_dispose(pool->device, (struct leftover){ .srq = pool->verbs });
	free(pool);
}

static DAT_RETURN modify(const struct pool *pool, struct ibv_srq_attr attr, enum ibv_srq_attr_mask field)
{
	const int error = ibv_modify_srq(pool->verbs, &attr, (int)field);

	if (is_unsupported(error))
		return not_supported();
	return error ? out_of(DAT_RESOURCE_SRQ) : DAT_SUCCESS;
}

DAT_RETURN transport_pool_grow(struct pool *pool, uint32_t depth)
{
	if (depth <= pool->depth)
		return DAT_SUCCESS;
	if (!(pool->device->attr.device_cap_flags & IBV_DEVICE_SRQ_RESIZE))
		return not_supported();

	const DAT_RETURN ret =
		modify(pool, (struct ibv_srq_attr){ .max_wr = depth + SPARE_POOL_SLOTS }, IBV_SRQ_MAX_WR);

	if (ret == DAT_SUCCESS)
		pool->depth = depth;
	return ret;
}

size_t transport_pool_record_size(uint32_t max_segments)
{
	(void)max_segments; /* the device keeps the segments */
	return 0;
}

DAT_RETURN transport_pool_set_limit(struct pool *pool, uint32_t limit)
{
	return modify(pool, (struct ibv_srq_attr){ .srq_limit = limit }, IBV_SRQ_LIMIT);
}
