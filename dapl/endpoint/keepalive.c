/* Keep-alives find out that an idle connection's peer is gone. Each is an empty write that gives no event. */
#include "dapl/endpoint/ep.h"
#include "dapl/object/ia.h"

#define FIRST_EARLY_PAUSE (20 * MILLISECOND)
#define LAST_EARLY_PAUSE (2 * SECOND)

/* All connections of an adapter send their keep-alives together, so that an idle process wakes once for them all. */
static void schedule(struct ep *ep)
{
	struct ia *ia = ep->object.ia;

	if (ep->early_pause)
		event_loop_start_timer(&ia->loop, &ep->keepalive, ep->early_pause);
	else if (ia->keepalive_time)
		event_loop_start_timer(&ia->loop, &ep->keepalive,
				       ia->keepalive_time - (clock_now() - ia->opened_at) % ia->keepalive_time);
}

static void send_keepalive(struct timer *keepalive)
{
	struct ep *ep = container_of(keepalive, struct ep, keepalive);

	if (ep->state != DAT_EP_STATE_CONNECTED)
		return;
	ep_post_hidden(ep, &ep->requests.keepalive_wr);
	ep->early_pause = ep->early_pause < LAST_EARLY_PAUSE ? 10 * ep->early_pause : 0;
	schedule(ep);
}

static uint64_t first_pause(const struct ep *ep, bool is_requester)
{
	const struct ia *ia = ep->object.ia;

	/* Early keep-alives wake an acceptor that has missed our first bytes. */
	if (is_requester)
		return ia->info.misses_first_bytes && ep->config.request_evd ? FIRST_EARLY_PAUSE : 0;
	/* One that followed the accept at once could fail the requester's connect. */
	return ia->info.requester_sends_first && ia->keepalive_time ? LAST_EARLY_PAUSE : 0;
}

void ep_start_keepalive(struct ep *ep, bool is_requester)
{
	ep->keepalive.expired = send_keepalive;
	ep->early_pause = first_pause(ep, is_requester);
	schedule(ep);
}
