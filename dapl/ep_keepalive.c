/* Finding out that an idle connection's peer is gone: now and then, an empty write that nobody is told of. */
#include "dapl/ep.h"
#include "dapl/ia.h"

#define FIRST_NUDGE_PAUSE (20 * MILLISECOND)
#define LAST_NUDGE_PAUSE (2 * SECOND)

static void probe(struct timer *keepalive)
{
	struct ep *ep = container_of(keepalive, struct ep, keepalive);

	if (ep->state != DAT_EP_STATE_CONNECTED)
		return;
	ep_post_hidden(ep, &ep->requests.probe);
	ep_start_keepalive(ep);
}

/* All connections of an adapter are probed at the same moments, so that an idle process wakes once for them all. */
void ep_start_keepalive(struct ep *ep)
{
	struct ia *ia = ep->object.ia;

	if (!ia->keepalive_time)
		return;
	ep->keepalive.expired = probe;
	progress_start_timer(&ia->progress, &ep->keepalive,
			     ia->keepalive_time - (clock_now() - ia->opened_at) % ia->keepalive_time);
}

static void nudge(struct timer *keepalive)
{
	struct ep *ep = container_of(keepalive, struct ep, keepalive);

	if (ep->state != DAT_EP_STATE_CONNECTED)
		return;
	ep_post_hidden(ep, &ep->requests.probe);
	ep->nudge_pause *= 10;
	if (ep->nudge_pause <= LAST_NUDGE_PAUSE)
		progress_start_timer(&ep->object.ia->progress, keepalive, ep->nudge_pause);
	else
		ep_start_keepalive(ep);
}

void ep_start_nudging(struct ep *ep)
{
	ep->keepalive.expired = nudge;
	ep->nudge_pause = FIRST_NUDGE_PAUSE;
	progress_start_timer(&ep->object.ia->progress, &ep->keepalive, ep->nudge_pause);
}
