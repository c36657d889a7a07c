/* Shared receive queues. */
#include <errno.h>
#include <stdlib.h>

#include "dapl/util/status.h"
#include "openib_common/verbs/deferred.h"
#include "openib_common/verbs/memory.h"
#include "openib_common/verbs/qp.h"

DAT_RETURN transport_srq_create(struct domain *domain, struct srq *srq, uint32_t depth, uint32_t max_segments,
				struct transport_srq **transport_srq)
{
	struct ibv_srq_init_attr wanted = { .srq_context = srq,
					    .attr = { .max_wr = depth + SPARE_SRQ_SLOTS, .max_sge = max_segments } };
	struct transport_srq *made = malloc(sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	made->device = domain->device;
	made->verbs = ibv_create_srq(domain->pd, &wanted);
	made->depth = wanted.attr.max_wr - SPARE_SRQ_SLOTS;
	if (!made->verbs) {
		const DAT_RETURN ret = device_failure(domain->device, "ibv_create_srq", DAT_RESOURCE_SRQ, 0);

		free(made);
		return ret;
	}
	*transport_srq = made;
	return DAT_SUCCESS;
}

void transport_srq_destroy(struct transport_srq *transport_srq)
{
	device_dispose(transport_srq->device, (struct deferred_object){ .srq = transport_srq->verbs });
	free(transport_srq);
}

static DAT_RETURN modify(const struct transport_srq *transport_srq, struct ibv_srq_attr attr,
			 enum ibv_srq_attr_mask field)
{
	const int error = ibv_modify_srq(transport_srq->verbs, &attr, (int)field);

	if (is_unsupported(error))
		return not_supported();
	return error ? out_of(DAT_RESOURCE_SRQ) : DAT_SUCCESS;
}

DAT_RETURN transport_srq_grow(struct transport_srq *transport_srq, uint32_t depth)
{
	if (depth <= transport_srq->depth)
		return DAT_SUCCESS;
	if (!(transport_srq->device->attr.device_cap_flags & IBV_DEVICE_SRQ_RESIZE))
		return not_supported();

	const DAT_RETURN ret =
		modify(transport_srq, (struct ibv_srq_attr){ .max_wr = depth + SPARE_SRQ_SLOTS }, IBV_SRQ_MAX_WR);

	if (ret == DAT_SUCCESS)
		transport_srq->depth = depth;
	return ret;
}

size_t transport_srq_wqe_size(uint32_t max_segments)
{
	(void)max_segments; /* the device keeps the segments, so there is no record */
	return 0;
}

DAT_RETURN transport_srq_set_limit(struct transport_srq *transport_srq, uint32_t limit)
{
	return modify(transport_srq, (struct ibv_srq_attr){ .srq_limit = limit }, IBV_SRQ_LIMIT);
}
