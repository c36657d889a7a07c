/* An endpoint's QP and its two work queues: making them, opening them to posts, and flushing them. */
#include <stdlib.h>

#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/event/srq.h"
#include "dapl/object/ia.h"
#include "dapl/util/bits.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

static struct lock *lock_of(struct ep *ep, const struct work_queue *queue)
{
	return queue == &ep->receives ? &ep->object.handle->receive_lock : &ep->object.handle->lock;
}

static struct slot *new_slots(const struct queue_attr *init_attr)
{
	return reallocarray(NULL, round_up_to_power_of_two(init_attr->depth), sizeof(struct slot));
}

static void install(struct ep *ep, struct work_queue *queue, const struct queue_attr *init_attr,
		    const struct ep_config *config, struct slot *slots)
{
	const bool receives = queue == &ep->receives;
	struct evd *evd = receives ? config->receive_evd : ep_config_request_queue_evd(config);
	struct queue_stats *stats = receives ? &ep_stats(ep)->receives : &ep_stats(ep)->requests;
	const uint32_t extra_wrs = extra_read_wrs(&ep->object.ia->info, init_attr->max_segments);

	lock_acquire(lock_of(ep, queue));
	*queue = (struct work_queue){
		.slots = slots,
		.mask = round_up_to_power_of_two(init_attr->depth) - 1,
		.max_segments = init_attr->max_segments,
		.split_read_limit = extra_wrs ? init_attr->spare / extra_wrs : 0,
		.receive_operation = ep_config_has_datagrams(config) ? OPERATION_RECEIVE_DATAGRAM : OPERATION_RECEIVE,
		.evd = evd,
		.srq = receives ? config->srq : NULL,
		.stx = receives ? NULL : config->stx,
		.drain_wr.slot = { .queue = queue, .operation = OPERATION_DRAIN },
		.keepalive_wr.slot = { .queue = queue, .operation = OPERATION_KEEPALIVE },
		.ep_handle = ep->object.handle,
		.lock = lock_of(ep, queue),
		.owner = config->owner ? &config->owner->queues : NULL,
		.error_task = &ep->error_task,
		.stats = stats,
		/* Sequence numbers go on from the former QP's, so that they stay in step with the statistics. */
		.head = queue->head,
		.tail = queue->head,
		.done = queue->head,
		.awaited = queue->head,
		.places_returned = queue->head,
	};
	lock_release(lock_of(ep, queue));
	if (evd)
		evd_serve_queue(evd);
	if (queue->srq)
		srq_note_start(queue->srq, queue);
}

void ep_prepare_evds(const struct ep_config *config)
{
	if (config->receive_evd)
		evd_expect_queue(config->receive_evd,
				 config->receive_evd != config->request_evd &&
					 (config->attr.recv_completion_flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG));
	if (config->request_evd)
		evd_expect_queue(config->request_evd, false);
}

static DAT_RETURN make_qp(struct ep *ep, const struct ep_config *config, const struct qp_init_attr *init_attr,
			  struct qp **qp)
{
	struct evd *request_evd = ep_config_request_queue_evd(config);
	const uint32_t request_slots = queue_cq_slots(&init_attr->requests);
	const bool shares_evd = request_evd == config->receive_evd;
	DAT_RETURN ret = DAT_SUCCESS;

	if (config->stx && !evd_could_hold(request_evd, request_slots + (shares_evd ? init_attr->receives.depth : 0)))
		return out_of(DAT_RESOURCE_TEVD);
	if (request_evd && !shares_evd)
		ret = evd_make_room(request_evd, request_slots);
	if (ret == DAT_SUCCESS && config->receive_evd)
		ret = evd_make_room(config->receive_evd, init_attr->receives.depth + (shares_evd ? request_slots : 0));
	return ret == DAT_SUCCESS ? transport_qp_create(ep->object.ia->device, ep, init_attr, qp) : ret;
}

DAT_RETURN ep_build_queues(struct ep *ep, const struct ep_config *config)
{
	struct qp_init_attr init_attr = ep_config_init_attr(config);
	struct slot *request_slots = new_slots(&init_attr.requests);
	struct slot *receive_slots = new_slots(&init_attr.receives);
	DAT_RETURN ret = request_slots && receive_slots ? DAT_SUCCESS : out_of_memory();
	struct qp *qp = NULL;

	init_attr.receiver = &ep->receives;
	ep_prepare_evds(config);
	if (ret == DAT_SUCCESS && init_attr.transport_srq && !srq_add_evd_user(config->srq, config->receive_evd))
		ret = out_of_memory();
	if (ret == DAT_SUCCESS && init_attr.domain) {
		ret = make_qp(ep, config, &init_attr, &qp);
		if (ret != DAT_SUCCESS && init_attr.transport_srq)
			srq_remove_evd_user(config->srq, config->receive_evd);
	}
	if (ret != DAT_SUCCESS) {
		free(request_slots);
		free(receive_slots);
		return ret;
	}
	ep_destroy_queues(ep);
	ep->qp = qp;
	ep->qp_is_quiet = false;
	install(ep, &ep->requests, &init_attr.requests, config, request_slots);
	install(ep, &ep->receives, &init_attr.receives, config, receive_slots);
	return DAT_SUCCESS;
}

static void set_limit(struct ep *ep, struct work_queue *queue, DAT_COUNT limit)
{
	const bool sends_datagrams = queue == &ep->requests && ep_has_datagrams(ep);
	const bool watched = queue == &ep->receives && ep_has_watermarks(ep);
	const uint32_t plain = !watched && !sends_datagrams ? (uint32_t)limit : 0;
	const uint32_t for_datagrams = sends_datagrams ? (uint32_t)limit : 0;

	lock_acquire(lock_of(ep, queue));
	queue->limit = queue->stx ? 0 : plain;
	queue->datagram_limit = queue->stx ? 0 : for_datagrams;
	queue->shared_limit = queue->stx ? plain : 0;
	queue->shared_datagram_limit = queue->stx ? for_datagrams : 0;
	queue->watched_limit = watched ? (uint32_t)limit : 0;
	lock_release(lock_of(ep, queue));
}

void ep_gate_queues(struct ep *ep)
{
	const bool takes_receives =
		ep->qp && !ep->config.owner && ep->state != DAT_EP_STATE_DISCONNECTED && !ep_is_draining(ep);
	const bool takes_requests = takes_receives && (ep_has_datagrams(ep) || ep->state == DAT_EP_STATE_CONNECTED) &&
				    (!ep->group || ep->group->is_open);

	ep_publish_state(ep);
	ep->receives.may_take_shared = ep->state != DAT_EP_STATE_DISCONNECTED &&
				       (ep->state != DAT_EP_STATE_UNCONNECTED || ep_has_datagrams(ep));
	set_limit(ep, &ep->requests, takes_requests ? ep->config.attr.max_request_dtos : 0);
	set_limit(ep, &ep->receives, takes_receives && !ep->config.srq ? ep->config.attr.max_recv_dtos : 0);
}

void ep_close_queues(struct ep *ep)
{
	set_limit(ep, &ep->requests, 0);
	set_limit(ep, &ep->receives, 0);
}

bool ep_queue_is_idle(struct ep *ep, const struct work_queue *queue)
{
	lock_acquire(lock_of(ep, queue));
	const bool idle = queue->head == queue->tail;
	lock_release(lock_of(ep, queue));
	return idle;
}

uint32_t ep_queue_backlog(const struct work_queue *queue)
{
	if (!queue->evd)
		return 0;
	evd_lock(queue->evd);
	evd_drain(queue->evd);
	lock_acquire(queue->lock);
	const uint32_t backlog = queue->head - queue->done;
	lock_release(queue->lock);
	evd_unlock(queue->evd);
	return backlog;
}

uint32_t ep_work_left(const struct ep *ep)
{
	const uint32_t backlog = ep_queue_backlog(&ep->requests); /* its poll brings an owner up to date too */

	return ep->config.owner ? ep->config.owner->work_left(ep->config.owner) : backlog;
}

uint64_t ep_queue_backlog_bytes(const struct work_queue *queue)
{
	uint64_t bytes = 0;

	evd_lock(queue->evd);
	for (uint32_t sequence = queue->done; sequence != queue->head; sequence++) {
		const struct slot *slot = &queue->slots[sequence & queue->mask];

		bytes += slot->operation == OPERATION_BIND ? 0 : slot->length;
	}
	evd_unlock(queue->evd);
	return bytes;
}

bool ep_queue_ends_suppressed(const struct work_queue *queue)
{
	if (!queue->evd)
		return false;
	evd_lock(queue->evd);
	evd_drain(queue->evd);
	lock_acquire(queue->lock);
	const bool is_suppressed =
		queue->done != queue->head && slot_is_suppressed(&queue->slots[(queue->head - 1) & queue->mask]);
	lock_release(queue->lock);
	evd_unlock(queue->evd);
	return is_suppressed;
}

static enum qp_error qp_error_of(const struct work_queue *queue)
{
	if (!queue->evd)
		return QP_ERROR_NONE;
	evd_lock(queue->evd);
	const enum qp_error qp_error = queue->qp_error;
	evd_unlock(queue->evd);
	return qp_error;
}

enum qp_error ep_qp_error(const struct ep *ep)
{
	const enum qp_error requests = qp_error_of(&ep->requests);
	const enum qp_error receives = qp_error_of(&ep->receives);

	return requests > receives ? requests : receives;
}

bool ep_post_hidden(struct ep *ep, struct hidden_request *request)
{
	struct work_queue *queue = &ep->requests;
	bool is_posted = true;

	/* The EVD's lock keeps the completion from being seen before the flag is set. */
	evd_lock(queue->evd);
	evd_drain(queue->evd);
	if (!request->is_posted) {
		lock_acquire(queue->lock);
		request->slot.sequence = queue->head;
		is_posted = request->is_posted =
			transport_post_drain(ep->qp, &request->slot, request == &queue->keepalive_wr) == DAT_SUCCESS;
		lock_release(queue->lock);
	}
	evd_unlock(queue->evd);
	return is_posted;
}

static void await_what_is_posted(struct work_queue *queue)
{
	lock_acquire(queue->lock);
	queue->awaited = queue->head;
	lock_release(queue->lock);
}

bool ep_queue_has_caught_up(const struct work_queue *queue)
{
	if (!queue->evd)
		return true;
	evd_lock(queue->evd);
	evd_drain(queue->evd);
	const bool has_caught_up = (int32_t)(queue->done - queue->awaited) >= 0;
	evd_unlock(queue->evd);
	return has_caught_up;
}

static uint32_t hidden_left(const struct work_queue *queue)
{
	if (!queue->evd)
		return 0;
	evd_lock(queue->evd);
	const uint32_t count = (uint32_t)queue->drain_wr.is_posted + queue->keepalive_wr.is_posted;
	evd_unlock(queue->evd);
	return count;
}

/* A read that was posted just after the flush has brought no data, and cannot be told from one that succeeded. */
static bool may_pass_unseen(const struct slot *slot)
{
	return slot_is_suppressed(slot) && slot->operation != OPERATION_READ;
}

/* Counts suppressed requests as done on a QP that is flushed already, where a drain request would never complete. */
static void pass_suppressed(struct work_queue *queue)
{
	if (!queue->evd)
		return;
	evd_lock(queue->evd);
	evd_drain(queue->evd);
	while (queue->qp_error == QP_ERROR_NONE && queue->done != queue->head &&
	       may_pass_unseen(&queue->slots[queue->done & queue->mask]))
		work_queue_set_done(queue, queue->done + 1);
	evd_unlock(queue->evd);
}

bool ep_stop_queues(struct ep *ep)
{
	ep_notify_owner(ep, CHANGE_STOPPING);
	ep_close_queues(ep);
	await_what_is_posted(&ep->requests);
	await_what_is_posted(&ep->receives);
	if (ep->connection && ep->connection->has_flushed_qp) {
		transport_qp_stop(ep->qp, 0, 0);
		pass_suppressed(&ep->requests);
		return false;
	}

	const uint32_t requests_left = ep_queue_backlog(&ep->requests);
	/* Only a later completion keeps suppressed requests that have succeeded from being reported as flushed. */
	const bool lacks_drain_wr = requests_left && !ep_post_hidden(ep, &ep->requests.drain_wr);

	return ep->qp &&
	       transport_qp_stop(ep->qp, requests_left + hidden_left(&ep->requests), ep_queue_backlog(&ep->receives)) &&
	       !lacks_drain_wr;
}

static void flush(struct work_queue *queue)
{
	if (!queue->evd)
		return;
	evd_lock(queue->evd);
	evd_flush_queue(queue->evd, queue);
	evd_unlock(queue->evd);
}

void ep_flush_queues(struct ep *ep)
{
	flush(&ep->requests);
	flush(&ep->receives);
}

static bool sends_datagrams_in(const struct ep *ep, const struct pz *pz)
{
	return ep_has_datagrams(ep) && ep->qp && !ep_is_draining(ep) && (!pz || ep->config.pz == pz);
}

/* A drain request from an earlier wait may stand before the newest datagrams. Then another is posted behind them. */
static bool datagrams_have_left(struct ia *ia, const struct pz *pz)
{
	bool have_left = true;

	list_for_each(struct ep, ep, &ia->objects[OBJECT_EP], object.link)
		if (sends_datagrams_in(ep, pz) && !ep_queue_has_caught_up(&ep->requests) &&
		    ep_post_hidden(ep, &ep->requests.drain_wr))
			have_left &= ep_queue_has_caught_up(&ep->requests);
	return have_left;
}

void ep_let_datagrams_leave(struct ia *ia, const struct pz *pz)
{
	const uint64_t deadline = clock_now() + DEVICE_TIME;

	list_for_each(struct ep, ep, &ia->objects[OBJECT_EP], object.link)
		if (sends_datagrams_in(ep, pz))
			await_what_is_posted(&ep->requests);
	for (uint32_t round = 0; !datagrams_have_left(ia, pz) && clock_now() < deadline; round++) {
		ia_step_out(ia);
		back_off(round);
		ia_step_in(ia);
	}
}

static void uninstall(struct work_queue *queue)
{
	/* Late completions point to the slots, so they must be out of the CQ before those are freed. */
	flush(queue);
	free(queue->slots);
	if (queue->evd)
		evd_leave_queue(queue->evd);
	if (queue->srq)
		list_remove(&queue->srq_link);
	if (queue->evd && queue->srq)
		srq_remove_evd_user(queue->srq, queue->evd);
}

void ep_destroy_queues(struct ep *ep)
{
	/* A datagram endpoint has had no drain, and a device may discard the completions of a QP that is destroyed. */
	if (ep->qp && ep->receives.srq && ep_has_datagrams(ep)) {
		transport_qp_stop(ep->qp, 0, 0);
		flush(&ep->receives);
	}
	if (ep->qp)
		transport_qp_destroy(ep->qp, ep->qp_is_quiet);
	uninstall(&ep->requests);
	uninstall(&ep->receives);
	event_loop_cancel_task(&ep->object.ia->loop, &ep->error_task);
}
