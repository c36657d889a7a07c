/* Whether a completion is one that the model allows. */
#include "test/stress/model/rules.h"

static bool is_extension(unsigned int operation)
{
	return operation >= DAT_DTO_EXTENSION_BASE;
}

static bool judge_status(struct lane *lane, DAT_DTO_COMPLETION_STATUS status, bool *queue_failed)
{
	check_rule(END_COMES_LAST, lane, lane->history->stage != ENDING || status == DAT_DTO_ERR_FLUSHED);
	if (status == DAT_DTO_SUCCESS) {
		require(!*queue_failed);
		return true;
	}
	if (status != DAT_DTO_ERR_FLUSHED && !may_fail(lane)) {
		describe_lane(lane);
		fail_at(HERE, "an operation failed with status %u", status);
	}
	lane->history->had_error |= status != DAT_DTO_ERR_FLUSHED;
	*queue_failed = true;
	return false;
}

/* Says whether the peer has posted a receive for it. */
static bool count_successful_message(struct lane *lane)
{
	const uint32_t number = lane->history->messages_succeeded++;

	if (lane->peer_history->has_srq)
		return lane->account->shared_messages_succeeded++ < lane->peer_account->shared_receives_posted;
	return number < lane->peer_history->receives_posted;
}

static void judge_success(struct lane *lane, uint32_t number)
{
	const struct request *request = &lane->history->requests[number % DEPTH];
	const uint8_t *bytes = slot_bytes(lane, FOR_REQUESTS, number);

	if (!lane->provider->succeeds_before_delivery || request->operation == DAT_DTO_RDMA_READ)
		check_rule(SUCCESS_NEEDS_ROOM_AND_RIGHTS, lane, request->outcome != MUST_FAIL);
	if (request->operation == DAT_DTO_SEND || request->operation == DAT_IB_DTO_RDMA_WRITE_IMMED)
		check_rule(SUCCESS_NEEDS_A_RECEIVE, lane, count_successful_message(lane));
	if (request->write_number)
		lane->history->last_successful_write = *request;
	if (request->operation == DAT_DTO_RDMA_READ && !has_pattern(bytes, request->size, request->expected)) {
		describe_lane(lane);
		fail_at(HERE, "request %u, a%s read of %u bytes, succeeded without its data", number,
			request->suppressed ? " suppressed" : "", request->size);
	}
	if (request->operation == DAT_IB_DTO_FETCH_ADD)
		assert_int_equal(*(const uint64_t *)(const void *)bytes, request->expected);
}

/* Requests that gave no completion must be suppressed ones that succeeded. */
static void pass_over_requests(struct lane *lane, uint32_t end)
{
	struct history *history = lane->history;

	for (; history->requests_done < end; history->requests_done++) {
		const struct request *request = &history->requests[history->requests_done % DEPTH];

		if (!request->suppressed || history->request_failed) {
			describe_lane(lane);
			fail_at(HERE, "request %u, with operation %#x, gave no completion %s", history->requests_done,
				request->operation, request->suppressed ? "after a failure" : "but was not suppressed");
		}
		judge_success(lane, history->requests_done);
	}
}

void judge_request(struct lane *lane, uint32_t number, const DAT_EVENT *event)
{
	struct history *history = lane->history;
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
	if (request->outcome == DEPENDS_ON_PINNING) {
		check_rule(UNMAPPED_ACCESS_FAILS_UNLESS_PINNED, lane,
			   data->status == (lane->is_soft ? DAT_DTO_ERR_REMOTE_ACCESS : DAT_DTO_SUCCESS));
		history->access_has_ended = true;
	}
	if (!judge_status(lane, is_bind ? event->event_data.rmr_completion_event_data.status : data->status,
			  &history->request_failed))
		return;
	require(!request->suppressed && (is_bind || data->transfered_length == request->size));
	judge_success(lane, number);
}

void judge_arrival(struct lane *lane, const uint8_t *bytes, const DAT_EVENT *event)
{
	struct history *history = lane->history;
	const DAT_DTO_COMPLETION_EVENT_DATA *data = &event->event_data.dto_completion_event_data;

	require(history->stage != ENDED);
	assert_ptr_equal(data->ep_handle, lane->side.ep);
	if (!judge_status(lane, data->status, &history->receive_failed))
		return;
	require(history->messages_arrived < lane->peer->messages);
	require(history->messages_arrived != lane->own->short_receive);
	if (lane->side.recv_evd == lane->side.connect_evd)
		check_rule(ESTABLISHED_COMES_FIRST, lane, history->was_established);

	const struct message message = message_of(lane->peer, history->messages_arrived++, lane->plan.largest);

	assert_int_equal(data->transfered_length, message.size);
	assert_int_equal(data->operation, message.is_announced_write ? DAT_IB_DTO_RECV_IMMED : DAT_DTO_RECEIVE);
	if (message.is_announced_write)
		assert_int_equal(extension_of(event).val.immed.data, message.pattern);
	else
		require(has_pattern(bytes, message.size, message.pattern));
}

void judge_receive(struct lane *lane, uint32_t number, const DAT_EVENT *event)
{
	require(number == lane->history->receives_done++ && number < lane->history->receives_posted);
	judge_arrival(lane, slot_bytes(lane, FOR_RECEIVES, number), event);
}

void judge_remaining_work(struct lane *lane)
{
	struct history *history = lane->history;

	pass_over_requests(lane, history->requests_posted);
	assert_int_equal(history->receives_done, history->receives_posted);
	history->stage = ENDED;
}
