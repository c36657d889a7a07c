#include "test/stress/model/tags_endings.h"

#include "test/stress/model/plan.h"
#include "test/stress/model/tags_draws.h"
#include "test/stress/model/tags_events.h"

enum {
	MAX_LAST_SENDS = 5
};

static struct tag_send *first_held_from(const struct end *from)
{
	const struct node *node = from->peer->node;

	for (uint32_t i = 0; i < node->held_count; i++)
		if (node->held[i]->from == from)
			return node->held[i];
	return NULL;
}

/* A graceful disconnect would wait for the sends that nobody takes. */
static void receive_all_from(struct world *world, const struct end *from)
{
	const DATX_MATCH any = { .source = from->peer->side.ep, .ignore = ANY_TAG };

	for (struct tag_send *message; (message = first_held_from(from));) {
		if (message->claim)
			model_receive_claimed(world, message, message->buffer.length);
		else
			model_receive(world, from->peer->node, any, message->buffer.length);
	}
}

/* Their lengths differ, and none is 0, so that even a failed receive tells which one it had. */
static void send_in_doubt(struct world *world, struct end *from)
{
	const uint32_t count = draw(&world->dice, MAX_LAST_SENDS + 1);

	for (uint32_t i = 0; i < count && can_send(from, i); i++) {
		struct tag_send wanted = draw_send(world, from);

		wanted.buffer.length = wanted.buffer.length / MAX_LAST_SENDS * MAX_LAST_SENDS + i + 1;
		wanted.is_in_doubt = true;
		model_send(world, wanted);
	}
}

/* A graceful end loses none of the actor's sends, and none of the messages that it has begun to receive. */
static void allow_failures(struct world *world, const struct end *actor, bool is_graceful)
{
	for (struct tag_send *message = world->sends; message < world->sends + world->send_count; message++) {
		if (message->from == actor->peer || (message->from == actor && !is_graceful)) {
			message->may_fail = true;
			message->may_be_cut_off = !is_graceful || message->is_in_doubt;
		}
	}
}

static void await_end(struct world *world, const struct end *end, bool must_be_disconnected)
{
	DAT_EVENT event;

	poll_until(world, dat_evd_dequeue(end->side.connect_evd, &event) == DAT_SUCCESS);
	assert_ptr_equal(event.event_data.connect_event_data.ep_handle, end->side.ep);
	if (must_be_disconnected || event.event_number != DAT_CONNECTION_EVENT_BROKEN)
		assert_int_equal(event.event_number, DAT_CONNECTION_EVENT_DISCONNECTED);
}

/* Each was lost, or is held, or went to the oldest receive that fits. */
static void resolve_doubts(struct world *world, uint32_t first)
{
	for (struct tag_send *message = world->sends + first; message < world->sends + world->send_count; message++) {
		struct tag_receive *receive = oldest_fitting_receive(message);

		if (!receive) {
			hold(message);
		} else if (shows(receive, message)) {
			join(message, receive);
			judge_tag_receive(receive);
		}
	}
}

/* The receives that name the endpoint are flushed, and all others stay. */
static void judge_posted(const struct end *end)
{
	const struct node *node = end->node;

	for (uint32_t i = node->posted_count; i-- > 0;) {
		struct tag_receive *receive = node->posted[i];

		assert_int_equal(receive->outcome.has_come, receive->match.source == end->side.ep);
		if (receive->outcome.has_come) {
			receive->must_be_flushed = true;
			unpost(receive);
			judge_tag_receive(receive);
		}
	}
}

/* A short message may have been offered for lack of budget, but then its send cannot have succeeded. */
static bool must_survive(const struct tag_send *message)
{
	return !message->is_in_doubt && has_succeeded(message);
}

static void receive_surviving_claims(struct world *world, const struct end *end)
{
	struct node *node = end->node;

	for (uint32_t i = node->held_count; i-- > 0;) {
		struct tag_send *message = node->held[i];

		if (message->from != end->peer || !message->claim)
			continue;

		struct tag_receive *receive =
			receive_unlisted(world, node, (DATX_MATCH){ 0 }, message->claim, message->buffer.length);

		require(receive ? !is_long(message) : !must_survive(message));
		if (receive) {
			message->may_be_cut_off = false;
			join(message, receive);
		}
		unhold(message);
	}
}

/* Receives until one is flushed, as it must be at once when nothing is left. Returns that one. */
static const struct tag_receive *receive_until_flushed(struct world *world, const struct end *end)
{
	const DATX_MATCH any = { .source = end->side.ep, .ignore = ANY_TAG };

	for (;;) {
		DATX_TAG_INFO info = { 0 };
		const bool is_found = datx_tag_probe(end->node->tagq, &any, DAT_FALSE, &info) == DAT_SUCCESS;
		struct tag_receive *receive = receive_unlisted(world, end->node, any, 0, info.length);

		require(receive != NULL);
		receive->must_be_flushed = !is_found;
		poll_nodes(world);
		require(receive->outcome.has_come && has_data(receive) == is_found);
		if (!is_found)
			return receive;
	}
}

/* Empty messages can be alike, so the two bounds on the survivors are checked apart. Each keeps the order. */
static void receive_survivors(struct world *world, const struct end *end)
{
	receive_surviving_claims(world, end);

	struct tag_receive *const first = world->receives + world->receive_count, *receive = first;
	const struct tag_receive *const flushed = receive_until_flushed(world, end);

	/* All that had to survive are there. */
	for (uint32_t i = 0; i < end->node->held_count; i++) {
		const struct tag_send *message = end->node->held[i];

		if (message->from != end->peer || !must_survive(message))
			continue;
		while (receive < flushed && !shows(receive, message))
			receive++;
		require(receive < flushed);
		receive++;
	}
	/* Nothing is there but short messages that were held. */
	receive = first;
	for (struct tag_send *message; (message = first_held_from(end->peer)); unhold(message)) {
		if (receive < flushed && !is_long(message) && shows(receive, message)) {
			join(message, receive);
			judge_tag_receive(receive++);
		}
	}
	require(receive == flushed);
}

/* What the queue held from the endpoint goes with a reset or a free, and its claims go stale. */
static void release(struct world *world, struct end *end, bool is_freed)
{
	if (!is_freed && one_in(world, 3)) {
		assert_ok(dat_ep_free(end->side.ep));
		is_freed = true;
	}
	if (is_freed)
		end->side.ep = DAT_HANDLE_NULL;
	else
		assert_ok(dat_ep_reset(end->side.ep));
	for (const struct tag_send *message; (message = first_held_from(end->peer)); unhold(message))
		if (message->claim)
			require(!receive_unlisted(world, end->node, (DATX_MATCH){ 0 }, message->claim, 0));
	end->sends_without_event = 0;
	assert_empty(end->side.connect_evd);
}

void end_link(struct world *world, struct end *actor)
{
	static const enum ending endings[] = { GRACEFUL, ABRUPT, FREED };
	const enum ending ending = endings[draw(&world->dice, COUNT_OF(endings))];
	struct end *peer = actor->peer;

	fence(world, actor->node);
	/* A graceful end needs no fence, where a send that has succeeded has also arrived. */
	if (ending != GRACEFUL || peer->node->unfenced != actor || provider_of(&actor->side)->succeeds_before_delivery)
		fence(world, peer->node);
	if (ending == GRACEFUL)
		receive_all_from(world, actor);
	peer->node->unfenced = NULL;

	const uint32_t first_in_doubt = world->send_count;

	world->is_ending = true;
	send_in_doubt(world, peer);
	if (ending != GRACEFUL)
		send_in_doubt(world, actor);
	allow_failures(world, actor, ending == GRACEFUL);
	if (ending == FREED)
		assert_ok(dat_ep_free(actor->side.ep));
	else
		assert_ok(dat_ep_disconnect(actor->side.ep,
					    ending == GRACEFUL ? DAT_CLOSE_GRACEFUL_FLAG : DAT_CLOSE_ABRUPT_FLAG));
	await_end(world, actor, ending == GRACEFUL);
	await_end(world, peer, false);
	poll_nodes(world);
	resolve_doubts(world, first_in_doubt);
	judge_posted(actor);
	judge_posted(peer);
	if (ending != FREED && one_in(world, 2))
		receive_survivors(world, actor);
	if (one_in(world, 2))
		receive_survivors(world, peer);
	poll_nodes(world);
	world->is_ending = false;
	release(world, actor, ending == FREED);
	release(world, peer, false);
}
