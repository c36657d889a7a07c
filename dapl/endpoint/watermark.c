/* How many receives an endpoint holds, and the limits that its consumer sets on that. */
#include "dapl/endpoint/ep.h"
#include "dapl/event/async.h"
#include "dapl/object/ia.h"
#include "dapl/util/status.h"

/* A connection holds a shared receive only while a message is copied into it, so there is never one to count. */
static DAT_COUNT receives_held(const struct ep *ep)
{
	return ep->config.srq || ep->config.owner ? DAT_VALUE_UNKNOWN : (DAT_COUNT)ep_queue_backlog(&ep->receives);
}

static bool passes(DAT_COUNT held, DAT_COUNT watermark)
{
	return watermark != DAT_WATERMARK_INFINITE && held > watermark;
}

void ep_check_watermarks(struct ep *ep)
{
	if (!ep_has_watermarks(ep))
		return;

	const DAT_COUNT held = receives_held(ep);

	if (passes(held, ep->soft_watermark)) {
		ep->soft_watermark = DAT_WATERMARK_INFINITE;
		ia_post_async_event(ep->object.ia, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, ep->object.handle,
				    DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
		ep_gate_queues(ep);
	}
	if (passes(held, ep->hard_watermark) && ep_allows(ep, EP_END))
		ep_end_connection(ep, DAT_CONNECTION_EVENT_BROKEN, NULL);
}

DAT_RETURN ep_query_receives(DAT_EP_HANDLE ep_handle, DAT_COUNT *allocated, DAT_COUNT *span)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);

	const DAT_COUNT held = receives_held(ep_of(ep_handle));

	if (allocated)
		*allocated = held;
	if (span)
		*span = held; /* messages arrive in order */
	return DAT_SUCCESS;
}

DAT_RETURN ep_set_watermark(DAT_EP_HANDLE ep_handle, DAT_COUNT soft, DAT_COUNT hard)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	if (soft < DAT_WATERMARK_INFINITE)
		return bad_argument(2);
	if (hard < DAT_WATERMARK_INFINITE)
		return bad_argument(3);

	struct ep *ep = ep_of(ep_handle);

	ep->config.attr.srq_soft_hw = ep->soft_watermark = soft;
	ep->hard_watermark = hard;
	ep_gate_queues(ep);
	ep_check_watermarks(ep);
	return DAT_SUCCESS;
}
