/*
 * Three tag queues with unequal attributes send, receive, probe, claim and cancel at random, while their connections
 * are ended and made again. Each round has new queues.
 *
 *   MODEL_SEED         chooses the calls. The timing is the machine's, so a failure may need several runs to recur
 *   MODEL_TAG_ROUNDS   the number of rounds
 */
#include "test/stress/model/plan.h"
#include "test/stress/model/setting.h"
#include "test/stress/model/tags_draws.h"
#include "test/stress/model/tags_endings.h"
#include "test/stress/model/tags_events.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	KIB = 1024,
	STEPS_PER_ENDING = 150,
	STEPS_PER_MOOD = 40,
};

static void connect_link(struct world *world, struct end *requester)
{
	static const uint32_t limits[] = { 2, 5, 16, 64 };
	struct end *const ends[] = { requester, requester->peer };

	for (size_t i = 0; i < COUNT_OF(ends); i++) {
		struct end *end = ends[i];

		if (end->side.ep)
			continue;
		end->max_sends = limits[draw(&world->dice, COUNT_OF(limits))];
		assert_ok(datx_tag_ep_create(end->node->tagq, end->side.connect_evd, (DAT_COUNT)end->max_sends,
					     &end->side.ep));
	}
	connect_pair(&requester->side, &requester->peer->side);
}

/* Half the receives are meant for a held message, and half of those have room for it. */
static void receive_at_random(struct world *world, const struct end *at)
{
	struct node *node = at->node;
	DATX_MATCH match = draw_match(world, at);
	uint32_t room = draw_length(world, node);

	if (node->held_count && one_in(world, 2)) {
		struct tag_send *message = node->held[draw(&world->dice, node->held_count)];

		if (one_in(world, 2))
			room = message->buffer.length;
		if (message->claim) {
			model_receive_claimed(world, message, room);
			return;
		}
		match.tag = message->tag;
	}
	model_receive(world, node, match, room);
}

static void cancel_at_random(struct world *world, const struct node *node)
{
	if (node->posted_count && one_in(world, 2))
		model_cancel(world, node->posted[draw(&world->dice, node->posted_count)]);
	else if (world->receive_count)
		model_cancel(world,
			     &world->receives[world->receive_count - 1 -
					      draw_size(&world->dice, world->receive_count) % world->receive_count]);
}

/* Of 8 transfers, so many are sends. */
static void take_step(struct world *world, struct end *from, uint32_t sends)
{
	const struct end *at = from->peer;
	const uint32_t choice = draw(&world->dice, 12);

	if (choice < sends && can_send(from, 0)) {
		model_send(world, draw_send(world, from));
	} else if (choice < 8) {
		receive_at_random(world, at);
	} else if (choice < 10) {
		const bool claims = one_in(world, 3);

		model_probe(world, at->node, draw_match(world, at), claims);
	} else if (choice == 10) {
		cancel_at_random(world, at->node);
	} else {
		poll_nodes(world);
	}
}

/* The rest is for the endings, which send more and receive all that is held. */
static bool has_room(const struct world *world)
{
	size_t used = 0;

	for (size_t i = 0; i < NODES; i++)
		used += world->nodes[i].arena_used;
	return used < world->arena_size / 4 && world->send_count + world->receive_count < MAX_OPERATIONS * 3 / 4;
}

static struct end *draw_end(struct world *world)
{
	return &world->ends[draw(&world->dice, 2 * LINKS)];
}

/* A mood favours one direction, and either sends or receives, so that slots run out and both lists grow long. */
static void play_mood(struct world *world)
{
	struct end *favourite = draw_end(world);
	const uint32_t sends = 1 + draw(&world->dice, 7);

	for (uint32_t step = 0; step < STEPS_PER_MOOD && has_room(world); step++) {
		struct end *end = one_in(world, 2) ? favourite : one_in(world, 2) ? favourite->peer : draw_end(world);

		if (one_in(world, STEPS_PER_ENDING)) {
			end_link(world, end);
			connect_link(world, one_in(world, 2) ? end : end->peer);
		} else {
			take_step(world, end, sends);
		}
	}
}

static void end_round(struct world *world)
{
	for (size_t i = 0; i < LINKS; i++)
		end_link(world, &world->ends[2 * i + draw(&world->dice, 2)]);
	for (struct end *end = world->ends; end < world->ends + COUNT_OF(world->ends); end++) {
		if (end->side.ep)
			assert_ok(dat_ep_free(end->side.ep));
		end->side.ep = DAT_HANDLE_NULL;
	}
	for (struct node *node = world->nodes; node < world->nodes + NODES; node++) {
		model_probe(world, node, (DATX_MATCH){ .ignore = ANY_TAG }, false);
		while (node->posted_count)
			node->posted[--node->posted_count]->must_be_flushed = true;
		assert_ok(datx_tagq_free(node->tagq));
	}
	poll_nodes(world);
	judge_round(world);
}

static void play_round(struct world *world)
{
	const uint32_t least = draw(&world->dice, NODES);

	world->send_count = world->receive_count = 0;
	for (uint32_t i = 0; i < NODES; i++) {
		struct node *node = &world->nodes[i];

		node->arena_used = 0;
		node->attr = draw_attributes(world, i == least);
		assert_ok(datx_tagq_create(node->side->pz, node->evd, &node->attr, &node->tagq));
	}
	for (size_t i = 0; i < LINKS; i++)
		connect_link(world, &world->ends[2 * i]);
	while (has_room(world))
		play_mood(world);
	end_round(world);
}

static bool is_on_soft(const struct world *world)
{
	return !provider_of(world->nodes[0].side)->uses_verbs;
}

/* The links make a ring, and so one pair of nodes has two. */
static struct world *open_world(void)
{
	struct world *world = scratch(sizeof(*world));

	for (size_t i = 0; i < NODES; i++)
		world->nodes[i].side = open_listening_side();
	world->largest = is_on_soft(world) ? 160 * KIB : 8 * KIB;
	world->arena_size = (size_t)world->largest * 192;
	for (struct node *node = world->nodes; node < world->nodes + NODES; node++) {
		require(has_feature(node->side, DATX_ATTR_TAGS));
		node->evd = create_evd(node->side, 2 * MAX_OPERATIONS, DAT_EVD_DTO_FLAG);
		node->arena = create_buffer(node->side, world->arena_size, DAT_MEM_PRIV_ALL_FLAG);
	}
	for (size_t i = 0; i < COUNT_OF(world->ends); i++) {
		struct end *end = &world->ends[i];

		end->node = &world->nodes[(i / 2 + i % 2) % NODES];
		end->peer = &world->ends[i ^ 1];
		end->side = *end->node->side;
		end->side.ep = DAT_HANDLE_NULL;
		end->side.connect_evd = create_evd(&end->side, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	}
	return world;
}

TEST(tagged_messages_are_matched_as_in_mpi_and_complete_once)
{
	struct world *world = open_world();
	const uint64_t rounds = setting("MODEL_TAG_ROUNDS", is_on_soft(world) ? 24 : 3);
	uint64_t seeds = setting("MODEL_SEED", 1), sent = 0, delivered = 0;

	printf("MODEL_SEED=%" PRIu64 "\n", seeds);
	for (uint64_t round = 0; round < rounds; round++) {
		world->dice = draw_seed(&seeds);
		play_round(world);
		sent += world->send_count;
		for (uint32_t i = 0; i < world->receive_count; i++)
			delivered += has_data(&world->receives[i]);
	}
	printf("%" PRIu64 " tagged messages, of which %" PRIu64 " were delivered\n", sent, delivered);
	assert_true(delivered > 0);
}
