#include "dapl/post/context.h"

#include "dapl/event/evd.h"
#include "dapl/event/stx.h"
#include "dapl/post/steps.h"
#include "dapl/util/status.h"

/*
 * Takes places for the work's slots. A suppressed request on a quiet endpoint would keep them for ever, so the work is
 * changed to ask the device for a completion.
 */
static bool take_places(struct work_queue *queue, struct work *work, uint32_t places)
{
	if (unlikely(!stx_take(queue->stx, places)))
		return false;
	queue->slots[(queue->head + places - 1) & queue->mask].drops_success =
		work->flags & DAT_COMPLETION_SUPPRESS_FLAG;
	work->flags &= ~(DAT_COMPLETION_FLAGS)DAT_COMPLETION_SUPPRESS_FLAG;
	return true;
}

static DAT_RETURN give_back_if_refused(const struct work_queue *queue, uint32_t places, DAT_RETURN ret)
{
	if (unlikely(ret != DAT_SUCCESS))
		stx_give_back(queue->stx, places);
	return ret;
}

HOT_PATH OUT_OF_LINE DAT_RETURN context_post_locked(struct ep *ep, const struct work *given, DAT_DTO_COOKIE cookie)
{
	struct work_queue *queue = &ep->requests;
	struct work work = *given;
	const uint32_t places = work.binding && work.binding->takes_two_slots ? 2 : 1;
	const DAT_RETURN ret = work_queue_has_room(queue, context_limit_for(queue, &work))
				       ? check_work(ep, queue, &work)
				       : CONTEXT_IS_FULL;

	if (ret != DAT_SUCCESS)
		return ret;
	if (!take_places(queue, &work, places))
		return CONTEXT_IS_FULL;
	return give_back_if_refused(queue, places,
				    work.binding ? post_bind(ep, &work, cookie) : post_checked(ep, &work, cookie));
}

void context_reclaim_places(struct handle *evd_handle)
{
	struct evd *evd = evd_lock_handle(evd_handle);

	if (!evd)
		return;
	evd_poll(evd);
	evd_unlock(evd);
}

DAT_RETURN context_post_under_mutex(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie)
{
	context_reclaim_places(ep->requests.evd->object.handle);
	lock_acquire(ep->requests.lock);
	const DAT_RETURN ret = context_post_locked(ep, work, cookie);
	lock_release(ep->requests.lock);

	return ret == CONTEXT_IS_FULL ? out_of(DAT_RESOURCE_MEMORY) : ret;
}

/* As an ordinary endpoint's short cut, for one segment and a queue that is ready. */
static DAT_RETURN post_transfer(struct handle *handle, DAT_COUNT count, const DAT_LMR_TRIPLET *segments,
				DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags,
				enum operation operation)
{
	struct work work = transfer(operation, 1, segments, remote, flags);

	if (unlikely(count != 1) || unlikely(!segments) || (operation != OPERATION_SEND && unlikely(!remote)) ||
	    unlikely(!lock_try(&handle->lock)))
		return post_any_transfer(handle, count, segments, cookie, remote, flags, operation);

	struct ep *ep = ep_of(handle);

	if (likely(handle->type == OBJECT_EP) &&
	    likely(work_queue_has_room(&ep->requests, ep->requests.shared_limit)) &&
	    take_places(&ep->requests, &work, 1)) {
		const DAT_RETURN ret = give_back_if_refused(&ep->requests, 1, post_checked(ep, &work, cookie));

		lock_release(ep->requests.lock);
		return ret;
	}
	lock_release(&handle->lock);
	return post_any_transfer(handle, 1, segments, cookie, remote, flags, operation);
}

HOT_PATH DAT_RETURN context_post_send(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				      DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return post_transfer(ep_handle, count, segments, cookie, NULL, flags, OPERATION_SEND);
}

HOT_PATH DAT_RETURN context_post_write(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				       DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	return post_transfer(ep_handle, count, segments, cookie, remote, flags, OPERATION_WRITE);
}

HOT_PATH DAT_RETURN context_post_read(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				      DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	return post_transfer(ep_handle, count, segments, cookie, remote, flags, OPERATION_READ);
}
