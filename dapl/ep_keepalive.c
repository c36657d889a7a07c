/* Finding out that an idle connection's peer is gone: now and then, an empty write that nobody is told of. */
#include "dapl/ep.h"
#include "dapl/evd.h"
#include "dapl/ia.h"

/* A probe has no event whose dequeue would free its slot. There is room for one at a time. */
static bool free_last_probe(struct ep *ep)
{
	struct work_queue *queue = &ep->requests;

	evd_lock(queue->evd);
	evd_drain(queue->evd);
	if (!queue->listed)
		work_queue_free_through(queue, queue->done - 1);
	const bool freed = !ep->has_probed || (int32_t)(queue->tail - ep->probe_sequence) > 0;
	evd_unlock(queue->evd);
	return freed;
}

static void probe(struct timer *keepalive)
{
	struct ep *ep = container_of(keepalive, struct ep, keepalive);

	if (ep->state != DAT_EP_STATE_CONNECTED)
		return;
	if (free_last_probe(ep))
		ep->has_probed = ep_post_probe(ep, &ep->probe_sequence);
	progress_start_timer(&ep->object.ia->progress, keepalive, ep->object.ia->keepalive_time);
}

void ep_start_keepalive(struct ep *ep)
{
	if (!ep->config.keeps_alive || !ep->requests.evd)
		return;
	ep->has_probed = false;
	ep->keepalive.expired = probe;
	progress_start_timer(&ep->object.ia->progress, &ep->keepalive, ep->object.ia->keepalive_time);
}
