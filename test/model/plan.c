#include "test/model/plan.h"

/* SplitMix64, for which neighbouring seeds are as good as any. */
static uint64_t next_number(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

uint32_t draw(uint64_t *state, uint32_t bound)
{
	return (uint32_t)(next_number(state) % bound);
}

uint32_t draw_size(uint64_t *state, uint32_t largest)
{
	const uint32_t halvings = draw(state, 32 - (uint32_t)__builtin_clz(largest));

	return draw(state, (largest >> halvings) + 1);
}

struct plan draw_plan(uint64_t *state)
{
	static const enum attempt attempts[] = { ACCEPTED, ACCEPTED, ACCEPTED,	ACCEPTED,
						 ACCEPTED, REJECTED, CANCELLED, HURRIED };
	struct plan plan;

	plan.attempt = attempts[draw(state, sizeof(attempts) / sizeof(attempts[0]))];
	plan.ending = draw(state, ENDINGS);

	const uint32_t requester = draw(state, 2);
	/* A bit for each role. */
	const uint32_t enders = 1 + draw(state, plan.ending == ORDERLY ? 2 : 3);

	for (uint32_t i = 0; i < 2; i++) {
		struct role *role = &plan.roles[i];

		role->requests = i == requester;
		role->ends = enders >> i & 1;
		role->shares_receives = draw(state, 3) == 0;
		role->renews_endpoint = draw(state, 2);
		role->messages = draw_size(state, 64);
		role->requests_before_ending = draw_size(state, 128);
		role->message_seed = next_number(state);
	}
	return plan;
}

struct message message_of(const struct role *sender, uint32_t number, uint32_t largest)
{
	uint64_t state = sender->message_seed + number;
	struct message message;

	message.size = draw_size(&state, largest);
	message.pattern = draw(&state, UINT32_MAX);
	message.is_announced_write = draw(&state, 5) == 0;
	return message;
}
