/* Adding events to an EVD, and dequeuing them. */
#include <sched.h>

#include "dapl/event/cno.h"
#include "dapl/event/evd.h"
#include "dapl/event/srq.h"
#include "dapl/event/stx.h"
#include "dapl/memory/rmr.h"
#include "dapl/object/ia.h"
#include "dapl/util/status.h"

/* A poller holds the EVD's lock and may not take the adapter's mutex, so the progress thread does the rest. */
COLD void evd_note_failure(struct evd *evd, const struct slot *slot, DAT_DTO_COMPLETION_STATUS status)
{
	struct work_queue *queue = slot->queue;
	const enum qp_error qp_error = status == DAT_DTO_ERR_FLUSHED ? QP_ERROR_FLUSHING : QP_ERROR_FAILED;

	if (slot->operation == OPERATION_BIND)
		rmr_note_failed_bind(slot->rmr, slot);
	evd->wait.solicited = true; /* not every device notifies of a failure */
	if (slot->operation != OPERATION_DRAIN) {
		/* A datagram may fail alone. If it has stopped the QP, a flush will show that. */
		if (qp_error <= queue->qp_error || (qp_error == QP_ERROR_FAILED && slot_traits(slot)->is_datagram))
			return;
		queue->qp_error = qp_error;
		queue->failed_operation = slot->operation;
		queue->failure = status;
	}
	event_loop_defer(&evd->object.ia->loop, queue->error_task);
}

void evd_note_failed_piece(struct work_queue *queue, uint32_t sequence, DAT_DTO_COMPLETION_STATUS status)
{
	if (status == DAT_DTO_ERR_FLUSHED ||
	    (queue->piece_failure != DAT_DTO_SUCCESS && (int32_t)(sequence - queue->failed_piece) > 0))
		return;
	queue->piece_failure = status;
	queue->failed_piece = sequence;
}

/* Call for the event of each slot that has not succeeded. */
static COLD void report_failed_piece(const struct slot *slot, DAT_EVENT *event)
{
	struct work_queue *queue = slot->queue;

	if (queue->piece_failure == DAT_DTO_SUCCESS || (int32_t)(slot->sequence - queue->failed_piece) < 0 ||
	    (slot->operation != OPERATION_WRITE && slot->operation != OPERATION_READ))
		return;
	event->event_data.dto_completion_event_data.status = queue->piece_failure;
	queue->piece_failure = DAT_DTO_SUCCESS;
}

static struct listed_event *append(struct evd *evd, struct event_list *list)
{
	struct listed_event *listed = event_list_append(list);

	if (likely(listed)) {
		listed->queue = NULL;
		listed->srq = NULL;
		evd_stats(evd)->listed += list == &evd->events;
	} else {
		event_loop_defer(&evd->object.ia->loop, &evd->overflow_report);
	}
	return listed;
}

/* A message ahead of ESTABLISHED shows that the requester is connected. */
static COLD void note_early_message(struct evd *evd, struct work_queue *queue, DAT_DTO_COMPLETION_STATUS status)
{
	if (status != DAT_DTO_ERR_FLUSHED && !queue->has_early_message) {
		queue->has_early_message = true;
		event_loop_defer(&evd->object.ia->loop, queue->error_task);
	}
}

static COLD struct listed_event *hold(struct evd *evd, struct work_queue *queue, DAT_DTO_COMPLETION_STATUS status)
{
	note_early_message(evd, queue, status);
	return append(evd, &queue->held);
}

/* Null if memory has run out. */
static struct listed_event *list_event(struct evd *evd, const struct completion *completion)
{
	const struct slot *slot = completion->slot;

	if (unlikely(completion->status != DAT_DTO_SUCCESS))
		evd_note_failure(evd, slot, completion->status);
	if (unlikely(completion->immediate == IMMEDIATE_INVALIDATED))
		rmr_note_invalidation(evd->object.ia, completion->immediate_data);

	struct listed_event *listed = unlikely(slot->queue->holds_events) ? hold(evd, slot->queue, completion->status)
									  : append(evd, &evd->events);

	if (unlikely(!listed))
		return NULL;
	slot_describe(slot, completion, &listed->event);
	if (likely(completion->status == DAT_DTO_SUCCESS))
		work_queue_count(slot->queue, slot->operation, completion->immediate, &listed->event);
	else
		report_failed_piece(slot, &listed->event);
	return listed;
}

/* A shared receive is outstanding until it is dequeued, which may be after its endpoint or the SRQ has gone. */
static void tie_to_srq(struct listed_event *listed, const struct srq *srq)
{
	struct handle *handle = srq->object.handle;

	if (likely(listed)) {
		listed->srq = handle;
		listed->sequence = handle->generation;
	} else {
		srq_note_dequeue(handle, handle->generation);
	}
}

void evd_post_srq_flushed(struct evd *evd, const struct srq *srq, DAT_DTO_COOKIE cookie)
{
	struct work_queue nobodys = { .ep_handle = srq->object.handle };
	const struct slot slot = { .cookie = cookie, .queue = &nobodys, .operation = OPERATION_RECEIVE };

	tie_to_srq(evd_post_flushed(evd, &slot) ? event_list_at(&evd->events, evd->events.count - 1) : NULL, srq);
}

/* Lists a shared receive as one of the endpoint that took it. That endpoint may be gone, if the device flushes late. */
static OUT_OF_LINE void list_shared_receive(struct evd *evd, struct completion completion)
{
	struct slot slot = { .cookie = completion.slot->cookie, .queue = transport_cq_receiver(evd->cq) };
	const struct srq *srq = srq_recycle(completion.slot, slot.queue);

	if (unlikely(!slot.queue)) {
		evd_post_srq_flushed(evd, srq, slot.cookie);
		return;
	}
	slot.queue->stats->done++; /* it has no slots to count by, and a sample must see its progress */
	slot.operation = slot.queue->receive_operation;
	completion.slot = &slot;
	tie_to_srq(list_event(evd, &completion), srq);
}

/*
 * Whatever a hidden request's status, all requests before it have ended, and those with no completion have succeeded.
 */
static COLD void finish_hidden(struct evd *evd, const struct completion *completion)
{
	struct slot *slot = completion->slot;

	container_of(slot, struct hidden_request, slot)->is_posted = false;
	if (slot->operation == OPERATION_KEEPALIVE && completion->status == DAT_DTO_SUCCESS)
		return;
	if (!slot_is_done(slot))
		work_queue_set_done(slot->queue, slot->sequence);
	evd_note_failure(evd, slot, completion->status);
}

/* A completion shows that suppressed requests before it have succeeded. But siw also skips reads that it flushes. */
static COLD void flush_skipped(struct evd *evd, const struct slot *failed)
{
	struct work_queue *queue = failed->queue;
	bool has_flushed = queue->qp_error != QP_ERROR_NONE; /* nothing succeeds after a failure */

	for (uint32_t sequence = queue->done; (int32_t)(failed->sequence - sequence) > 0; sequence++) {
		const struct slot *slot = &queue->slots[sequence & queue->mask];

		has_flushed |= slot->operation == OPERATION_READ &&
			       (!slot_is_suppressed(slot) || evd->object.ia->info.skips_unfinished_reads);
		if (has_flushed && !slot_traits(slot)->is_hidden)
			evd_post_flushed(evd, slot);
	}
}

static void count_owned(const struct work_queue *queue, uint32_t length)
{
	queue->stats->completed[COMPLETED_PLAIN].count++;
	queue->stats->completed[COMPLETED_PLAIN].bytes += length;
}

bool evd_report_message(const struct slot *slot, const uint8_t *bytes, uint32_t size)
{
	const struct work_queue *queue = slot->queue;
	struct queue_owner *owner = queue->owner;

	/* An earlier message may still be in the CQ. */
	if (unlikely(slot->sequence != queue->done || size > slot->length))
		return false;

	const enum taking taking = owner->take(owner, slot, bytes, size);

	if (unlikely(taking == TAKING_REFUSED))
		return false;
	count_owned(queue, size);
	if (taking == TAKING_NEEDS_RESUME && list_is_empty(&owner->due))
		list_append(&queue->evd->due_owners, &owner->due);
	return true;
}

static void resume_owners(struct evd *evd)
{
	list_while_first(struct queue_owner, owner, &evd->due_owners, due) {
		list_remove(&owner->due);
		owner->resume(owner);
	}
}

static void pass_to_owner(struct evd *evd, const struct completion *completion)
{
	const struct slot slot = *completion->slot;
	struct work_queue *queue = slot.queue;

	if (unlikely(slot_is_done(&slot)))
		return;
	if (unlikely(queue->holds_events))
		note_early_message(evd, queue, completion->status);
	if (likely(completion->status == DAT_DTO_SUCCESS))
		count_owned(queue, slot.operation == OPERATION_OWN_RECEIVE ? completion->length : slot.length);
	work_queue_set_done(queue, slot.sequence + 1);
	work_queue_free_through(queue, slot.sequence);
	queue->owner->complete(queue->owner, &slot, completion);
}

/* The device reports a piece only if it has failed. */
static COLD void finish_piece(struct evd *evd, const struct completion *completion)
{
	const struct slot *slot = completion->slot;

	if (slot_is_done(slot))
		return;
	evd_note_failed_piece(slot->queue, slot->sequence, completion->status);
	evd_note_failure(evd, slot, completion->status);
	work_queue_set_done(slot->queue, slot->sequence + 1);
}

static bool is_dropped(const struct completion *completion)
{
	return unlikely(completion->slot->queue->stx) && completion->slot->drops_success &&
	       completion->status == DAT_DTO_SUCCESS;
}

static void list_own_slot(struct evd *evd, const struct completion *completion)
{
	const struct slot *slot = completion->slot;
	struct listed_event *listed = is_dropped(completion) ? NULL : list_event(evd, completion);

	work_queue_set_done(slot->queue, slot->sequence + 1);
	if (likely(listed)) {
		listed->queue = slot->queue;
		listed->sequence = slot->sequence;
		listed->queue->listed++;
	}
}

static void list_completion(struct evd *evd, const struct completion *completion)
{
	const struct slot *slot = completion->slot;

	if (slot->operation == OPERATION_RECEIVE_SHARED) {
		list_shared_receive(evd, *completion);
		return;
	}
	if (slot_traits(slot)->is_owned) {
		pass_to_owner(evd, completion);
		return;
	}
	if (unlikely(completion->status != DAT_DTO_SUCCESS))
		flush_skipped(evd, slot);
	if (unlikely(slot->operation == OPERATION_PIECE))
		finish_piece(evd, completion);
	else if (unlikely(slot_traits(slot)->is_hidden))
		finish_hidden(evd, completion);
	else if (likely(!slot_is_done(slot)))
		list_own_slot(evd, completion);
	stx_settle(slot->queue);
}

/* Lists `first`, unless it is null, and then every completion in the CQ. */
static HOT_PATH OUT_OF_LINE void list_all(struct evd *evd, const struct completion *first)
{
	const uint32_t former_count = evd->events.count;
	struct completion next;

	for (; first || transport_cq_take(evd->cq, &next); first = NULL)
		list_completion(evd, first ? first : &next);
	if (evd->events.count != former_count)
		evd_signal_listed(evd);
}

void evd_drain(struct evd *evd)
{
	if (evd->cq)
		list_all(evd, NULL);
}

HOT_PATH OUT_OF_LINE void evd_poll(struct evd *evd)
{
	struct completion first;

	if (evd->cq && transport_cq_poll(evd->cq, &first))
		list_all(evd, &first);
	resume_owners(evd);
}

void evd_report_completions(struct evd *evd)
{
	evd_lock(evd);
	evd_drain(evd);
	evd_unlock(evd);
}

DAT_EVENT *evd_add(struct evd *evd)
{
	struct listed_event *listed = append(evd, &evd->events);

	if (unlikely(!listed))
		return NULL;
	evd->wait.solicited = true;
	evd_signal_listed(evd);
	return &listed->event;
}

static bool add(struct evd *evd, const DAT_EVENT *event)
{
	DAT_EVENT *added = evd_add(evd);

	if (added)
		*added = *event;
	return added != NULL;
}

bool evd_post(struct evd *evd, const DAT_EVENT *event)
{
	evd_drain(evd);
	return add(evd, event);
}

bool evd_offer(struct evd *evd, const DAT_EVENT *event, uint32_t allowance)
{
	evd_drain(evd);
	return evd->events.count < evd->length + allowance && add(evd, event);
}

bool evd_post_flushed(struct evd *evd, const struct slot *slot)
{
	const struct completion flushed = { .status = DAT_DTO_ERR_FLUSHED };
	DAT_EVENT event = empty_event(DAT_DTO_COMPLETION_EVENT);

	slot_describe(slot, &flushed, &event);
	report_failed_piece(slot, &event);
	return add(evd, &event);
}

void evd_hold_events(struct evd *evd, struct work_queue *queue)
{
	queue->holds_events = true;
	evd->holding_queues++;
	evd_choose_dequeue(evd);
}

void evd_release_events(struct evd *evd, struct work_queue *queue)
{
	if (!queue->holds_events)
		return;
	for (uint32_t position = 0; position < queue->held.count; position++) {
		const struct listed_event *held = event_list_at(&queue->held, position);
		struct listed_event *listed = append(evd, &evd->events);

		if (listed)
			*listed = *held;
		else if (held->srq)
			srq_note_dequeue(held->srq, held->sequence);
		else
			queue->listed--;
	}
	if (queue->held.count)
		evd_signal_listed(evd);
	event_list_destroy(&queue->held);
	queue->held = (struct event_list){ 0 };
	queue->holds_events = queue->has_early_message = false;
	evd->holding_queues--;
	evd_choose_dequeue(evd);
}

void evd_flush_queue(struct evd *evd, struct work_queue *queue)
{
	evd_drain(evd);
	/* Search from the newest event, since that is where a closing queue's completions are. */
	for (uint32_t position = evd->events.count; queue->listed;) {
		struct listed_event *listed = event_list_at(&evd->events, --position);

		if (listed->queue == queue) {
			listed->queue = NULL;
			queue->listed--;
		}
	}
	for (; queue->done != queue->head; work_queue_set_done(queue, queue->done + 1)) {
		const struct slot *slot = &queue->slots[queue->done & queue->mask];

		if (slot->operation == OPERATION_BIND)
			rmr_note_failed_bind(slot->rmr, slot);
		if (!slot_traits(slot)->is_hidden)
			evd_post_flushed(evd, slot);
	}
	work_queue_free_through(queue, queue->head - 1);
	stx_settle(queue);
}

void evd_take_listed(struct evd *evd, DAT_EVENT *event)
{
	const struct listed_event *listed = event_list_at(&evd->events, 0);

	*event = listed->event;
	event->evd_handle = evd->object.handle;
	if (listed->queue) {
		listed->queue->listed--;
		work_queue_free_through(listed->queue, listed->sequence);
		stx_settle(listed->queue);
	} else if (listed->srq) {
		srq_note_dequeue(listed->srq, listed->sequence);
	}
	event_list_drop_first(&evd->events);
	evd_stats(evd)->taken++;
	evd->empty_polls = 0;
	/* The remaining events trigger the CNO again, so a program may take one event for each wake-up. */
	if (evd->triggers_cno && (!evd->events.count || evd->signal.is_set || evd->waiter != WAITER_NONE ||
				  !cno_put_off_signal(evd->cno, evd->object.handle)))
		fd_signal_set(&evd->signal, evd->events.count > 0);
}

/* An EVD with a CQ returns DAT_QUEUE_EMPTY without the error class, since programs compare with exactly that value. */
static DAT_RETURN nothing_queued(const struct evd *evd)
{
	return evd->cq ? DAT_QUEUE_EMPTY : failure(DAT_QUEUE_EMPTY, DAT_NO_SUBTYPE);
}

static COLD void poll_and_count(struct evd *evd)
{
	if (evd->cq && !evd->events.count) {
		evd_poll(evd);
		evd_stats(evd)->counters[DCNT_EVD_DEQUEUE_POLL]++;
		evd_stats(evd)->counters[DCNT_EVD_DEQUEUE_POLL_FOUND] += evd->events.count > 0;
	}
	evd_stats(evd)->counters[DCNT_EVD_DEQUEUE]++;
	evd_stats(evd)->counters[evd->events.count ? DCNT_EVD_DEQUEUE_FOUND : DCNT_EVD_DEQUEUE_NOT_FOUND]++;
}

static HOT_PATH OUT_OF_LINE DAT_RETURN dequeue_listed(struct evd *evd, DAT_EVENT *event)
{
	if (unlikely(evd->counting))
		poll_and_count(evd);
	else if (unlikely(evd->holding_queues) && !evd->events.count)
		evd_poll(evd);
	evd_note_if_empty(evd);
	if (!evd->events.count)
		return nothing_queued(evd);
	evd_take_listed(evd, event);
	return DAT_SUCCESS;
}

/* Builds the event straight in the caller's memory. The list is empty, so no order is broken. */
static DAT_RETURN deliver(struct evd *evd, DAT_EVENT *event, const struct completion *completion)
{
	struct work_queue *queue = completion->slot->queue;
	const uint32_t sequence = completion->slot->sequence;
	const enum operation operation = completion->slot->operation;

	slot_describe(completion->slot, completion, event);
	event->evd_handle = evd->object.handle;
	evd->empty_polls = 0;
	work_queue_count(queue, operation, completion->immediate, event);
	work_queue_set_done(queue, sequence + 1);
	work_queue_free_through(queue, sequence);
	return DAT_SUCCESS;
}

/* Takes the completion's fields one by one, so that the caller can keep them in registers. */
static HOT_PATH OUT_OF_LINE DAT_RETURN dequeue_unusual(struct evd *evd, DAT_EVENT *event, struct slot *slot,
						       DAT_DTO_COMPLETION_STATUS status, uint32_t length,
						       enum immediate immediate, uint32_t immediate_data)
{
	const struct completion completion = { slot, status, length, immediate, immediate_data };

	if (status == DAT_DTO_SUCCESS && !slot_traits(slot)->is_hidden && slot->operation != OPERATION_RECEIVE_SHARED &&
	    immediate != IMMEDIATE_INVALIDATED && !slot_is_done(slot) && !is_dropped(&completion)) {
		struct work_queue *queue = slot->queue;

		deliver(evd, event, &completion);
		stx_settle(queue);
		return DAT_SUCCESS;
	}
	list_completion(evd, &completion);
	if (!evd->events.count)
		evd_drain(evd);
	return dequeue_listed(evd, event);
}

/* Where the EVD has layers, no completion is ordinary, and the poll itself may list events. */
static HOT_PATH OUT_OF_LINE DAT_RETURN dequeue_with_layers(struct evd *evd, DAT_EVENT *event)
{
	struct completion found;

	transport_cq_progress(evd->cq);
	resume_owners(evd);
	/* The program can answer a message before the completions that came with it are handled. */
	if (!evd->events.count && transport_cq_take(evd->cq, &found)) {
		if (!slot_traits(found.slot)->is_owned)
			return dequeue_unusual(evd, event, found.slot, found.status, found.length, found.immediate,
					       found.immediate_data);
		list_all(evd, &found);
	}
	return evd->events.count || unlikely(evd->triggers_cno) ? dequeue_listed(evd, event) : DAT_QUEUE_EMPTY;
}

static bool is_ordinary(const struct completion *completion)
{
	return likely(completion->status == DAT_DTO_SUCCESS) && likely(completion->immediate == IMMEDIATE_NONE) &&
	       likely(operation_is_ordinary(completion->slot->operation)) && likely(!slot_is_done(completion->slot));
}

static DAT_RETURN dequeue_locked(struct evd *evd, DAT_EVENT *event)
{
	struct completion found;

	if (unlikely(!event))
		return bad_argument(2);
	if (unlikely(evd->waiter != WAITER_NONE))
		return bad_state(DAT_INVALID_STATE_EVD_WAITER);
	if (unlikely(evd->events.count || !evd->direct_cq))
		return evd->events.count || !evd->polls_for_layers ? dequeue_listed(evd, event)
								   : dequeue_with_layers(evd, event);
	if (!transport_cq_poll(evd->direct_cq, &found))
		return unlikely(evd->triggers_cno) ? dequeue_listed(evd, event) : DAT_QUEUE_EMPTY;
	if (!is_ordinary(&found))
		return dequeue_unusual(evd, event, found.slot, found.status, found.length, found.immediate,
				       found.immediate_data);
	return deliver(evd, event, &found);
}

HOT_PATH DAT_RETURN evd_dequeue(DAT_EVD_HANDLE evd_handle, DAT_EVENT *event)
{
	struct handle *handle = evd_handle;

	lock_acquire(&handle->lock);
	struct evd *evd = evd_of(handle);
	const DAT_RETURN ret = likely(handle->type == OBJECT_EVD) ? dequeue_locked(evd, event) : bad_evd();
	const bool is_idle = ret == DAT_QUEUE_EMPTY && transport_cq_is_idle(evd->cq);
	lock_release(&handle->lock);

	if (unlikely(is_idle))
		sched_yield();
	return ret;
}

static DAT_RETURN post_software_event_locked(struct evd *evd, const DAT_EVENT *given)
{
	DAT_EVENT event = empty_event(DAT_SOFTWARE_EVENT);

	if (!(evd->flags & DAT_EVD_SOFTWARE_FLAG))
		return bad_argument(1);
	if (!given || given->event_number != DAT_SOFTWARE_EVENT)
		return bad_argument(2);
	event.event_data.software_event_data = given->event_data.software_event_data;
	return evd_offer(evd, &event, 0) ? DAT_SUCCESS : failure(DAT_QUEUE_FULL, DAT_NO_SUBTYPE);
}

DAT_RETURN evd_post_software_event(DAT_EVD_HANDLE evd_handle, const DAT_EVENT *event)
{
	struct evd *evd = evd_lock_handle(evd_handle);

	if (!evd)
		return bad_evd();

	const DAT_RETURN ret = post_software_event_locked(evd, event);

	evd_unlock(evd);
	return ret;
}
