/*
 * A lane's event comes from deep within its own connect or drain, so it is only noted there. The steps that follow from
 * it are taken afterwards.
 */
#include <sys/param.h>

#include "dapl/event/evd.h"
#include "dapl/object/ia.h"
#include "dapl/scalable/header.h"
#include "dapl/scalable/sep.h"

/* A peer that was connected may close one lane before the last message of another's handshake has come. */
#define LAST_WAIT SECOND

static bool is_requesting(const struct sep *sep)
{
	return sep->state == DAT_EP_STATE_ACTIVE_CONNECTION_PENDING;
}

static bool is_pending(const struct sep *sep)
{
	return is_requesting(sep) || sep->state == DAT_EP_STATE_COMPLETION_PENDING;
}

void sep_move(struct sep *sep, DAT_EP_STATE state)
{
	sep->state = state;
	sep->object.record->sep = (struct sep_stats){ clock_now(), state, sep->count, sep->agreed, sep->connected };
}

void sep_note_end(struct sep *sep, enum sep_ending ending, DAT_EVENT_NUMBER outcome)
{
	if (!sep->ending)
		sep->outcome = outcome;
	sep->ending = MAX(sep->ending, ending);
}

/* A requester is told the cause, as far as that is one which a connect can have. */
static void fail_attempt(struct sep *sep, DAT_EVENT_NUMBER cause)
{
	if (!is_requesting(sep))
		cause = DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR;
	else if (cause == DAT_CONNECTION_EVENT_DISCONNECTED ||
		 (cause == DAT_CONNECTION_EVENT_PEER_REJECTED && sep->agreed))
		cause = DAT_CONNECTION_EVENT_NON_PEER_REJECTED;
	sep_note_end(sep, ENDING_ABRUPTLY, cause);
}

/* False if the accept is not that of a scalable endpoint, or of ours. */
static bool take_accept(struct sep *sep, const struct ep *lane, struct private_data data)
{
	struct lane_header header;

	if (!lane_header_take(&data, &header))
		return false;
	if (lane != sep->lanes[0])
		return header.token == sep->token;
	if (!header.token || header.number < 1 || header.number > sep->count)
		return false;
	sep->agreed = sep->object.record->sep.agreed = header.number;
	sep->token = header.token;
	sep->data_size = private_data_keep(sep->data, data);
	return true;
}

static void note_during_attempt(struct sep *sep, const struct ep *lane, DAT_EVENT_NUMBER number,
				struct private_data data)
{
	if (number == DAT_CONNECTION_EVENT_ESTABLISHED) {
		if (is_requesting(sep) && !take_accept(sep, lane, data))
			fail_attempt(sep, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
		else
			sep->object.record->sep.connected = ++sep->connected;
	} else if (number == DAT_CONNECTION_EVENT_DISCONNECTED && sep->agreed && sep->begun == sep->agreed) {
		event_loop_start_timer(&sep->object.ia->loop, &sep->last_wait, LAST_WAIT);
	} else {
		if (number == DAT_CONNECTION_EVENT_PEER_REJECTED)
			sep->data_size = private_data_keep(sep->data, data);
		fail_attempt(sep, number);
	}
}

static void note_lane_event(struct ep_group *group, struct ep *lane, DAT_EVENT_NUMBER number, struct private_data data)
{
	struct sep *sep = container_of(group, struct sep, group);

	if (is_pending(sep) && !sep->ending) {
		note_during_attempt(sep, lane, number, data);
	} else if (!is_pending(sep)) {
		sep_note_end(sep, number == DAT_CONNECTION_EVENT_BROKEN ? ENDING_ABRUPTLY : ENDING_GRACEFULLY, number);
		/* The peer ends its other lanes when one breaks, and we may hear of those first. */
		if (number == DAT_CONNECTION_EVENT_BROKEN && !sep->was_left_gracefully)
			sep->outcome = number;
	}
	event_loop_defer(&sep->object.ia->loop, &group->progress);
}

static void post_event(struct sep *sep, DAT_EVENT_NUMBER number, bool has_data)
{
	DAT_EVENT event = empty_event(number);

	event.event_data.connect_event_data = (DAT_CONNECTION_EVENT_DATA){
		.ep_handle = sep->object.handle,
		.private_data_size = has_data ? sep->data_size : 0,
		.private_data = has_data ? sep->data : NULL,
	};
	event.event_extension_data[0] = number == DAT_CONNECTION_EVENT_ESTABLISHED ? sep->agreed : 0;
	evd_post_connection_event(sep->evd, &event);
}

static void cancel_timers(struct sep *sep)
{
	event_loop_cancel_timer(&sep->object.ia->loop, &sep->timeout);
	event_loop_cancel_timer(&sep->object.ia->loop, &sep->last_wait);
}

static bool is_up(const struct ep *lane)
{
	return ep_allows(lane, EP_LINGER);
}

static void establish(struct sep *sep)
{
	const bool has_data = is_requesting(sep);

	cancel_timers(sep);
	sep_move(sep, DAT_EP_STATE_CONNECTED);
	sep->group.is_open = true;
	for (uint32_t i = 0; i < sep->agreed; i++) {
		if (is_up(sep->lanes[i])) {
			ep_gate_queues(sep->lanes[i]);
			ep_notify_owner(sep->lanes[i], CHANGE_CONNECTED);
		}
	}
	post_event(sep, DAT_CONNECTION_EVENT_ESTABLISHED, has_data);
	for (uint32_t i = 0; i < sep->agreed; i++) {
		if (is_up(sep->lanes[i]))
			ep_finish_opening(sep->lanes[i]);
		else
			sep_note_end(sep, ENDING_GRACEFULLY, DAT_CONNECTION_EVENT_DISCONNECTED);
	}
}

static void connect_other_lanes(struct sep *sep)
{
	const struct connection_ends *ends = &sep->lanes[0]->ends;

	while (sep->begun < sep->agreed && !sep->ending)
		if (sep_connect_lane(sep, sep->begun, &ends->remote_address.any, ends->remote_qualifier,
				     NO_PRIVATE_DATA) != DAT_SUCCESS)
			fail_attempt(sep, DAT_CONNECTION_EVENT_BROKEN);
}

static bool has_connection(const struct ep *lane)
{
	return ep_allows(lane, EP_END) || (ep_is_draining(lane) && lane->drain.event);
}

static bool is_lingering(const struct ep *lane)
{
	return ep_allows(lane, EP_END) && !lane->has_lingered;
}

static bool any_lane(const struct sep *sep, bool (*condition)(const struct ep *lane))
{
	for (uint32_t i = 0; i < sep->count; i++)
		if (condition(sep->lanes[i]))
			return true;
	return false;
}

static void end_lanes(struct sep *sep)
{
	cancel_timers(sep);
	if (sep->state == DAT_EP_STATE_CONNECTED)
		sep_move(sep, DAT_EP_STATE_DISCONNECT_PENDING);
	for (uint32_t i = 0; i < sep->count && sep->ending == ENDING_GRACEFULLY; i++)
		ep_linger(sep->lanes[i]);
	if (sep->ending == ENDING_GRACEFULLY && any_lane(sep, is_lingering))
		return;
	for (uint32_t i = 0; i < sep->count; i++)
		ep_end_abruptly(sep->lanes[i]);
	if (any_lane(sep, has_connection))
		return;
	sep_move(sep, DAT_EP_STATE_DISCONNECTED);
	post_event(sep, sep->outcome, sep->outcome == DAT_CONNECTION_EVENT_PEER_REJECTED);
}

void sep_advance(struct sep *sep)
{
	if (is_requesting(sep))
		connect_other_lanes(sep);
	if (is_pending(sep) && !sep->ending && sep->agreed && sep->connected == sep->agreed)
		establish(sep);
	if (sep->ending && sep->state != DAT_EP_STATE_DISCONNECTED)
		end_lanes(sep);
}

static void on_progress(struct task *progress)
{
	sep_advance(container_of(progress, struct sep, group.progress));
}

static void give_up(struct sep *sep, DAT_EVENT_NUMBER cause)
{
	fail_attempt(sep, cause);
	sep_advance(sep);
}

static void on_timeout(struct timer *timeout)
{
	give_up(container_of(timeout, struct sep, timeout), DAT_CONNECTION_EVENT_TIMED_OUT);
}

static void on_last_wait_over(struct timer *last_wait)
{
	give_up(container_of(last_wait, struct sep, last_wait), DAT_CONNECTION_EVENT_DISCONNECTED);
}

void sep_init(struct sep *sep)
{
	sep->group.report = note_lane_event;
	task_init(&sep->group.progress, on_progress);
	sep->timeout.expired = on_timeout;
	sep->last_wait.expired = on_last_wait_over;
	sep_move(sep, DAT_EP_STATE_UNCONNECTED);
}

void sep_stop(struct sep *sep)
{
	cancel_timers(sep);
	event_loop_cancel_task(&sep->object.ia->loop, &sep->group.progress);
}
