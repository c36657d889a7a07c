/* Events into an EVD, and out of it to a poller. */
#include "dapl/cno.h"
#include "dapl/evd.h"
#include "dapl/ia.h"
#include "dapl/log.h"
#include "dapl/status.h"

/* A poller holds the EVD's lock and may not take the adapter's mutex, so the progress thread does the rest. */
static COLD void note_unusual(const struct evd *evd, const struct slot *slot, DAT_DTO_COMPLETION_STATUS status)
{
	if (slot->operation != OPERATION_MARKER) {
		/* A flush has a cause elsewhere, which gives its own report. */
		if (status == DAT_DTO_ERR_FLUSHED)
			return;
		slot->queue->failed = true;
		log_message(LOG_FAILED_OPERATIONS, "%s: operation %u on endpoint %p failed with DTO status %u",
			    evd->object.ia->info.limits.adapter_name, slot->operation, slot->queue->ep_handle, status);
	}
	progress_defer(&evd->object.ia->progress, slot->queue->attention);
}

/* The CQ's next completion that the consumer should see. */
static bool poll_cq(struct evd *evd, struct completion *completion)
{
	while (transport_cq_poll(evd->cq, completion)) {
		const struct slot *slot = completion->slot;

		if (unlikely(slot_is_done(slot)))
			continue;
		slot->queue->done = slot->sequence + 1;
		if (unlikely(completion->status != DAT_DTO_SUCCESS || slot->operation == OPERATION_MARKER))
			note_unusual(evd, slot, completion->status);
		if (likely(slot->operation != OPERATION_MARKER))
			return true;
	}
	return false;
}

static struct listed_event *append(struct evd *evd)
{
	struct listed_event *listed = event_list_append(&evd->events);

	if (likely(listed))
		listed->queue = NULL;
	else
		progress_defer(&evd->object.ia->progress, &evd->overflow_report);
	return listed;
}

void evd_drain(struct evd *evd)
{
	const uint32_t former_count = evd->events.count;
	struct completion completion;

	while (evd->cq && poll_cq(evd, &completion)) {
		struct listed_event *listed = append(evd);

		if (unlikely(!listed))
			continue;
		slot_describe(completion.slot, &completion, &listed->event);
		listed->queue = completion.slot->queue;
		listed->sequence = completion.slot->sequence;
		listed->queue->listed++;
	}
	if (evd->events.count != former_count)
		evd_announce(evd);
}

static bool add(struct evd *evd, const DAT_EVENT *event)
{
	struct listed_event *listed = append(evd);

	if (!listed)
		return false;
	listed->event = *event;
	evd_announce(evd);
	return true;
}

bool evd_post(struct evd *evd, const DAT_EVENT *event)
{
	evd_drain(evd);
	return add(evd, event);
}

bool evd_offer(struct evd *evd, const DAT_EVENT *event)
{
	evd_drain(evd);
	return evd->events.count < evd->length && add(evd, event);
}

bool evd_post_flushed(struct evd *evd, const struct slot *slot)
{
	const struct completion flushed = { .status = DAT_DTO_ERR_FLUSHED };
	DAT_EVENT event = empty_event(DAT_DTO_COMPLETION_EVENT);

	slot_describe(slot, &flushed, &event);
	return add(evd, &event);
}

void evd_flush_queue(struct evd *evd, struct work_queue *queue)
{
	evd_drain(evd);
	/* From the newest, since that is where a closing queue's completions are. */
	for (uint32_t position = evd->events.count; queue->listed;) {
		struct listed_event *listed = event_list_at(&evd->events, --position);

		if (listed->queue == queue) {
			listed->queue = NULL;
			queue->listed--;
		}
	}
	for (; queue->done != queue->head; queue->done++) {
		const struct slot *slot = &queue->slots[queue->done & queue->mask];

		if (slot->operation != OPERATION_MARKER)
			evd_post_flushed(evd, slot);
	}
	work_queue_free_through(queue, queue->head - 1);
}

void evd_take_listed(struct evd *evd, DAT_EVENT *event)
{
	const struct listed_event *listed = event_list_at(&evd->events, 0);

	*event = listed->event;
	event->evd_handle = evd->object.handle;
	if (listed->queue) {
		listed->queue->listed--;
		work_queue_free_through(listed->queue, listed->sequence);
	}
	event_list_drop_first(&evd->events);
	evd->empty_polls = 0;
	/* What is left triggers the CNO again, so a program may take one event for each wake-up. */
	if (evd->triggers_cno)
		bell_set(&evd->bell, evd->events.count > 0);
}

/*
 * A program that sleeps on the CNO's descriptor drains the EVD and expects the descriptor to fall quiet.
 * That takes a system call, so a program that spins pays only at its 1st, 2nd, 4th... empty poll.
 */
static COLD bool settle_for_descriptor(struct evd *evd)
{
	if (!evd->cno->descriptor_given)
		return false;
	evd->empty_polls++;
	if (evd->empty_polls & (evd->empty_polls - 1))
		return false;
	evd_settle(evd);
	return evd->events.count > 0;
}

__attribute__((noinline)) static DAT_RETURN dequeue_listed(struct evd *evd, DAT_EVENT *event)
{
	evd_take_listed(evd, event);
	return DAT_SUCCESS;
}

static DAT_RETURN dequeue_locked(struct evd *evd, DAT_EVENT *event)
{
	struct completion completion;

	if (unlikely(!event))
		return bad_argument(2);
	if (unlikely(evd->waiter != WAITER_NONE))
		return bad_state(DAT_INVALID_STATE_EVD_WAITER);
	if (unlikely(evd->events.count))
		return dequeue_listed(evd, event);
	if (unlikely(!evd->cq))
		return failure(DAT_QUEUE_EMPTY, DAT_NO_SUBTYPE);
	if (poll_cq(evd, &completion)) {
		slot_describe(completion.slot, &completion, event);
		event->evd_handle = evd->object.handle;
		work_queue_free_through(completion.slot->queue, completion.slot->sequence);
		evd->empty_polls = 0;
		return DAT_SUCCESS;
	}
	if (unlikely(evd->triggers_cno) && settle_for_descriptor(evd))
		return dequeue_listed(evd, event);
	/* Without the error class: programs compare with this very value. */
	return DAT_QUEUE_EMPTY;
}

HOT_PATH DAT_RETURN evd_dequeue(DAT_EVD_HANDLE evd_handle, DAT_EVENT *event)
{
	struct handle *handle = evd_handle;
	struct evd *evd = evd_lock_handle(handle);

	if (unlikely(!evd))
		return bad_evd();

	const DAT_RETURN ret = dequeue_locked(evd, event);

	lock_release(&handle->lock);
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
	return evd_offer(evd, &event) ? DAT_SUCCESS : failure(DAT_QUEUE_FULL, DAT_NO_SUBTYPE);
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
