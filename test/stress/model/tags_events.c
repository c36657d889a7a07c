#include "test/stress/model/tags_events.h"

#include <sys/param.h>

enum {
	SPENT_BYTE = 0xfd
};

bool is_long(const struct tag_send *message)
{
	return message->buffer.length > message->from->peer->node->attr.eager_size;
}

bool has_succeeded(const struct tag_send *message)
{
	return message->outcome.has_come && message->outcome.status == DAT_DTO_SUCCESS;
}

bool has_data(const struct tag_receive *receive)
{
	return receive->outcome.has_come &&
	       (receive->outcome.status == DAT_DTO_SUCCESS || receive->outcome.status == DAT_DTO_ERR_LOCAL_LENGTH);
}

bool shows(const struct tag_receive *receive, const struct tag_send *message)
{
	const struct outcome *outcome = &receive->outcome;
	const uint32_t room = receive->buffer.length, size = MIN(room, message->buffer.length);
	const uint8_t *bytes = receive->buffer.address;

	if (!outcome->has_come || outcome->info.source != message->from->peer->side.ep ||
	    outcome->info.tag != message->tag || outcome->info.length != message->buffer.length)
		return false;
	if (!has_data(receive))
		return message->may_be_cut_off;
	return outcome->status == (message->buffer.length > room ? DAT_DTO_ERR_LOCAL_LENGTH : DAT_DTO_SUCCESS) &&
	       outcome->moved == size && has_pattern(bytes, size, message->number) &&
	       bytes_are(bytes + size, room - size, 0);
}

void judge_tag_receive(const struct tag_receive *receive)
{
	const struct outcome *outcome = &receive->outcome;
	const struct tag_send *message = receive->message;

	if (message && !shows(receive, message))
		fail_at(HERE,
			"a receive of %u bytes should show send %u, with tag %#llx and %u bytes. It has other data, or "
			"the wrong source, status %d, tag %#llx or length %u",
			receive->buffer.length, message->number, (unsigned long long)message->tag,
			message->buffer.length, outcome->status, (unsigned long long)outcome->info.tag,
			outcome->info.length);
	if (!message) {
		require(receive->must_be_flushed);
		assert_int_equal(outcome->status, DAT_DTO_ERR_FLUSHED);
		require(bytes_are(receive->buffer.address, receive->buffer.length, 0));
	}
	memset(receive->buffer.address, SPENT_BYTE, receive->buffer.length);
}

static void judge_send(struct tag_send *message)
{
	const struct outcome *outcome = &message->outcome;

	assert_ptr_equal(outcome->info.source, message->from->side.ep);
	assert_int_equal(outcome->info.tag, message->tag);
	if (has_succeeded(message)) {
		require(!message->is_suppressed);
		assert_int_equal(outcome->moved, message->buffer.length);
		require(message->receive || message->is_in_doubt || !(message->until_matched || is_long(message)));
	} else if (!message->may_fail) {
		fail_at(HERE, "send %u has failed with status %d", message->number, outcome->status);
	}
	require(has_pattern(message->buffer.address, message->buffer.length, message->number));
	/* If the event came too early, the receiver gets these bytes. */
	memset(message->buffer.address, SPENT_BYTE, message->buffer.length);
	message->from->sends_without_event--;
}

static void record(struct outcome *outcome, const DAT_EVENT *event)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *data = &event->event_data.dto_completion_event_data;

	require(!outcome->has_come);
	*outcome = (struct outcome){ .has_come = true, .status = data->status, .moved = data->transfered_length };
	memcpy(&outcome->info, event->event_extension_data, sizeof(outcome->info));
}

static void take_event(struct world *world, const struct node *node, const DAT_EVENT *event)
{
	const uint64_t number = event->event_data.dto_completion_event_data.user_cookie.as_64;

	if (event->event_number == DATX_TAG_SEND_EVENT) {
		require(number < world->send_count && world->sends[number].from->node == node);
		record(&world->sends[number].outcome, event);
		judge_send(&world->sends[number]);
		return;
	}
	assert_int_equal(event->event_number, DATX_TAG_RECV_EVENT);
	require(number < world->receive_count && world->receives[number].node == node);

	struct tag_receive *receive = &world->receives[number];

	record(&receive->outcome, event);
	if (receive->message || receive->must_be_flushed || !world->is_ending)
		judge_tag_receive(receive);
}

void poll_nodes(struct world *world)
{
	for (const struct node *node = world->nodes; node < world->nodes + NODES; node++) {
		DAT_EVENT event;
		DAT_RETURN status;

		while ((status = dat_evd_dequeue(node->evd, &event)) == DAT_SUCCESS)
			take_event(world, node, &event);
		assert_int_equal(DAT_GET_TYPE(status), DAT_QUEUE_EMPTY);
	}
}

void judge_round(const struct world *world)
{
	for (const struct tag_send *message = world->sends; message < world->sends + world->send_count; message++) {
		require(message->outcome.has_come || message->is_suppressed);
		/* No event, for a suppressed send, means success. */
		if (message->outcome.has_come && !has_succeeded(message))
			continue;
		if (message->until_matched || is_long(message))
			require(message->receive != NULL);
		if (message->receive)
			require(has_data(message->receive));
	}
	for (uint32_t i = 0; i < world->receive_count; i++) {
		const DATX_BUFFER *buffer = &world->receives[i].buffer;

		require(world->receives[i].outcome.has_come);
		require(bytes_are(buffer->address, buffer->length, SPENT_BYTE));
		require(bytes_are((const uint8_t *)buffer->address + buffer->length, GUARD_SIZE, 0));
	}
}
