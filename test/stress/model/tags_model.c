/* The two lists, and the calls that act on them and on the real queues. */
#include "test/stress/model/tags_model.h"

#include "test/stress/model/tags_events.h"

/* No other message has a tag of this form. */
#define FENCE_TAG UINT64_C(0x0fe0ce0000000000)

static bool fits(DATX_MATCH match, const struct tag_send *message)
{
	return (!match.source || match.source == message->from->peer->side.ep) &&
	       ((match.tag ^ message->tag) & ~match.ignore) == 0;
}

struct tag_receive *oldest_fitting_receive(const struct tag_send *message)
{
	const struct node *node = message->from->peer->node;

	for (uint32_t i = 0; i < node->posted_count; i++)
		if (fits(node->posted[i]->match, message))
			return node->posted[i];
	return NULL;
}

static struct tag_send *earliest_fitting_message(const struct node *node, DATX_MATCH match)
{
	for (uint32_t i = 0; i < node->held_count; i++)
		if (!node->held[i]->claim && fits(match, node->held[i]))
			return node->held[i];
	return NULL;
}

void hold(struct tag_send *message)
{
	struct node *node = message->from->peer->node;

	node->held[node->held_count++] = message;
}

void unhold(const struct tag_send *message)
{
	struct node *node = message->from->peer->node;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < node->held_count; i++)
		if (node->held[i] != message)
			node->held[kept++] = node->held[i];
	node->held_count = kept;
}

void unpost(const struct tag_receive *receive)
{
	struct node *node = receive->node;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < node->posted_count; i++)
		if (node->posted[i] != receive)
			node->posted[kept++] = node->posted[i];
	node->posted_count = kept;
}

void join(struct tag_send *message, struct tag_receive *receive)
{
	unhold(message);
	unpost(receive);
	message->receive = receive;
	receive->message = message;
}

/* No byte serves twice in a round, so a late write is seen. A guard follows the buffer. */
static DATX_BUFFER take_buffer(const struct world *world, struct node *node, uint32_t length)
{
	uint8_t *bytes = node->arena.bytes + node->arena_used;

	node->arena_used += length + GUARD_SIZE;
	require(node->arena_used <= world->arena_size);
	memset(bytes, 0, length + GUARD_SIZE);
	return (DATX_BUFFER){ length ? node->arena.lmr : DAT_HANDLE_NULL, bytes, length };
}

bool can_send(const struct end *from, uint32_t more)
{
	const struct node *node = from->peer->node;

	for (uint32_t i = 0; i < node->held_count; i++)
		more += node->held[i]->from == from;
	return more + 1 < from->max_sends;
}

/* Matched sends take up room until they complete. */
static bool has_posted(const struct tag_send *message, uint32_t number)
{
	const struct end *from = message->from;
	const DAT_RETURN status =
		datx_tag_send(from->side.ep, &message->buffer, message->tag,
			      message->until_matched ? DAT_TRUE : DAT_FALSE, (DAT_DTO_COOKIE){ .as_64 = number },
			      message->is_suppressed ? DAT_COMPLETION_SUPPRESS_FLAG : DAT_COMPLETION_DEFAULT_FLAG);

	if (DAT_GET_TYPE(status) == DAT_INSUFFICIENT_RESOURCES && from->sends_without_event >= from->max_sends)
		return false;
	assert_ok(status);
	return true;
}

static struct tag_send *send_unfenced(struct world *world, struct tag_send wanted)
{
	require(world->send_count < MAX_OPERATIONS);

	const uint32_t number = world->send_count++;
	struct tag_send *message = &world->sends[number];

	*message = wanted;
	message->number = number;
	message->buffer = take_buffer(world, wanted.from->node, wanted.buffer.length);
	fill_pattern(message->buffer.address, message->buffer.length, number);
	poll_until(world, has_posted(message, number));
	message->from->sends_without_event++;
	if (message->is_in_doubt)
		return message;

	struct tag_receive *receive = oldest_fitting_receive(message);

	if (receive)
		join(message, receive);
	else
		hold(message);
	return message;
}

/* A fence is an ordinary message, which a wildcard may take. */
void fence(struct world *world, struct node *node)
{
	struct end *from = node->unfenced;

	if (!from)
		return;

	const struct tag_send *message =
		send_unfenced(world, (struct tag_send){ .from = from, .tag = FENCE_TAG + world->send_count });

	if (!message->receive)
		model_receive(world, node, (DATX_MATCH){ .tag = message->tag }, 0);
	require(message->receive != NULL);
	poll_until(world, message->receive->outcome.has_come);
	node->unfenced = NULL;
}

struct tag_send *model_send(struct world *world, struct tag_send wanted)
{
	struct node *node = wanted.from->peer->node;

	if (node->unfenced != wanted.from)
		fence(world, node);
	if (!wanted.is_in_doubt)
		node->unfenced = wanted.from;
	return send_unfenced(world, wanted);
}

struct tag_receive *receive_unlisted(struct world *world, struct node *node, DATX_MATCH match, uint64_t claim,
				     uint32_t room)
{
	require(world->receive_count < MAX_OPERATIONS);

	const DAT_DTO_COOKIE cookie = { .as_64 = world->receive_count };
	struct tag_receive *receive = &world->receives[cookie.as_64];

	*receive = (struct tag_receive){ .node = node, .buffer = take_buffer(world, node, room), .match = match };

	const DAT_RETURN status = claim ? datx_tag_recv_claimed(node->tagq, &receive->buffer, claim, cookie)
					: datx_tag_recv(node->tagq, &receive->buffer, &match, cookie);

	if (claim && DAT_GET_TYPE(status) == DAT_INVALID_PARAMETER)
		return NULL;
	assert_ok(status);
	world->receive_count++;
	return receive;
}

struct tag_receive *model_receive(struct world *world, struct node *node, DATX_MATCH match, uint32_t room)
{
	struct tag_receive *receive = receive_unlisted(world, node, match, 0, room);
	struct tag_send *message = earliest_fitting_message(node, match);

	require(receive != NULL);
	if (message)
		join(message, receive);
	else
		node->posted[node->posted_count++] = receive;
	return receive;
}

void model_receive_claimed(struct world *world, struct tag_send *message, uint32_t room)
{
	struct node *node = message->from->peer->node;
	struct tag_receive *receive = receive_unlisted(world, node, (DATX_MATCH){ 0 }, message->claim, room);

	require(receive != NULL);
	join(message, receive);
	require(!receive_unlisted(world, node, (DATX_MATCH){ 0 }, message->claim, 0));
}

static bool probe_finds(const struct node *node, DATX_MATCH match, bool claims, DATX_TAG_INFO *info)
{
	const DAT_RETURN status = datx_tag_probe(node->tagq, &match, claims ? DAT_TRUE : DAT_FALSE, info);

	if (DAT_GET_TYPE(status) == DAT_QUEUE_EMPTY)
		return false;
	assert_ok(status);
	return true;
}

void model_probe(struct world *world, struct node *node, DATX_MATCH match, bool claims)
{
	struct tag_send *message = earliest_fitting_message(node, match);
	DATX_TAG_INFO info;

	prefill(info);
	if (!message) {
		require(!probe_finds(node, match, claims, &info));
		assert_untouched(info);
		return;
	}
	if (node->unfenced == message->from)
		poll_until(world, probe_finds(node, match, claims, &info));
	else
		require(probe_finds(node, match, claims, &info));
	assert_ptr_equal(info.source, message->from->peer->side.ep);
	assert_int_equal(info.tag, message->tag);
	assert_int_equal(info.length, message->buffer.length);
	assert_int_equal(info.claim != 0, claims);
	message->claim = info.claim;
}

void model_cancel(struct world *world, struct tag_receive *receive)
{
	struct node *node = receive->node;
	const DAT_DTO_COOKIE cookie = { .as_64 = (uint64_t)(receive - world->receives) };

	if (receive->message || receive->must_be_flushed) {
		/* Its message may not have arrived yet. */
		if (!receive->outcome.has_come)
			fence(world, node);
		assert_int_equal(DAT_GET_TYPE(datx_tag_cancel(node->tagq, cookie)), DAT_QUEUE_EMPTY);
		return;
	}
	assert_ok(datx_tag_cancel(node->tagq, cookie));
	unpost(receive);
	receive->must_be_flushed = true;
}
