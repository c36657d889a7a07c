/* The loops for tagged messages. They need no credits, since the library has its own. Every send gives an event. */
#include "tools/datperf/loops.h"
#include "tools/datperf/transfer.h"

#define TAG UINT64_C(0x1337)

/* One end's part in a run. Each message has a number, which is its cookie and chooses its slot and its pattern. */
struct flow {
	struct link *link;
	enum operation operation;
	uint32_t send_size, receive_size;
	uint64_t sends_posted, sends_ended;
	uint64_t receives_posted, receives_ended;
};

STEP void take_tag_event(struct flow *flow)
{
	const struct link *link = flow->link;
	DAT_EVENT event;
	const DAT_DTO_COMPLETION_EVENT_DATA *completion = &event.event_data.dto_completion_event_data;

	if (!take_event(link->tag_events, link->settings.wait, &event))
		return;
	require_success(completion);
	if (event.event_number == DATX_TAG_SEND_EVENT) {
		flow->sends_ended++;
		return;
	}
	flow->receives_ended++;
	if (!CHECKING(link))
		return;
	if (completion->transfered_length != flow->receive_size)
		fail("the data check failed: a message of %u bytes was received as %u", flow->receive_size,
		     completion->transfered_length);
	pattern_verify(link->inbox + slot(link, completion->user_cookie.as_64), flow->receive_size,
		       completion->user_cookie.as_64);
}

/*
 * Messages may end in any order, so with a check a whole window of them must end before their slots are used again.
 */
STEP bool has_room(const struct link *link, uint64_t posted, uint64_t ended)
{
	return posted - ended < (CHECKING(link) && posted % link->settings.window == 0 ? 1 : link->settings.window);
}

STEP void send_next(struct flow *flow)
{
	const struct link *link = flow->link;
	const uint64_t number = flow->sends_posted;
	const DATX_BUFFER from = { link->lmr, link->outbox + slot(link, number), flow->send_size };

	while (!has_room(link, number, flow->sends_ended))
		take_tag_event(flow);
	if (CHECKING(link))
		pattern_fill(from.address, from.length, number);
	must(datx_tag_send(link->tag_ep, &from, TAG, flow->operation == OPERATION_TAG_SYNC ? DAT_TRUE : DAT_FALSE,
			   (DAT_DTO_COOKIE){ .as_64 = number }, DAT_COMPLETION_DEFAULT_FLAG),
	     "datx_tag_send");
	flow->sends_posted++;
}

STEP void await_unexpected(const struct link *link, const DATX_MATCH *match)
{
	DATX_TAG_INFO info;
	DAT_RETURN status;

	do
		status = datx_tag_probe(link->tagq, match, DAT_FALSE, &info);
	while (DAT_GET_TYPE(status) == DAT_QUEUE_EMPTY);
	must(status, "datx_tag_probe");
}

STEP void receive_next(struct flow *flow)
{
	const struct link *link = flow->link;
	const uint64_t number = flow->receives_posted;
	const DATX_BUFFER to = { link->lmr, link->inbox + slot(link, number), flow->receive_size };
	const DATX_MATCH match = { .tag = TAG, .ignore = flow->operation == OPERATION_TAG_WILDCARD ? UINT64_MAX : 0 };

	while (!has_room(link, number, flow->receives_ended))
		take_tag_event(flow);
	if (flow->operation == OPERATION_TAG_UNEXPECTED)
		await_unexpected(link, &match);
	must(datx_tag_recv(link->tagq, &to, &match, (DAT_DTO_COOKIE){ .as_64 = number }), "datx_tag_recv");
	flow->receives_posted++;
}

STEP void await_receives(struct flow *flow)
{
	while (flow->receives_ended != flow->receives_posted)
		take_tag_event(flow);
}

STEP void await_sends(struct flow *flow)
{
	while (flow->sends_ended != flow->sends_posted)
		take_tag_event(flow);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the stopwatch writes there */
void tag_latency_loop(struct link *link, const struct run *run, uint64_t *samples)
{
	struct flow flow = {
		.link = link, .operation = run->operation, .send_size = run->size, .receive_size = run->size
	};
	struct stopwatch watch = { samples, ticks() };

	for (uint64_t round = 0; round < run->count; round++) {
		if (link->is_client) {
			send_next(&flow);
			lap(&watch, round);
		}
		receive_next(&flow);
		await_receives(&flow);
		if (!link->is_client)
			send_next(&flow);
	}
	await_sends(&flow);
}

/* The server answers the last message with an empty one. */
void tag_bandwidth_loop(struct link *link, const struct run *run)
{
	struct flow flow = { .link = link, .operation = run->operation };

	if (link->is_client) {
		flow.send_size = run->size;
		for (uint64_t i = 0; i < run->count; i++)
			send_next(&flow);
		receive_next(&flow);
		await_receives(&flow);
	} else {
		flow.receive_size = run->size;
		for (uint64_t i = 0; i < run->count; i++)
			receive_next(&flow);
		await_receives(&flow);
		send_next(&flow);
	}
	await_sends(&flow);
}
