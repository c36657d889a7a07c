/* Keeping a CQ long enough for all its queues, also on the many devices that cannot resize one. */
#include <stdlib.h>

#include "dapl/util/bits.h"
#include "dapl/util/status.h"
#include "openib_common/verbs/cq.h"
#include "openib_common/verbs/deferred.h"

/* Each poll begins after the part that gave the last, so that none starves. */
static int poll_all_parts(struct ibv_cq *all_parts, int count, struct ibv_wc *completions)
{
	struct cq *cq = container_of(all_parts, struct cq, all_parts);
	const struct cq_part *first = cq->next_to_poll;
	int found;

	do {
		const struct cq_part *part = cq->next_to_poll;

		found = ibv_poll_cq(part->verbs, count, completions);
		cq->next_to_poll = part->older ? part->older : cq->newest;
	} while (found <= 0 && cq->next_to_poll != first);
	return found;
}

static int poll_on_siw(struct ibv_cq *all_parts, int count, struct ibv_wc *completion)
{
	struct siw_order *order = &container_of(all_parts, struct cq, all_parts)->siw_order;

	(void)count; /* one at a time */
	while (!siw_order_release(order, completion)) {
		if (poll_all_parts(all_parts, 1, completion) <= 0)
			return 0;
		if (!siw_order_hold(order, completion))
			break;
	}
	return 1;
}

static void destroy_part(const struct cq *cq, struct cq_part **link)
{
	struct cq_part *part = *link;

	*link = part->older;
	device_dispose(cq->device, (struct deferred_object){ .cq = part->verbs });
	free(part);
}

/* The newest part is the longest, and always stays. */
static void drop_unused_parts(struct cq *cq)
{
	for (struct cq_part **link = &cq->newest->older; *link;) {
		if ((*link)->queues)
			link = &(*link)->older;
		else
			destroy_part(cq, link);
	}
	cq->next_to_poll = cq->with_room = cq->newest;
	cq->poll = cq->newest->older ? poll_all_parts : cq->device->context->ops.poll_cq;
	cq->polled = cq->newest->older ? &cq->all_parts : cq->newest->verbs;
	if (cq->device->attr.vendor_id == SOFT_IWARP_VENDOR) {
		cq->poll = poll_on_siw;
		cq->polled = &cq->all_parts;
	}
}

DAT_RETURN cq_add_part(struct cq *cq, uint32_t length)
{
	struct cq_part *part = calloc(1, sizeof(*part));

	if (!part)
		return out_of(DAT_RESOURCE_MEMORY);
	part->verbs = ibv_create_cq(cq->device->context, (int)length, cq->evd, cq->channel, 0);
	if (!part->verbs || ibv_req_notify_cq(part->verbs, cq->solicited_only) != 0) {
		const DAT_RETURN ret = device_failure(cq->device, "ibv_create_cq", DAT_RESOURCE_TEVD, 0);

		if (part->verbs)
			ibv_destroy_cq(part->verbs);
		free(part);
		return ret;
	}
	part->older = cq->newest;
	cq->newest = part;
	drop_unused_parts(cq);
	return DAT_SUCCESS;
}

void cq_destroy_parts(struct cq *cq)
{
	while (cq->newest)
		destroy_part(cq, &cq->newest);
}

/* Lengths double, and are one less than a power of two, which is what devices round up to. */
static uint32_t length_for(const struct cq *cq, uint64_t slots)
{
	const uint32_t most = (uint32_t)cq->device->attr.max_cqe;

	return slots < most ? MIN(round_up_to_power_of_two((uint32_t)slots + 1) - 1, most) : most;
}

static bool holds(const struct cq *cq, const struct cq_part *part, uint32_t more_slots)
{
	return cq->shared_slots + part->slots + more_slots <= (uint64_t)part->verbs->cqe;
}

/* bnxt_re is never asked: its library frees the live ring when a resize is refused. */
static bool grow(const struct cq *cq, const struct cq_part *part, uint32_t more_slots)
{
	const uint32_t length = length_for(cq, cq->shared_slots + part->slots + more_slots);

	return cq->device->attr.vendor_id != BROADCOM_VENDOR && (int)length > part->verbs->cqe &&
	       ibv_resize_cq(part->verbs, (int)length) == 0 && holds(cq, part, more_slots);
}

void transport_cq_refit(struct cq *cq, uint64_t shared_slots)
{
	const bool has_more = shared_slots > cq->shared_slots;

	cq->shared_slots = shared_slots;
	drop_unused_parts(cq);
	/* Only an SRQ that grows must have this, and the devices that can resize an SRQ can resize a CQ. */
	for (const struct cq_part *part = cq->newest; has_more && part; part = part->older)
		if (part->queues && !holds(cq, part, 0))
			grow(cq, part, 0);
}

DAT_RETURN transport_cq_make_room(struct cq *cq, uint32_t slots)
{
	const uint64_t needed = cq->shared_slots + slots;
	struct cq_part *newest = cq->newest;

	cq->with_room = newest;
	while (cq->with_room->older && !holds(cq, cq->with_room, slots))
		cq->with_room = cq->with_room->older;
	if (holds(cq, cq->with_room, slots))
		return DAT_SUCCESS;
	cq->with_room = newest;
	/* No part can hold queues that are deeper than the device's longest CQ, and more parts would not help. */
	if (needed > (uint64_t)cq->device->attr.max_cqe && newest->verbs->cqe >= cq->device->attr.max_cqe)
		return DAT_SUCCESS;
	if (newest->queues && grow(cq, newest, slots))
		return DAT_SUCCESS;
	return cq_add_part(cq, length_for(cq, MAX(needed, (uint64_t)newest->verbs->cqe + 1)));
}
