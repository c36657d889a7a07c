#include "dapl/event/evd.h"

#include <dat2/dat_ib_extensions.h>

#include "dapl/event/async.h"
#include "dapl/event/cno.h"
#include "dapl/event/srq.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

static DAT_RETURN check_length(const struct ia *ia, DAT_COUNT length)
{
	if (length <= 0)
		return bad_argument(2);
	return within_limit("an EVD's qlen", length, ia->info.limits.max_evd_qlen) ? DAT_SUCCESS
										   : out_of(DAT_RESOURCE_TEVD);
}

static void report_overflow(struct task *task)
{
	struct ia *ia = container_of(task, struct evd, overflow_report)->object.ia;

	ia_post_async_event(ia, DAT_ASYNC_ERROR_EVD_OVERFLOW, ia_consumer_handle(ia), DAT_EVD_OVERFLOW_ERROR);
}

void evd_report_overrun(struct evd *evd)
{
	evd->object.ia->counters[DCNT_IA_ASYNC_CQ_ERROR]++;
	ia_post_async_event(evd->object.ia, DAT_ASYNC_ERROR_EVD_OVERFLOW, evd->object.handle, DAT_EVD_OVERFLOW_ERROR);
}

static DAT_RETURN make_sources(struct evd *evd, DAT_COUNT length)
{
	struct ia *ia = evd->object.ia;

	if (!event_list_reserve(&evd->events, (uint32_t)length))
		return out_of_memory();
	if (!(evd->flags & (DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG)))
		return DAT_SUCCESS;

	const DAT_RETURN ret = transport_cq_create(ia->device, evd, (uint32_t)length, &evd->cq);

	if (ret != DAT_SUCCESS)
		return ret;
	return cq_watch_start(evd) ? DAT_SUCCESS : out_of_memory();
}

void evd_abort(struct evd *evd)
{
	handle_revoke(evd->object.handle, OBJECT_EVD);
	evd_lock(evd);
	evd_interrupt(evd, failure(DAT_ABORT, DAT_NO_SUBTYPE));
	for (uint32_t round = 0; evd->waiter != WAITER_NONE; round++) {
		evd_unlock(evd);
		back_off(round);
		evd_lock(evd);
	}
	evd_unlock(evd);
}

/* An event that is never dequeued would hold a place in an SRQ, or an unanswered request, for ever. */
static void release_unseen_events(const struct evd *evd)
{
	for (uint32_t position = 0; position < evd->events.count; position++) {
		const struct listed_event *listed = event_list_at(&evd->events, position);
		const DAT_EVENT *event = &listed->event;

		if (listed->srq)
			srq_note_dequeue(listed->srq, listed->sequence);
		if (event->event_number != DAT_CONNECTION_REQUEST_EVENT &&
		    event->event_number != (DAT_EVENT_NUMBER)DAT_IB_UD_CONNECTION_REQUEST_EVENT)
			continue;

		struct object *cr =
			object_find(evd->object.ia, event->event_data.cr_arrival_event_data.cr_handle, OBJECT_CR);

		if (cr)
			cr->destroy(cr);
	}
}

static void evd_destroy(struct object *object)
{
	struct evd *evd = (struct evd *)object;

	cno_adopt(NULL, evd);
	evd_abort(evd);
	release_unseen_events(evd);
	event_loop_cancel_task(&object->ia->loop, &evd->overflow_report);
	if (evd->cq) {
		cq_watch_stop(evd);
		transport_cq_destroy(evd->cq);
	}
	fd_signal_close(&evd->signal);
	event_list_destroy(&evd->events);
	object_free(object);
}

DAT_RETURN evd_new(struct ia *ia, DAT_COUNT length, DAT_EVD_FLAGS flags, struct evd **evd)
{
	DAT_RETURN ret = check_length(ia, length);

	if (ret != DAT_SUCCESS)
		return ret;

	struct evd *made = (struct evd *)object_new(ia, OBJECT_EVD, sizeof(*made), evd_destroy);

	if (!made)
		return out_of_memory();
	made->flags = flags;
	made->length = (uint32_t)length;
	evd_stats(made)->length = made->length;
	evd_stats(made)->flags = flags;
	made->enabled = true;
	made->waitable = true;
	made->signal.fd = -1;
	list_init(&made->due_owners);
	task_init(&made->overflow_report, report_overflow);
	ret = make_sources(made, length);
	if (ret != DAT_SUCCESS) {
		evd_destroy(&made->object);
		return ret;
	}
	evd_follow_counting(made);
	*evd = made;
	return DAT_SUCCESS;
}

void evd_count_layer(struct evd *evd, bool is_there)
{
	evd->users = is_there ? evd->users + 1 : evd->users - 1;
	evd_lock(evd);
	evd->layers = is_there ? evd->layers + 1 : evd->layers - 1;
	evd_choose_dequeue(evd);
	evd_unlock(evd);
}

void evd_follow_counting(struct evd *evd)
{
	evd_lock(evd);
	evd->counting = evd->object.ia->counting;
	evd_choose_dequeue(evd);
	evd_unlock(evd);
}

DAT_RETURN evd_create(DAT_IA_HANDLE ia_handle, DAT_COUNT length, DAT_CNO_HANDLE cno_handle, DAT_EVD_FLAGS flags,
		      DAT_EVD_HANDLE *evd_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);

	struct cno *cno = cno_find(ia, cno_handle);
	struct evd *evd;

	if (cno_handle && !cno)
		return bad_handle(DAT_INVALID_HANDLE_CNO);
	if (flags & ~(unsigned int)(DAT_EVD_DEFAULT_FLAG | DAT_EVD_SOFTWARE_FLAG | DAT_IB_EVD_EXTENSION_FLAG))
		return bad_argument(4);
	if (!evd_handle)
		return bad_argument(5);

	const DAT_RETURN ret = evd_new(ia, length, flags, &evd);

	if (ret != DAT_SUCCESS)
		return ret;
	if (!cno_adopt(cno, evd)) {
		evd_destroy(&evd->object);
		return out_of_memory();
	}
	*evd_handle = evd->object.handle;
	return DAT_SUCCESS;
}

void evd_expect_queue(struct evd *evd, bool solicited_only)
{
	evd_lock(evd);
	if (solicited_only != evd->solicited_only && !(solicited_only && evd->sizing.queues)) {
		if (transport_cq_set_solicited(evd->cq, solicited_only))
			evd->solicited_only = solicited_only;
		evd_drain(evd);
		if (evd->events.count)
			evd_signal_listed(evd);
	}
	evd_unlock(evd);
}

DAT_RETURN evd_make_room(struct evd *evd, uint32_t slots)
{
	evd_lock(evd);
	evd_drain(evd);
	const DAT_RETURN ret = transport_cq_make_room(evd->cq, slots);
	evd_unlock(evd);
	return ret;
}

bool evd_could_hold(const struct evd *evd, uint32_t slots)
{
	return within_limit("the CQ of a shared transmit context", (int64_t)(evd->sizing.shared_slots + slots),
			    evd->object.ia->info.limits.max_evd_qlen);
}

void evd_serve_queue(struct evd *evd)
{
	evd->sizing.queues++;
}

static void refit_cq(struct evd *evd)
{
	evd_lock(evd);
	evd_drain(evd);
	transport_cq_refit(evd->cq, evd->sizing.shared_slots);
	evd_unlock(evd);
}

void evd_serve_shared_slots(struct evd *evd, int64_t count)
{
	evd->sizing.shared_slots += (uint64_t)count;
	refit_cq(evd);
}

void evd_leave_queue(struct evd *evd)
{
	evd->sizing.queues--;
	refit_cq(evd);
}

void evd_post_connection_event(struct evd *evd, const DAT_EVENT *event)
{
	evd_lock(evd);
	evd_count(evd, DCNT_EVD_CONN_CALLBACK);
	evd_post(evd, event);
	evd_unlock(evd);
}

struct evd *evd_find_for(const struct ia *ia, DAT_EVD_HANDLE value, DAT_EVD_FLAGS stream)
{
	struct evd *evd = evd_find(ia, value);

	return evd && (evd->flags & stream) ? evd : NULL;
}

DAT_RETURN evd_query(DAT_EVD_HANDLE evd_handle, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(evd_handle, OBJECT_EVD);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_evd();

	if (ret != DAT_SUCCESS)
		return ret;

	const struct evd *evd = evd_of(evd_handle);

	param->ia_handle = ia_consumer_handle(ia);
	param->evd_flags = evd->flags;
	evd_lock(evd);
	param->evd_qlen = (DAT_COUNT)evd->length;
	param->evd_state = (evd->enabled ? DAT_EVD_STATE_ENABLED : DAT_EVD_STATE_DISABLED) |
			   (evd->waitable ? DAT_EVD_STATE_WAITABLE : DAT_EVD_STATE_UNWAITABLE) |
			   (evd->solicited_only ? DAT_EVD_STATE_CONFIG_SOLICITED : 0);
	param->cno_handle = handle_or_null((struct object *)evd->cno);
	evd_unlock(evd);
	return DAT_SUCCESS;
}

static DAT_RETURN resize_locked(struct evd *evd, DAT_COUNT length)
{
	evd_drain(evd);
	if ((uint32_t)length < evd->events.count)
		return bad_state(DAT_INVALID_STATE_EVD_IN_USE);
	if (evd->waiter != WAITER_NONE && (uint32_t)length < evd->wait.threshold)
		return bad_state(DAT_INVALID_STATE_EVD_WAITER);
	if (!event_list_reserve(&evd->events, (uint32_t)length))
		return out_of_memory();
	evd->length = (uint32_t)length; /* the CQ's length follows the work queues, and not this */
	evd_stats(evd)->length = evd->length;
	return DAT_SUCCESS;
}

DAT_RETURN evd_resize(DAT_EVD_HANDLE evd_handle, DAT_COUNT length)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(evd_handle, OBJECT_EVD);
	DAT_RETURN ret = ia ? check_length(ia, length) : bad_evd();

	if (ret != DAT_SUCCESS)
		return ret;

	struct evd *evd = evd_of(evd_handle);

	evd_lock(evd);
	ret = resize_locked(evd, length);
	evd_unlock(evd);
	return ret;
}

DAT_RETURN evd_modify_cno(DAT_EVD_HANDLE evd_handle, DAT_CNO_HANDLE cno_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(evd_handle, OBJECT_EVD);

	if (!ia)
		return bad_evd();

	struct cno *cno = cno_find(ia, cno_handle);

	if (cno_handle && !cno)
		return bad_handle(DAT_INVALID_HANDLE_CNO);
	return cno_adopt(cno, evd_of(evd_handle)) ? DAT_SUCCESS : out_of_memory();
}

static DAT_RETURN set_enabled(DAT_EVD_HANDLE evd_handle, bool enabled)
{
	struct evd *evd = evd_lock_handle(evd_handle);

	if (!evd)
		return bad_evd();
	evd->enabled = enabled;
	evd_update_trigger(evd);
	evd_unlock(evd);
	return DAT_SUCCESS;
}

DAT_RETURN evd_enable(DAT_EVD_HANDLE evd_handle)
{
	return set_enabled(evd_handle, true);
}

DAT_RETURN evd_disable(DAT_EVD_HANDLE evd_handle)
{
	return set_enabled(evd_handle, false);
}

DAT_RETURN evd_free(DAT_EVD_HANDLE evd_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(evd_handle, OBJECT_EVD);

	if (!ia)
		return bad_evd();

	struct evd *evd = evd_of(evd_handle);

	if (evd->users)
		return bad_state(DAT_INVALID_STATE_EVD_IN_USE);
	evd_destroy(&evd->object);
	return DAT_SUCCESS;
}
