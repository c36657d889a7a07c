/* Posting. All calls share one body, which the compiler specialises for each operation. */
#include "dapl/ep.h"
#include "dapl/evd.h"
#include "dapl/ia.h"
#include "dapl/status.h"

/* No code that a consumer can get: the state decides, which takes the adapter's mutex. */
#define QUEUE_IS_CLOSED ((DAT_RETURN)1)

enum {
	ATOMIC_SIZE = sizeof(uint64_t)
};

static struct work_queue *queue_for(struct ep *ep, const struct work *work)
{
	return work->operation == OPERATION_RECEIVE ? &ep->receives : &ep->requests;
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

static DAT_RETURN check_work(const struct ep *ep, const struct work_queue *queue, const struct work *work)
{
	const bool needs_remote = work->operation != OPERATION_SEND && work->operation != OPERATION_RECEIVE;

	if (work->operation == OPERATION_FETCH_AND_ADD || work->operation == OPERATION_COMPARE_AND_SWAP)
		return check_atomic(&ep->object.ia->info, work);
	if (work->operation == OPERATION_WRITE_IMMEDIATE && !ep->object.ia->info.has_immediate_data)
		return not_supported();
	if (unlikely(work->segment_count > queue->max_segments))
		return bad_argument(2);
	if (unlikely(!work->segments) && work->segment_count)
		return bad_argument(3);
	if (needs_remote && unlikely(!work->remote) && work->segment_count)
		return bad_argument(5);
	return DAT_SUCCESS;
}

static uint64_t total_length(const struct work *work)
{
	uint64_t length = 0;

	if (likely(work->segment_count == 1))
		return work->segments->segment_length;
	for (uint32_t i = 0; i < work->segment_count; i++)
		length += work->segments[i].segment_length;
	return length;
}

static DAT_RETURN post_locked(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie)
{
	struct work_queue *queue = queue_for(ep, work);
	const bool is_receive = work->operation == OPERATION_RECEIVE;

	if (unlikely(!work_queue_has_room(queue)))
		return queue->limit ? out_of(DAT_RESOURCE_MEMORY) : QUEUE_IS_CLOSED;

	DAT_RETURN ret = check_work(ep, queue, work);

	if (unlikely(ret != DAT_SUCCESS))
		return ret;

	const uint64_t length = is_receive ? 0 : total_length(work);
	struct slot *slot = work_queue_prepare(queue, work->operation, cookie, (uint32_t)length);

	ret = is_receive ? transport_post_receive(ep->qp, slot, work)
			 : transport_post_request(ep->qp, slot, work, length);
	if (likely(ret == DAT_SUCCESS))
		queue->head++;
	return ret;
}

static struct lock *lock_for(struct handle *handle, const struct work *work)
{
	return work->operation == OPERATION_RECEIVE ? &handle->receive_lock : &handle->lock;
}

/* Also releases the lock. */
static DAT_RETURN post_holding(struct lock *lock, const struct handle *handle, const struct work *work,
			       DAT_DTO_COOKIE cookie)
{
	const DAT_RETURN ret = likely(handle->type == OBJECT_EP)
				       ? post_locked((struct ep *)handle->object, work, cookie)
				       : bad_handle(DAT_INVALID_HANDLE_EP);

	lock_release(lock);
	return ret;
}

static DAT_RETURN post_waiting_for_lock(struct handle *handle, const struct work *work, DAT_DTO_COOKIE cookie)
{
	lock_acquire(lock_for(handle, work));
	return post_holding(lock_for(handle, work), handle, work, cookie);
}

static DAT_RETURN flush_at_once(const struct ep *ep, struct work_queue *queue, const struct work *work,
				DAT_DTO_COOKIE cookie)
{
	const struct slot slot = { .cookie = cookie, .queue = queue, .operation = work->operation };
	const DAT_RETURN ret = check_work(ep, queue, work);

	if (ret != DAT_SUCCESS)
		return ret;
	evd_lock(queue->evd);
	const bool posted = evd_post_flushed(queue->evd, &slot);
	evd_unlock(queue->evd);
	return posted ? DAT_SUCCESS : out_of(DAT_RESOURCE_MEMORY);
}

/* The mutex also puts a post behind the flush of a connection that is just ending. */
static DAT_RETURN post_on_closed_queue(struct handle *handle, const struct work *work, DAT_DTO_COOKIE cookie)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);

	struct ep *ep = (struct ep *)handle->object;
	struct work_queue *queue = queue_for(ep, work);
	const bool is_receive = work->operation == OPERATION_RECEIVE;

	if (queue->limit) /* opened meanwhile */
		return post_waiting_for_lock(handle, work, cookie);
	if (!queue->evd)
		return bad_state(is_receive ? DAT_INVALID_STATE_EP_EVD_RECV : DAT_INVALID_STATE_EP_EVD_REQUEST);
	if (ep->state == DAT_EP_STATE_DISCONNECTED)
		return flush_at_once(ep, queue, work, cookie);
	return is_receive ? bad_state(DAT_INVALID_STATE_EP_PZ) : ep_wrong_state(ep);
}

/* The work comes by value, so that the fast path can keep it in registers. */
static COLD DAT_RETURN post_slowly(struct handle *handle, struct work work, DAT_DTO_COOKIE cookie)
{
	const DAT_RETURN ret = post_waiting_for_lock(handle, &work, cookie);

	return ret == QUEUE_IS_CLOSED ? post_on_closed_queue(handle, &work, cookie) : ret;
}

static DAT_RETURN post(struct handle *handle, struct work work, DAT_DTO_COOKIE cookie)
{
	struct lock *lock = lock_for(handle, &work);

	if (likely(lock_try(lock))) {
		const DAT_RETURN ret = post_holding(lock, handle, &work, cookie);

		if (likely(ret != QUEUE_IS_CLOSED))
			return ret;
	}
	return post_slowly(handle, work, cookie);
}

/* A negative count becomes one that is too large. */
static struct work transfer(enum operation operation, DAT_COUNT count, const DAT_LMR_TRIPLET *segments,
			    const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	return (struct work){
		.operation = operation,
		.flags = flags,
		.segments = segments,
		.segment_count = (uint32_t)count,
		.remote = remote,
	};
}

HOT_PATH DAT_RETURN ep_post_receive(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return post(ep_handle, transfer(OPERATION_RECEIVE, count, segments, NULL, flags), cookie);
}

HOT_PATH DAT_RETURN ep_post_send(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				 DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return post(ep_handle, transfer(OPERATION_SEND, count, segments, NULL, flags), cookie);
}

HOT_PATH DAT_RETURN ep_post_write(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	return post(ep_handle, transfer(OPERATION_WRITE, count, segments, remote, flags), cookie);
}

HOT_PATH DAT_RETURN ep_post_read(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	return post(ep_handle, transfer(OPERATION_READ, count, segments, remote, flags), cookie);
}

HOT_PATH DAT_RETURN ep_post_extension(DAT_EP_HANDLE ep_handle, const struct work *work, DAT_DTO_COOKIE cookie)
{
	return post(ep_handle, *work, cookie);
}
