/* Posting. All calls share one body, which the compiler specialises for each operation. */
#include "dapl/event/evd.h"
#include "dapl/event/stx.h"
#include "dapl/memory/rmr.h"
#include "dapl/object/ia.h"
#include "dapl/post/context.h"
#include "dapl/post/steps.h"
#include "dapl/util/status.h"

enum {
	ATOMIC_SIZE = sizeof(uint64_t)
};

static struct work_queue *queue_for(struct ep *ep, const struct work *work)
{
	return work->operation == OPERATION_RECEIVE ? &ep->receives : &ep->requests;
}

static uint32_t limit_for(const struct work_queue *queue, const struct work *work)
{
	return work->operation == OPERATION_SEND_DATAGRAM ? queue->datagram_limit : queue->limit;
}

/* As work_queue_has_room, but it reads the limit after the acquire load, which saves each post an instruction. */
static bool has_room(struct ep *ep, const struct work *work)
{
	const struct work_queue *queue = queue_for(ep, work);
	const uint32_t in_use = work_queue_slots_in_use(queue);

	return in_use < limit_for(queue, work);
}

static enum operation slot_operation(const struct work_queue *queue, const struct work *work)
{
	if (work->operation == OPERATION_SEND_INVALIDATE)
		return OPERATION_SEND;
	return work->operation == OPERATION_RECEIVE ? queue->receive_operation : work->operation;
}

static bool needs_remote(const struct work *work)
{
	return operation_traits[work->operation].needs_remote;
}

static DAT_RETURN check_atomic(const struct adapter_info *info, const struct work *work)
{
	const unsigned int local_position = work->operation == OPERATION_FETCH_AND_ADD ? 3 : 4;

	if (!info->has_atomics)
		return not_supported();
	if (!work->segments || work->segments->segment_length != ATOMIC_SIZE)
		return bad_argument(local_position);
	if (!work->remote || work->remote->virtual_address % ATOMIC_SIZE)
		return bad_argument(local_position + 2);
	return DAT_SUCCESS;
}

static DAT_RETURN check_datagram(const struct adapter_info *info, const struct work *work)
{
	if (unlikely(!work->destination || !work->destination->ah))
		return bad_argument(4);
	/* A device would stop the whole queue for a datagram that is too long. */
	return likely(work_length(work) <= info->max_datagram) ? DAT_SUCCESS
							       : failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);
}

static bool is_split_read(const struct adapter_info *info, const struct work *work)
{
	return work->operation == OPERATION_READ &&
	       work->segment_count > (uint32_t)info->limits.max_iov_segments_per_rdma_read;
}

DAT_RETURN check_work(const struct ep *ep, const struct work_queue *queue, const struct work *work)
{
	if (operation_traits[work->operation].is_atomic)
		return check_atomic(&ep->object.ia->info, work);
	if (work->operation == OPERATION_WRITE_IMMEDIATE && !ep->object.ia->info.has_immediate_data)
		return not_supported();
	if (work->operation == OPERATION_SEND_INVALIDATE && !ep->object.ia->info.has_connection_windows)
		return not_supported();
	if (unlikely(work->segment_count > queue->max_segments))
		return bad_argument(2);
	if (unlikely(!work->segments) && work->segment_count)
		return bad_argument(3);
	if (work->operation == OPERATION_SEND_DATAGRAM)
		return check_datagram(&ep->object.ia->info, work);
	if (needs_remote(work) && unlikely(!work->remote) && work->segment_count)
		return bad_argument(5);
	if (is_split_read(&ep->object.ia->info, work) && !work_queue_has_room(queue, queue->split_read_limit))
		return out_of(DAT_RESOURCE_MEMORY);
	return DAT_SUCCESS;
}

COLD DAT_RETURN post_bind(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie)
{
	struct work_queue *queue = &ep->requests;
	const bool takes_two_slots = work->binding->takes_two_slots;

	/* Reserve both slots first: if the device ran out of room between the two steps, the old key would be dead. */
	if (takes_two_slots)
		work_queue_prepare(queue, OPERATION_UNBIND, cookie)->length = 0;
	queue->head += takes_two_slots;

	struct slot *slot = work_queue_prepare(queue, OPERATION_BIND, cookie);

	slot->rmr = work->binding->owner;

	const struct slot *former = rmr_set_last_bind(slot->rmr, slot);
	const DAT_RETURN ret = transport_post_request(ep->qp, slot, work, 0);

	queue->head -= takes_two_slots;
	if (ret != DAT_SUCCESS) {
		rmr_set_last_bind(slot->rmr, former);
		return ret;
	}
	if (takes_two_slots)
		work_queue_commit(queue, OPERATION_UNBIND, 0);
	work_queue_commit(queue, OPERATION_BIND, 0);
	return ret;
}

static COLD DAT_RETURN withdraw(struct ep *ep, enum operation operation, uint32_t earlier_bytes, DAT_RETURN refusal)
{
	work_queue_withdraw(operation == OPERATION_RECEIVE ? &ep->receives : &ep->requests, operation, earlier_bytes);
	return refusal;
}

/* Call when the queue has room, under its lock or, if the endpoint has an owner, under the EVD's. */
static DAT_RETURN post_as(struct ep *ep, const struct work *work, uint64_t length, enum operation marked_as,
			  uint32_t earlier_bytes, DAT_DTO_COOKIE cookie)
{
	struct work_queue *queue = queue_for(ep, work);
	const bool is_receive = work->operation == OPERATION_RECEIVE;
	struct slot *slot = work_queue_prepare(queue, marked_as, cookie);

	slot->length = earlier_bytes + (uint32_t)length;
	if (!is_receive)
		slot->flags = work->flags;
	/* Committing first leaves nothing to keep in a register across the driver's call. */
	work_queue_commit(queue, work->operation, (uint32_t)length);

	const DAT_RETURN ret = is_receive ? transport_post_receive(ep->qp, slot, work)
					  : transport_post_request(ep->qp, slot, work, length);

	return likely(ret == DAT_SUCCESS) ? ret : withdraw(ep, work->operation, earlier_bytes, ret);
}

DAT_RETURN post_checked(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie)
{
	return post_as(ep, work, work_length(work), slot_operation(queue_for(ep, work), work), 0, cookie);
}

DAT_RETURN ep_post_piece(struct ep *ep, const struct work *work, enum operation marked_as, uint32_t earlier_bytes,
			 DAT_DTO_COOKIE cookie)
{
	return post_as(ep, work, work->remote->segment_length, marked_as, earlier_bytes, cookie);
}

bool ep_post_owned(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie)
{
	const enum operation marked_as = work->operation == OPERATION_RECEIVE ? OPERATION_OWN_RECEIVE
					 : work->operation == OPERATION_READ  ? OPERATION_OWN_READ
									      : OPERATION_OWN_SEND;

	return post_as(ep, work, work_length(work), marked_as, 0, cookie) == DAT_SUCCESS;
}

static struct lock *lock_for(struct handle *handle, const struct work *work)
{
	return work->operation == OPERATION_RECEIVE ? &handle->receive_lock : &handle->lock;
}

/* With CONTEXT_IS_FULL it gives the handle of the context's EVD. */
static DAT_RETURN post_if_open(struct handle *handle, const struct work *work, DAT_DTO_COOKIE cookie,
			       struct handle **evd_handle)
{
	DAT_RETURN ret = bad_handle(DAT_INVALID_HANDLE_EP);

	lock_acquire(lock_for(handle, work));
	if (likely(handle->type == OBJECT_EP)) {
		struct ep *ep = ep_of(handle);
		const struct work_queue *queue = queue_for(ep, work);

		if (likely(has_room(ep, work))) {
			ret = check_work(ep, queue, work);
			if (likely(ret == DAT_SUCCESS))
				ret = post_checked(ep, work, cookie);
		} else if (context_limit_for(queue, work)) {
			ret = context_post_locked(ep, work, cookie);
			*evd_handle = queue->evd->object.handle;
		} else {
			ret = limit_for(queue, work) ? out_of(DAT_RESOURCE_MEMORY) : QUEUE_IS_CLOSED;
		}
	}
	lock_release(lock_for(handle, work));
	return ret;
}

static DAT_RETURN flush_at_once(const struct ep *ep, struct work_queue *queue, const struct work *work,
				DAT_DTO_COOKIE cookie)
{
	const struct slot slot = {
		.cookie = cookie,
		.queue = queue,
		.sequence = queue->head,
		.operation = slot_operation(queue, work),
		.rmr = work->binding ? work->binding->owner : DAT_HANDLE_NULL,
	};
	const DAT_RETURN ret = check_work(ep, queue, work);

	if (ret != DAT_SUCCESS)
		return ret;
	evd_lock(queue->evd);
	const bool posted = evd_post_flushed(queue->evd, &slot);
	evd_unlock(queue->evd);
	return posted ? DAT_SUCCESS : out_of(DAT_RESOURCE_MEMORY);
}

/* The device never sees this work. The end of the drain flushes it. */
static DAT_RETURN post_behind_drain(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie)
{
	struct work_queue *queue = queue_for(ep, work);
	const DAT_COUNT depth =
		queue == &ep->receives ? ep->config.attr.max_recv_dtos : ep->config.attr.max_request_dtos;

	lock_acquire(queue->lock);
	DAT_RETURN ret =
		work_queue_has_room(queue, (uint32_t)depth) ? check_work(ep, queue, work) : out_of(DAT_RESOURCE_MEMORY);

	if (ret == DAT_SUCCESS && queue->stx && !stx_take(queue->stx, 1))
		ret = out_of(DAT_RESOURCE_MEMORY);
	if (ret == DAT_SUCCESS) {
		struct slot *slot = work_queue_prepare(queue, slot_operation(queue, work), cookie);

		slot->rmr = work->binding ? work->binding->owner : DAT_HANDLE_NULL;
		if (work->binding)
			rmr_disown_bind(slot->rmr, slot);
		work_queue_commit(queue, work->operation, 0);
	}
	lock_release(queue->lock);
	return ret;
}

static DAT_RETURN post_on_open_queue(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie, uint32_t limit)
{
	const struct work_queue *queue = queue_for(ep, work);

	lock_acquire(lock_for(ep->object.handle, work));
	DAT_RETURN ret = work_queue_has_room(queue, limit) ? check_work(ep, queue, work) : out_of(DAT_RESOURCE_MEMORY);

	if (ret == DAT_SUCCESS)
		ret = work->binding ? post_bind(ep, work, cookie) : post_checked(ep, work, cookie);
	lock_release(lock_for(ep->object.handle, work));

	if (ret == DAT_SUCCESS && queue == &ep->receives)
		ep_check_watermarks(ep);
	return ret;
}

OUT_OF_LINE DAT_RETURN ep_post_under_mutex(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie)
{
	struct work_queue *queue = queue_for(ep, work);
	const uint32_t limit = limit_for(queue, work) | queue->watched_limit;
	const bool is_receive = work->operation == OPERATION_RECEIVE;

	if (ep->config.owner)
		return ep_wrong_state(ep);
	if (!is_receive && ep_has_datagrams(ep) != (work->operation == OPERATION_SEND_DATAGRAM))
		return not_supported();
	if (limit)
		return post_on_open_queue(ep, work, cookie, limit);
	if (context_limit_for(queue, work))
		return context_post_under_mutex(ep, work, cookie);
	if (queue->srq)
		return bad_state(DAT_INVALID_STATE_SRQ_IN_USE);
	if (!(is_receive ? ep->config.receive_evd : ep->config.request_evd))
		return bad_state(is_receive ? DAT_INVALID_STATE_EP_EVD_RECV : DAT_INVALID_STATE_EP_EVD_REQUEST);
	if (ep->state == DAT_EP_STATE_DISCONNECTED)
		return flush_at_once(ep, queue, work, cookie);
	if (ep_is_draining(ep) && (is_receive || ep_has_datagrams(ep) || ep->state == DAT_EP_STATE_CONNECTED))
		return post_behind_drain(ep, work, cookie);
	return is_receive || ep_has_datagrams(ep) ? bad_state(DAT_INVALID_STATE_EP_PZ) : ep_wrong_state(ep);
}

/* The mutex also puts a post behind the flush of a connection that is just ending. */
static COLD DAT_RETURN post_on_closed_queue(struct handle *handle, const struct work *work, DAT_DTO_COOKIE cookie)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(handle, OBJECT_EP);

	return ia ? ep_post_under_mutex(ep_of(handle), work, cookie) : bad_handle(DAT_INVALID_HANDLE_EP);
}

static OUT_OF_LINE DAT_RETURN post_after_reclaiming(struct handle *handle, const struct work *work,
						    DAT_DTO_COOKIE cookie, struct handle *evd_handle)
{
	context_reclaim_places(evd_handle);

	const DAT_RETURN ret = post_if_open(handle, work, cookie, &evd_handle);

	return ret == CONTEXT_IS_FULL ? out_of(DAT_RESOURCE_MEMORY) : ret;
}

static DAT_RETURN post(struct handle *handle, const struct work *work, DAT_DTO_COOKIE cookie)
{
	struct handle *evd_handle = NULL;
	DAT_RETURN ret = post_if_open(handle, work, cookie, &evd_handle);

	if (unlikely(ret == CONTEXT_IS_FULL))
		ret = post_after_reclaiming(handle, work, cookie, evd_handle);
	return likely(ret != QUEUE_IS_CLOSED) ? ret : post_on_closed_queue(handle, work, cookie);
}

HOT_PATH OUT_OF_LINE DAT_RETURN post_any_transfer(struct handle *handle, DAT_COUNT count,
						  const DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
						  const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags,
						  enum operation operation)
{
	const struct work work = transfer(operation, count, segments, remote, flags);

	return post(handle, &work, cookie);
}

/* A function of its own, so that the short cut need not keep the count in a register. */
static COLD DAT_RETURN post_one_segment(struct handle *handle, enum operation operation, const DAT_LMR_TRIPLET *segment,
					DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					DAT_COMPLETION_FLAGS flags)
{
	return post_any_transfer(handle, 1, segment, cookie, remote, flags, operation);
}

/* A short cut for one segment and a queue that is ready: most tests fold away, and the work stays in registers. */
static DAT_RETURN post_transfer(struct handle *handle, DAT_COUNT count, const DAT_LMR_TRIPLET *segments,
				DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags,
				enum operation operation)
{
	const struct work work = transfer(operation, 1, segments, remote, flags);
	struct lock *lock = lock_for(handle, &work);

	if (unlikely(count != 1) || unlikely(!segments))
		return post_any_transfer(handle, count, segments, cookie, remote, flags, operation);
	if (likely(lock_try(lock))) {
		struct ep *ep = ep_of(handle);

		if (likely(handle->type == OBJECT_EP) && likely(has_room(ep, &work)) &&
		    likely(remote || !needs_remote(&work))) {
			const DAT_RETURN ret = post_checked(ep, &work, cookie);

			lock_release(queue_for(ep, &work)->lock); /* the same lock, so only `ep` needs saving */
			return ret;
		}
		lock_release(lock);
	}
	return post_one_segment(handle, operation, segments, cookie, remote, flags);
}

HOT_PATH DAT_RETURN ep_post_receive(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return post_transfer(ep_handle, count, segments, cookie, NULL, flags, OPERATION_RECEIVE);
}

HOT_PATH DAT_RETURN ep_post_send(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				 DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return post_transfer(ep_handle, count, segments, cookie, NULL, flags, OPERATION_SEND);
}

HOT_PATH DAT_RETURN ep_post_write(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	return post_transfer(ep_handle, count, segments, cookie, remote, flags, OPERATION_WRITE);
}

HOT_PATH DAT_RETURN ep_post_read(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	return post_transfer(ep_handle, count, segments, cookie, remote, flags, OPERATION_READ);
}

DAT_RETURN ep_post_send_invalidating(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				     DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
				     DAT_RMR_CONTEXT key)
{
	struct work work =
		transfer(invalidate ? OPERATION_SEND_INVALIDATE : OPERATION_SEND, count, segments, NULL, flags);

	work.operand = key;
	return ep_post_extension(ep_handle, &work, cookie);
}

DAT_RETURN ep_post_read_to_rmr(DAT_EP_HANDLE ep_handle, const DAT_RMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
			       const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);
	DAT_LMR_TRIPLET segment;
	const struct work work = transfer(OPERATION_READ, 1, &segment, remote, flags);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	if (!local || !remote)
		return bad_argument(local ? 4 : 2);
	if (!rmr_translate(ia, local, &segment))
		return failure(DAT_PROTECTION_VIOLATION, DAT_PROTECTION_RDMA_READ);
	return ep_post_under_mutex(ep_of(ep_handle), &work, cookie);
}

HOT_PATH DAT_RETURN ep_post_extension(DAT_EP_HANDLE ep_handle, const struct work *work, DAT_DTO_COOKIE cookie)
{
	return post(ep_handle, work, cookie);
}
