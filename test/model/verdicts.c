/* Whether an event is one that the model allows. */
#include "test/model/lane.h"

static bool is_extension(unsigned int operation)
{
	return operation >= DAT_DTO_EXTENSION_BASE;
}

/* Only a wrong key may cause anything but a flush. */
static bool judge_status(const struct lane *lane, DAT_DTO_COMPLETION_STATUS status, bool *queue_failed)
{
	if (status == DAT_DTO_SUCCESS) {
		require(!*queue_failed);
		return true;
	}
	if (status != DAT_DTO_ERR_FLUSHED && lane->plan.ending != WRONG_KEY)
		fail_at(HERE, "an operation failed with status %u", status);
	*queue_failed = true;
	return false;
}

static void judge_result(const struct lane *lane, uint32_t number)
{
	const struct request *request = &lane->history.requests[number % DEPTH];
	const uint8_t *bytes = slot_bytes(lane, FOR_REQUESTS, number);

	if (request->operation == DAT_DTO_RDMA_READ)
		require(has_pattern(bytes, request->size, request->expected));
	if (request->operation == DAT_IB_DTO_FETCH_ADD)
		assert_int_equal(*(const uint64_t *)(const void *)bytes, request->expected);
}

/* Requests that gave no completion must be suppressed ones that succeeded. */
static void pass_over_requests(struct lane *lane, uint32_t end)
{
	struct history *history = &lane->history;

	for (; history->requests_done < end; history->requests_done++) {
		require(history->requests[history->requests_done % DEPTH].suppressed && !history->request_failed);
		judge_result(lane, history->requests_done);
	}
}

void judge_request(struct lane *lane, uint32_t number, const DAT_EVENT *event)
{
	struct history *history = &lane->history;
	const struct request *request = &history->requests[number % DEPTH];
	const DAT_DTO_COMPLETION_EVENT_DATA *data = &event->event_data.dto_completion_event_data;
	const bool is_bind = request->operation == DAT_DTO_BIND_MW;

	require(number >= history->requests_done && number < history->requests_posted);
	pass_over_requests(lane, number);
	history->requests_done++;
	if (is_bind) {
		assert_int_equal(event->event_number, DAT_RMR_BIND_COMPLETION_EVENT);
		assert_ptr_equal(event->event_data.rmr_completion_event_data.rmr_handle, lane->window);
	} else {
		assert_int_equal(event->event_number,
				 is_extension(request->operation) ? DAT_IB_DTO_EVENT : DAT_DTO_COMPLETION_EVENT);
		assert_ptr_equal(data->ep_handle, lane->side.ep);
		assert_int_equal(data->operation, request->operation);
	}
	if (!judge_status(lane, is_bind ? event->event_data.rmr_completion_event_data.status : data->status,
			  &history->request_failed))
		return;
	require(!request->suppressed && (is_bind || data->transfered_length == request->size));
	judge_result(lane, number);
}

void judge_arrival(struct lane *lane, const uint8_t *bytes, const DAT_EVENT *event)
{
	struct history *history = &lane->history;
	const DAT_DTO_COMPLETION_EVENT_DATA *data = &event->event_data.dto_completion_event_data;

	require(history->stage != ENDED);
	assert_ptr_equal(data->ep_handle, lane->side.ep);
	if (!judge_status(lane, data->status, &history->receive_failed))
		return;
	require(history->messages_arrived < lane->peer->messages);

	const struct message message = message_of(lane->peer, history->messages_arrived++, lane->largest);

	assert_int_equal(data->transfered_length, message.size);
	assert_int_equal(data->operation, message.is_announced_write ? DAT_IB_DTO_RECV_IMMED : DAT_DTO_RECEIVE);
	if (message.is_announced_write)
		assert_int_equal(extension_of(event).val.immed.data, message.pattern);
	else
		require(has_pattern(bytes, message.size, message.pattern));
}

void judge_receive(struct lane *lane, uint32_t number, const DAT_EVENT *event)
{
	require(number == lane->history.receives_done++ && number < lane->history.receives_posted);
	judge_arrival(lane, slot_bytes(lane, FOR_RECEIVES, number), event);
}

void judge_establishment(struct lane *lane)
{
	require(lane->history.stage == CONNECTING && lane->plan.attempt != REJECTED);
	lane->history.stage = CONNECTED;
	lane->history.was_established = true;
}

static bool may_end_with(const struct lane *lane, DAT_EVENT_NUMBER event)
{
	const struct plan *plan = &lane->plan;
	const bool may_be_given_up = plan->attempt == CANCELLED || plan->attempt == HURRIED;

	if (plan->attempt == REJECTED)
		return event == DAT_CONNECTION_EVENT_PEER_REJECTED;
	switch (event) {
	case DAT_CONNECTION_EVENT_DISCONNECTED:
		return lane->history.was_established || may_be_given_up;
	case DAT_CONNECTION_EVENT_BROKEN:
		return plan->ending == WRONG_KEY;
	case DAT_CONNECTION_EVENT_TIMED_OUT:
		return !lane->history.was_established && plan->attempt == HURRIED && lane->own->requests;
	case DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR:
		/* A wrong key can overtake the requester's confirmation. */
		return !lane->history.was_established && !lane->own->requests &&
		       (may_be_given_up || plan->ending == WRONG_KEY);
	default:
		return false;
	}
}

static bool has_lost_work(const struct lane *lane)
{
	const struct history *history = &lane->history;

	return lane->plan.attempt == ACCEPTED && lane->plan.ending == ORDERLY &&
	       (history->messages_arrived != lane->peer->messages || (lane->own->ends && history->request_failed));
}

void judge_end(struct lane *lane, DAT_EVENT_NUMBER event)
{
	struct history *history = &lane->history;

	require(history->stage == CONNECTING || history->stage == CONNECTED);
	if (!may_end_with(lane, event) || has_lost_work(lane)) {
		describe_lane(lane);
		fail_at(HERE, "the connection may not end now with event %#x", event);
	}
	pass_over_requests(lane, history->requests_posted);
	assert_int_equal(history->receives_done, history->receives_posted);
	history->stage = ENDED;
}
