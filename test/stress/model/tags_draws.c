#include "test/stress/model/tags_draws.h"

#include "test/stress/model/plan.h"

#include <sys/param.h>

enum {
	BUDGET_UNIT = 64
};

#define draw_from(world, choices) (choices)[draw(&(world)->dice, COUNT_OF(choices))]

bool one_in(struct world *world, uint32_t count)
{
	return draw(&world->dice, count) == 0;
}

DATX_TAGQ_ATTR draw_attributes(struct world *world, bool is_least)
{
	static const DAT_COUNT slots[] = { 2, 3, 5, 8, 32 };
	static const uint32_t eager_sizes[] = { 64, 65, 200, 1000, 4096, 65536 }, messages[] = { 2, 3, 8, 64 };
	const uint32_t drawn_size = draw_from(world, eager_sizes), eager_size = MIN(drawn_size, world->largest / 2);
	const uint32_t cost = roundup(eager_size, (uint32_t)BUDGET_UNIT) + BUDGET_UNIT;
	DATX_TAGQ_ATTR attr = {
		.max_receives = MAX_OPERATIONS, .slots = 2, .eager_size = eager_size, .budget = 2 * cost
	};

	if (!is_least) {
		attr.slots = draw_from(world, slots);
		attr.budget = draw_from(world, messages) * cost;
	}
	return attr;
}

uint32_t draw_length(struct world *world, const struct node *node)
{
	switch (draw(&world->dice, 8)) {
	case 0:
		return 0;
	case 1:
	case 2:
		return node->attr.eager_size - 1 + draw(&world->dice, 3);
	case 3:
		return world->largest - draw_size(&world->dice, world->largest);
	default:
		return draw_size(&world->dice, node->attr.eager_size);
	}
}

/* Few enough to meet often, and in both halves of the word. */
static uint64_t draw_bits(struct world *world)
{
	const uint64_t bits = draw(&world->dice, 16);

	return (bits & 3) | (bits & 4) << 30 | (bits & 8) << 60;
}

struct tag_send draw_send(struct world *world, struct end *from)
{
	struct tag_send wanted = { .from = from, .tag = draw_bits(world) };

	wanted.buffer.length = draw_length(world, from->peer->node);
	wanted.until_matched = one_in(world, 4);
	wanted.is_suppressed = one_in(world, 4);
	return wanted;
}

DATX_MATCH draw_match(struct world *world, const struct end *at)
{
	DATX_MATCH match = { .tag = draw_bits(world) };

	if (one_in(world, 2))
		match.source = at->side.ep;
	if (one_in(world, 2))
		match.ignore = one_in(world, 4) ? ANY_TAG : draw_bits(world);
	return match;
}
