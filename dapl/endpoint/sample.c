#include "dapl/endpoint/sample.h"

#include <sys/param.h>

#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/object/ia.h"

#define SHORTEST_PAUSE SECOND
#define LONGEST_PAUSE (8 * SECOND)

/* A queue's work, up to the first completion that is still due. Suppressed requests alone count as no backlog. */
struct backlog {
	uint32_t done;
	bool awaits_completion;
	bool has_send;
};

static struct backlog read_backlog(const struct work_queue *queue, bool has_requests)
{
	evd_lock(queue->evd);
	lock_acquire(queue->lock);

	struct backlog backlog = { .done = queue->stats->done };

	for (uint32_t sequence = queue->done; sequence != queue->head && !backlog.awaits_completion; sequence++) {
		const struct slot *slot = &queue->slots[sequence & queue->mask];
		const struct operation_traits *traits = slot_traits(slot);

		backlog.has_send |= slot->operation == OPERATION_SEND || slot->operation == OPERATION_WRITE_IMMEDIATE;
		backlog.awaits_completion =
			!has_requests || traits->is_owned || (!traits->is_hidden && !slot_is_suppressed(slot));
	}
	lock_release(queue->lock);
	evd_unlock(queue->evd);
	return backlog;
}

static enum stall stall_of_requests(struct backlog backlog, enum peer_state peer)
{
	if (!backlog.awaits_completion)
		return STALL_NONE;
	if (!backlog.has_send || peer == PEER_SILENT)
		return STALL_PEER_SILENT;
	return peer == PEER_ANSWERS ? STALL_NO_PEER_RECEIVE : STALL_SEND_UNANSWERED;
}

/* Names a stall only if the same work was outstanding at the last sample. True if anything has changed. */
static bool note_sample(struct queue_stats *stats, uint32_t done, bool is_waiting, enum stall stall, uint64_t now)
{
	const bool has_changed = done != stats->sampled_done || is_waiting != (stats->outstanding_since != 0);

	stats->sampled_done = done;
	stats->stall = has_changed ? STALL_NONE : stall;
	if (has_changed)
		stats->outstanding_since = is_waiting ? now : 0;
	return has_changed;
}

static bool sample_ep(struct ep *ep, uint64_t now)
{
	const bool is_connected =
		ep->connection && (ep->state == DAT_EP_STATE_CONNECTED || ep->state == DAT_EP_STATE_DISCONNECT_PENDING);
	const struct backlog requests = ep->requests.evd ? read_backlog(&ep->requests, true) : (struct backlog){ 0 };
	const struct backlog receives = ep->receives.evd ? read_backlog(&ep->receives, false) : (struct backlog){ 0 };
	const struct qp_report report =
		is_connected ? transport_qp_report(ep->qp, requests.awaits_completion) : (struct qp_report){ 0 };
	const bool requests_changed =
		note_sample(&ep_stats(ep)->requests, requests.done, requests.awaits_completion,
			    is_connected ? stall_of_requests(requests, report.peer) : STALL_NONE, now);
	const bool receives_changed =
		note_sample(&ep_stats(ep)->receives, receives.done, receives.awaits_completion || report.lacks_receive,
			    report.lacks_receive ? STALL_NO_OWN_RECEIVE : STALL_NONE, now);

	return requests_changed || receives_changed;
}

static bool sample_evd(struct evd *evd, uint64_t now)
{
	struct evd_stats *stats = evd_stats(evd);

	evd_lock(evd);
	const uint64_t taken = stats->taken;
	const bool has_events = evd->events.count > 0;
	evd_unlock(evd);

	const bool has_changed = taken != stats->sampled_taken || has_events != (stats->undequeued_since != 0);

	stats->sampled_taken = taken;
	if (has_changed)
		stats->undequeued_since = has_events ? now : 0;
	return has_changed;
}

static void take_sample(struct timer *sample_timer)
{
	struct ia *ia = container_of(sample_timer, struct ia, sample_timer);
	const uint64_t now = clock_now();
	bool has_changed = false, is_in_use = false;

	list_for_each(struct ep, ep, &ia->objects[OBJECT_EP], object.link) {
		has_changed |= sample_ep(ep, now);
		is_in_use |= ep->connection || (ep_has_datagrams(ep) && ep->qp);
	}
	list_for_each(struct evd, evd, &ia->objects[OBJECT_EVD], object.link)
		has_changed |= sample_evd(evd, now);
	if (ia->sample_tagqs)
		has_changed |= ia->sample_tagqs(ia, now);
	ia->sample_pause = has_changed ? SHORTEST_PAUSE : is_in_use ? MIN(2 * ia->sample_pause, LONGEST_PAUSE) : 0;
	if (ia->sample_pause)
		event_loop_start_timer(&ia->loop, sample_timer, ia->sample_pause);
}

void sample_soon(struct ia *ia)
{
	if (ia->sample_pause == SHORTEST_PAUSE)
		return;
	ia->sample_pause = SHORTEST_PAUSE;
	ia->sample_timer.expired = take_sample;
	event_loop_start_timer(&ia->loop, &ia->sample_timer, SHORTEST_PAUSE);
}
