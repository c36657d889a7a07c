#include "dapl/ia_calls.h"

#include <stdio.h>
#include <string.h>

#include "dapl/endpoint/ep.h"
#include "dapl/entry.h"
#include "dapl/event/async.h"
#include "dapl/event/evd.h"
#include "dapl/memory/allocation.h"
#include "dapl/provider/settings.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"
#include "dapl/util/thread.h"

enum {
	USUAL_KEEPALIVE_MS = 30000
};

static DAT_RETURN create_async_evd(struct ia *ia, DAT_COUNT length)
{
	struct evd *evd;
	const DAT_RETURN ret = evd_new(ia, length, DAT_EVD_ASYNC_FLAG, &evd);

	if (ret != DAT_SUCCESS)
		return ret;
	evd->users++;
	ia->async_evd = evd->object.handle;
	ia->async_evd_generation = ia->async_evd->generation;
	ia->entry->last_async_evd = ia->async_evd;
	return DAT_SUCCESS;
}

static DAT_RETURN share_async_evd(struct ia *ia, DAT_EVD_HANDLE given)
{
	struct evd *evd = handle_is_ours(given) ? evd_lock_handle(given) : NULL;

	if (!evd)
		return bad_handle(DAT_INVALID_HANDLE_EVD_ASYNC);

	const bool fits = (evd->flags & DAT_EVD_ASYNC_FLAG) &&
			  strcmp(evd->object.ia->info.limits.adapter_name, ia->info.limits.adapter_name) == 0;

	if (fits) {
		ia->async_evd = given;
		ia->async_evd_generation = ia->async_evd->generation;
	}
	evd_unlock(evd);
	return fits ? DAT_SUCCESS : bad_handle(DAT_INVALID_HANDLE_EVD_ASYNC);
}

static DAT_RETURN choose_async_evd(struct ia *ia, DAT_COUNT length, DAT_EVD_HANDLE given)
{
	if (given != DAT_EVD_ASYNC_EXISTS)
		return given ? share_async_evd(ia, given) : create_async_evd(ia, length);
	share_async_evd(ia, ia->entry->last_async_evd); /* with none in this process, it is out of scope */
	return DAT_SUCCESS;
}

static DAT_EVD_HANDLE async_evd_of(const struct ia *ia)
{
	return ia->async_evd ? ia->async_evd : DAT_EVD_OUT_OF_SCOPE;
}

static void *run_thread(void *argument)
{
	struct ia *ia = argument;

	pthread_setname_np(pthread_self(), "dapl-progress");
	stats_follow_log(&ia->stats);
	event_loop_run(&ia->loop, &ia->mutex);
	stats_follow_log(NULL);
	ia_release(ia);
	return NULL;
}

static void destroy_all(struct ia *ia, enum object_type type)
{
	list_while_first(struct object, object, &ia->objects[type], link)
		object->destroy(object);
}

/* Undoes as much of an open as was done, and all that the consumer made. */
static void dismantle(struct ia *ia)
{
	/* Each type is destroyed before the types that it uses. */
	static const enum object_type order[] = { OBJECT_PSP, OBJECT_RSP,  OBJECT_CSP, OBJECT_CR,  OBJECT_SEP,
						  OBJECT_EP,  OBJECT_TAGQ, OBJECT_STX, OBJECT_EVD, OBJECT_SRQ,
						  OBJECT_KEY, OBJECT_RMR,  OBJECT_LMR, OBJECT_PZ };

	/* Waiters go first, so that they see DAT_ABORT and not the events of the close itself. */
	destroy_all(ia, OBJECT_CNO);
	list_for_each(struct evd, evd, &ia->objects[OBJECT_EVD], object.link)
		evd_abort(evd);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		destroy_all(ia, order[i]);
	allocation_free_all(ia);
	event_loop_cancel_timer(&ia->loop, &ia->drain_check);
	event_loop_cancel_timer(&ia->loop, &ia->sample_timer);
	ia->stats.header->magic = 0;
	if (ia->cm)
		cm_close(ia->cm);
	if (ia->device)
		transport_close(ia->device);
	if (ia->handle) {
		handle_revoke(ia->handle, OBJECT_IA);
		handle_recycle(ia->handle);
	}
}

static void publish_adapter(const struct ia *ia)
{
	struct stats_header *header = ia->stats.header;

	snprintf(header->entry, sizeof(header->entry), "%s", ia->entry->key.ia_name);
	snprintf(header->provider, sizeof(header->provider), "%.15s", ia->info.named_values[NAMED_PROVIDER_NAME]);
	snprintf(header->device, sizeof(header->device), "%.95s", ia->info.limits.adapter_name);
	ia_describe_address(ia, &ia->info.address, header->address);
	header->port = ia->info.port;
	header->pins_memory = ia->info.pins_memory;
	header->opened_at = ia->opened_at;
	header->version = STATS_VERSION;
	/* Pairs with datinfo's read of the magic: a reader that finds it finds the rest. */
	__atomic_store_n(&header->magic, STATS_MAGIC, __ATOMIC_RELEASE);
}

static DAT_RETURN assemble(struct ia *ia, const char *name, DAT_COUNT async_evd_length, DAT_EVD_HANDLE async_evd)
{
	DAT_RETURN ret = entry_open_device(name, &ia->entry, &ia->info, &ia->device);

	if (ret != DAT_SUCCESS)
		return ret;
	ia->disconnect_timeout = setting_read(SETTING_DISCONNECT_TIMEOUT_MS) * MILLISECOND;
	ia->keepalive_time =
		setting_read_or(SETTING_KEEPALIVE_MS, ia->info.needs_keepalive ? USUAL_KEEPALIVE_MS : 0) * MILLISECOND;
	ia->opened_at = clock_now();
	ia->names = name_config_read(&ia->info);
	ia->counting = setting_read(SETTING_COUNTERS);
	ia->context_calls = &ia->entry->context_calls;
	ia->handle = handle_new(&ia->entry->calls, OBJECT_IA, NULL, ia);
	if (!ia->handle)
		return out_of_memory();
	ret = choose_async_evd(ia, async_evd_length, async_evd);
	if (ret != DAT_SUCCESS)
		return ret;
	ret = transport_start(ia->device, ia, &ia->loop);
	if (ret != DAT_SUCCESS)
		return ret;
	ret = cm_open(ia->device, &ia->info, &ia->loop, &ia->cm);
	if (ret != DAT_SUCCESS)
		return ret;
	publish_adapter(ia);
	return thread_start(&ia->thread, run_thread, ia) ? DAT_SUCCESS : out_of_memory();
}

DAT_RETURN ia_open(DAT_NAME_PTR name, DAT_COUNT async_evd_length, DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia_handle)
{
	if (!async_evd)
		return bad_argument(3);
	if (!*async_evd && async_evd_length <= 0)
		return bad_argument(2);

	struct ia *ia = ia_new();

	if (!ia)
		return out_of_memory();

	stats_follow_log(&ia->stats);

	const DAT_RETURN ret = assemble(ia, name, async_evd_length, *async_evd);

	stats_follow_log(NULL);
	if (ret != DAT_SUCCESS) {
		dismantle(ia);
		ia_release(ia);
		return ret;
	}
	*async_evd = async_evd_of(ia);
	*ia_handle = ia->handle;
	return DAT_SUCCESS;
}

/* CNOs and unanswered requests do not count: DAPL 2.1.10 let programs leave them. */
static bool in_use(const struct ia *ia)
{
	list_for_each(const struct evd, evd, &ia->objects[OBJECT_EVD], object.link)
		if (evd->object.handle != ia->async_evd && evd != ia->keepalive_evd)
			return true;
	list_for_each(struct ep, ep, &ia->objects[OBJECT_EP], object.link)
		if (ep->state != DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING)
			return true;
	return ia->object_counts[OBJECT_PZ] || ia->object_counts[OBJECT_PSP] || ia->object_counts[OBJECT_RSP] ||
	       ia->object_counts[OBJECT_CSP];
}

static DAT_RETURN shut_down(DAT_IA_HANDLE ia_handle, DAT_CLOSE_FLAGS flags, pthread_t *thread)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	if (flags != DAT_CLOSE_ABRUPT_FLAG && flags != DAT_CLOSE_GRACEFUL_FLAG)
		return bad_argument(2);
	if (flags == DAT_CLOSE_GRACEFUL_FLAG && in_use(ia))
		return bad_state(DAT_INVALID_STATE_IA_IN_USE);
	handle_revoke(ia->handle, OBJECT_IA);
	ep_let_datagrams_leave(ia, NULL);
	while (ia->calls_outside)
		pthread_cond_wait(&ia->changed, &ia->mutex);
	dismantle(ia);
	event_loop_stop(&ia->loop);
	*thread = ia->thread;
	return DAT_SUCCESS;
}

DAT_RETURN ia_close(DAT_IA_HANDLE ia_handle, DAT_CLOSE_FLAGS flags)
{
	pthread_t thread = pthread_self();
	const DAT_RETURN ret = shut_down(ia_handle, flags, &thread);

	if (ret != DAT_SUCCESS)
		return ret;
	/* A proxy agent runs on the thread itself. */
	if (pthread_equal(thread, pthread_self()))
		pthread_detach(thread);
	else
		pthread_join(thread, NULL);
	return DAT_SUCCESS;
}

/* No connection fails over from one adapter to another. */
DAT_RETURN ia_is_related(DAT_IA_HANDLE ia_handle, DAT_NAME_PTR other_name, DAT_BOOLEAN *related)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	if (!other_name || !related)
		return bad_argument(other_name ? 3 : 2);
	*related = DAT_FALSE;
	return DAT_SUCCESS;
}

DAT_RETURN ia_query(DAT_IA_HANDLE ia_handle, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask, DAT_IA_ATTR *ia_attr,
		    DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR *provider_attr)
{
	const struct attribute_query query = { ia_mask, ia_attr, provider_mask, provider_attr };
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);

	const DAT_RETURN ret = ia_mask & ~DAT_IA_FIELD_ALL ? bad_argument(3) : attribute_query_check(&query);

	if (ret != DAT_SUCCESS)
		return ret;
	if (async_evd)
		*async_evd = async_evd_of(ia);
	attribute_query_answer(&query, &ia->entry->key, &ia->info);
	return DAT_SUCCESS;
}

void ia_report_failure(struct ia *ia, DAT_IA_ASYNC_ERROR_REASON reason)
{
	ia->counters[DCNT_IA_ASYNC_ERROR]++;
	ia_post_async_event(ia, DAT_ASYNC_ERROR_IA_CATASTROPHIC, ia_consumer_handle(ia), (DAT_COUNT)reason);
	if (reason != DAT_IA_CATASTROPHIC_ERROR)
		return;
	/* A device that is gone flushes nothing, and reports no connection's end. */
	list_for_each(struct ep, ep, &ia->objects[OBJECT_EP], object.link) {
		if (ep_allows(ep, EP_END))
			ep_end_connection(ep, DAT_CONNECTION_EVENT_BROKEN, NULL);
		else if (ep_has_datagrams(ep) && ep_allows(ep, EP_FAIL))
			ep_fail(ep);
	}
}

void ia_report_recovery(struct ia *ia)
{
	/* This is DAT's only event that says that a path is back, and is no error. */
	ia_post_async_event(ia, DAT_HA_UP_TO_MULTI_PATH, ia_consumer_handle(ia), 0);
}
