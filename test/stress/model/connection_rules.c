/* Whether a connection began and ended as the model allows, and whether its two ends agree on what it carried. */
#include "test/stress/model/rules.h"

void judge_establishment(struct lane *lane)
{
	require(lane->history->stage == CONNECTING && lane->plan.attempt != REJECTED);
	lane->history->was_established = true;
	lane->history->stage = CONNECTED;
}

static bool may_end_with(const struct lane *lane, DAT_EVENT_NUMBER event)
{
	const struct plan *plan = &lane->plan;
	const bool was_established = lane->history->was_established;
	const bool may_be_given_up = plan->attempt == CANCELLED || plan->attempt == HURRIED;

	if (plan->attempt == REJECTED)
		return event == DAT_CONNECTION_EVENT_PEER_REJECTED;
	switch (event) {
	case DAT_CONNECTION_EVENT_DISCONNECTED:
		return was_established || may_be_given_up;
	case DAT_CONNECTION_EVENT_BROKEN:
		return may_fail(lane);
	case DAT_CONNECTION_EVENT_TIMED_OUT:
		return !was_established && plan->attempt == HURRIED && lane->own->requests;
	case DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR:
		/* A failure can overtake the requester's confirmation. */
		return !was_established && !lane->own->requests && (may_be_given_up || may_fail(lane));
	default:
		return false;
	}
}

/* Nothing but its plan has ended the connection. */
static bool went_by_plan(const struct lane *lane, enum ending ending)
{
	return lane->plan.attempt == ACCEPTED && lane->plan.ending == ending && !lane->peer_account->has_left;
}

static bool has_lost_work(const struct lane *lane)
{
	const struct history *history = lane->history;

	return went_by_plan(lane, ORDERLY) &&
	       (history->messages_arrived != lane->peer->messages || (lane->own->ends && history->request_failed));
}

/* Nothing else can fail first, and no disconnect can come first. On verbs one may overtake the peer's refusal. */
static bool must_have_error(const struct lane *lane)
{
	return lane->own->ends && (went_by_plan(lane, SHORT_RECEIVE) ||
				   (went_by_plan(lane, WRONG_KEY) && !lane->peer->ends && lane->is_soft));
}

void judge_end(struct lane *lane, DAT_EVENT_NUMBER event)
{
	struct history *history = lane->history;

	require(history->stage == CONNECTING || history->stage == CONNECTED);
	history->end = event;
	if (!may_end_with(lane, event) || has_lost_work(lane)) {
		describe_lane(lane);
		fail_at(HERE, "the connection may not end now with event %#x", event);
	}
	if (history->asked_gracefully)
		check_rule(GRACEFUL_GIVES_DISCONNECTED, lane, event == DAT_CONNECTION_EVENT_DISCONNECTED);
	else if (history->had_error && history->was_established && !history->asked_abruptly && !history->is_freed)
		check_rule(ERROR_GIVES_BROKEN, lane, event == DAT_CONNECTION_EVENT_BROKEN);
	if (must_have_error(lane))
		check_rule(ERROR_IS_DELIVERED, lane, history->had_error);
	/* An adapter's acknowledgement may still be on its way when the write is seen. */
	if (went_by_plan(lane, SEEN_WRITE) && lane->own->ends && lane->is_soft)
		check_rule(SEEN_WRITE_IS_NOT_FLUSHED, lane, !history->request_failed);
	history->stage = ENDING;
}

/* A later write to the same slot may have landed in part. */
static bool holds_last_successful_write(const struct lane *lane)
{
	const struct request *write = &lane->peer_history->last_successful_write;

	return write->write_number == 0 || lane->peer_history->writes_posted >= write->write_number + DEPTH ||
	       has_pattern(slot_bytes(lane, FOR_THE_PEERS_WRITES, write->write_number - 1), write->size,
			   write->expected);
}

void judge_both_ends(const struct lane *lane)
{
	/* What TCP has is sure to arrive only at the end that an orderly disconnect reaches after it. */
	if (!lane->provider->succeeds_before_delivery || (went_by_plan(lane, ORDERLY) && !lane->own->ends)) {
		check_rule(SUCCESSFUL_MESSAGE_ARRIVES, lane,
			   lane->history->messages_arrived >= lane->peer_history->messages_succeeded);
		check_rule(SUCCESSFUL_WRITE_LANDS, lane, holds_last_successful_write(lane));
	}
	if (lane->history->freed_region)
		check_rule(FREED_MEMORY_IS_LEFT_ALONE, lane,
			   memcmp(lane->snapshot, lane->side.buffer.bytes, buffer_size(lane->plan.largest)) == 0);
}
