#include "dapl/endpoint/srq_calls.h"

#include <stdlib.h>
#include <sys/param.h>

#include "dapl/event/async.h"
#include "dapl/event/srq.h"
#include "dapl/memory/pz.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

static void srq_destroy(struct object *object)
{
	struct srq *srq = (struct srq *)object;

	handle_revoke(object->handle, OBJECT_SRQ);
	event_loop_cancel_task(&object->ia->loop, &srq->loss.check);
	if (srq->transport_srq)
		transport_srq_destroy(srq->transport_srq);
	for (struct slot_block *block = srq->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	srq->pz->users--;
	object_free(object);
}

static bool is_possible_depth(const struct ia *ia, DAT_COUNT depth)
{
	return depth != 0 && within_limit("an SRQ's max_recv_dtos", depth, ia->info.limits.max_recv_per_srq);
}

static bool fits_adapter(const struct ia *ia, const DAT_SRQ_ATTR *attr)
{
	return is_possible_depth(ia, attr->max_recv_dtos) &&
	       within_limit("an SRQ's max_recv_iov", attr->max_recv_iov, ia->info.max_srq_segments) &&
	       attr->low_watermark >= 0 && attr->low_watermark <= attr->max_recv_dtos;
}

DAT_RETURN srq_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_SRQ_ATTR *attr, DAT_SRQ_HANDLE *srq_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);

	struct pz *pz = pz_find(ia, pz_handle);

	if (!ia->info.limits.max_srqs)
		return not_supported();
	if (!pz)
		return bad_handle(DAT_INVALID_HANDLE_PZ);
	if (!attr || !fits_adapter(ia, attr))
		return bad_argument(3);
	if (!srq_handle)
		return bad_argument(4);

	struct srq *srq = (struct srq *)object_new(ia, OBJECT_SRQ, sizeof(*srq), srq_destroy);

	if (!srq)
		return out_of(DAT_RESOURCE_SRQ);
	srq->pz = pz;
	pz->users++;
	list_init(&srq->evds);
	list_init(&srq->receivers);
	srq_loss_init(srq);
	srq->depth = (uint32_t)attr->max_recv_dtos;
	srq->max_segments = (uint32_t)MAX(attr->max_recv_iov, 1);
	srq->slot_size = sizeof(struct shared_slot) + transport_srq_wqe_size(srq->max_segments);
	srq->low_watermark = (uint32_t)attr->low_watermark; /* not armed, since an empty queue is below it already */

	const DAT_RETURN ret =
		srq_add_slots(srq, srq->depth)
			? transport_srq_create(pz->domain, srq, srq->depth, srq->max_segments, &srq->transport_srq)
			: out_of_memory();

	if (ret == DAT_SUCCESS)
		*srq_handle = srq->object.handle;
	else
		srq_destroy(&srq->object);
	return ret;
}

DAT_RETURN srq_free(DAT_SRQ_HANDLE srq_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(srq_handle, OBJECT_SRQ);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_SRQ);
	if (srq_of(srq_handle)->users)
		return bad_state(DAT_INVALID_STATE_SRQ_IN_USE);
	srq_destroy(object_of(srq_handle));
	return DAT_SUCCESS;
}

static DAT_SRQ_PARAM describe(const struct srq *srq)
{
	DAT_SRQ_PARAM param = {
		.ia_handle = ia_consumer_handle(srq->object.ia),
		.srq_state = DAT_SRQ_STATE_OPERATIONAL,
		.pz_handle = srq->pz->object.handle,
		.max_recv_iov = (DAT_COUNT)srq->max_segments,
		.low_watermark = (DAT_COUNT)srq->low_watermark,
	};

	srq_poll_evds(srq);
	lock_acquire(srq_lock(srq));
	param.max_recv_dtos = (DAT_COUNT)srq->depth;
	param.available_dto_count = (DAT_COUNT)(srq->available - srq_count_gaps(srq));
	param.outstanding_dto_count = (DAT_COUNT)srq->outstanding;
	lock_release(srq_lock(srq));
	return param;
}

DAT_RETURN srq_query(DAT_SRQ_HANDLE srq_handle, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(srq_handle, OBJECT_SRQ);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_SRQ);

	if (ret == DAT_SUCCESS)
		*param = describe(srq_of(srq_handle));
	return ret;
}

DAT_RETURN srq_resize(DAT_SRQ_HANDLE srq_handle, DAT_COUNT depth)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(srq_handle, OBJECT_SRQ);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_SRQ);
	if (!is_possible_depth(ia, depth))
		return bad_argument(2);

	struct srq *srq = srq_of(srq_handle);
	DAT_RETURN ret = srq_add_slots(srq, (uint32_t)depth) ? transport_srq_grow(srq->transport_srq, (uint32_t)depth)
							     : out_of_memory();

	lock_acquire(srq_lock(srq));
	if (ret == DAT_SUCCESS && (uint32_t)depth < MAX(srq->outstanding, srq->low_watermark))
		ret = bad_state(DAT_INVALID_STATE_SRQ_IN_USE);
	if (ret == DAT_SUCCESS)
		srq->depth = (uint32_t)depth;
	lock_release(srq_lock(srq));
	return ret;
}

void srq_report_low(struct srq *srq)
{
	if (srq->watches_low)
		ia_post_async_event(srq->object.ia, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, srq->object.handle,
				    DAT_SRQ_LOW_WATERMARK_EVENT);
	srq->watches_low = false;
}

DAT_RETURN srq_set_low_watermark(DAT_SRQ_HANDLE srq_handle, DAT_COUNT watermark)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(srq_handle, OBJECT_SRQ);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_SRQ);

	struct srq *srq = srq_of(srq_handle);

	if (watermark < 0 || (uint32_t)watermark > srq->depth)
		return bad_argument(2);

	const DAT_RETURN ret = transport_srq_set_limit(srq->transport_srq, (uint32_t)watermark);

	if (ret != DAT_SUCCESS)
		return ret;
	srq->low_watermark = (uint32_t)watermark;
	srq->watches_low = watermark != 0;
	/* A device checks its limit only when it takes a receive, so it would miss a queue that is low already. */
	if (describe(srq).available_dto_count < watermark)
		srq_report_low(srq);
	return DAT_SUCCESS;
}

static DAT_RETURN post_locked(struct srq *srq, const struct work *work, DAT_DTO_COOKIE cookie)
{
	struct shared_slot *shared = srq->spare;

	if (unlikely(work->segment_count > srq->max_segments))
		return bad_argument(2);
	if (unlikely(!work->segments) && work->segment_count)
		return bad_argument(3);
	if (unlikely(srq->outstanding >= srq->depth + srq->loss.most_lost) || unlikely(!shared))
		return out_of(DAT_RESOURCE_MEMORY);
	shared->slot.cookie = cookie;

	struct shared_slot *next = shared->next;

	shared->owner = srq;
	shared->serial = srq->posted;

	const DAT_RETURN ret = transport_srq_post(srq->transport_srq, &shared->slot, shared + 1, work);

	if (unlikely(ret != DAT_SUCCESS)) {
		shared->owner = NULL;
		shared->next = next;
		return ret;
	}
	srq->spare = next;
	srq->posted++;
	srq->available++;
	srq->outstanding++;
	return DAT_SUCCESS;
}

HOT_PATH DAT_RETURN srq_post_receive(DAT_SRQ_HANDLE srq_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				     DAT_DTO_COOKIE cookie)
{
	const struct work work = { .operation = OPERATION_RECEIVE,
				   .segments = segments,
				   .segment_count = (uint32_t)count };
	struct handle *handle = srq_handle;

	lock_acquire(&handle->lock);
	const DAT_RETURN ret = likely(handle->type == OBJECT_SRQ) ? post_locked(srq_of(handle), &work, cookie)
								  : bad_handle(DAT_INVALID_HANDLE_SRQ);
	lock_release(&handle->lock);
	return ret;
}
