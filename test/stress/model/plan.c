#include "test/stress/model/plan.h"

/* SplitMix64, for which neighbouring seeds are as good as any. */
uint64_t draw_seed(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

uint32_t draw(uint64_t *state, uint32_t bound)
{
	return (uint32_t)(draw_seed(state) % bound);
}

uint32_t draw_size(uint64_t *state, uint32_t largest)
{
	const uint32_t halvings = draw(state, 32 - (uint32_t)__builtin_clz(largest));

	return draw(state, (largest >> halvings) + 1);
}

static struct role draw_role(uint64_t *state)
{
	struct role role = { .short_receive = NEVER };

	role.shares_receives = draw(state, 3) == 0;
	role.renews_endpoint = draw(state, 2);
	role.disconnects_on_failure = draw(state, 2);
	role.messages = draw_size(state, 64);
	role.requests_before_ending = draw_size(state, 128);
	role.late_receive = draw(state, 3) == 0 ? draw_size(state, 16) : NEVER;
	role.message_seed = draw_seed(state);
	return role;
}

/* Only a send with some bytes can be too long, and the peer may have none. */
static void choose_short_receive(struct plan *plan, uint32_t receiver, uint64_t *state)
{
	const struct role *sender = &plan->roles[!receiver];

	for (uint32_t i = draw(state, sender->messages + 1) / 2; i < sender->messages; i++) {
		const struct message message = message_of(sender, i, plan->largest);

		if (message.size > 0 && !message.is_announced_write) {
			plan->roles[receiver].short_receive = i;
			plan->roles[receiver].shares_receives = false;
			return;
		}
	}
	plan->ending = WRONG_KEY;
}

static struct plan draw_plan(uint64_t *state, const struct episode_plan *episode, uint32_t largest,
			     bool has_immediate_data)
{
	static const enum attempt attempts[] = { ACCEPTED, ACCEPTED, ACCEPTED,	ACCEPTED,
						 ACCEPTED, REJECTED, CANCELLED, HURRIED };
	const bool has_departure = episode->departure != STAYS;
	struct plan plan;

	plan.attempt = attempts[draw(state, sizeof(attempts) / sizeof(attempts[0]))];
	plan.ending = draw(state, ENDINGS);
	/* Orderly connections last longest, so a departure finds them under way. */
	if (has_departure && (plan.ending == UNMAPPED_REGION || draw(state, 2)))
		plan.ending = ORDERLY;
	if (has_departure || plan.ending == SEEN_WRITE || plan.ending == UNMAPPED_REGION)
		plan.attempt = ACCEPTED;
	/* A freed region is copied and compared whole. */
	plan.largest = plan.ending == FREED_REGION ? largest / 8 : largest;

	const uint32_t requester = draw(state, 2);
	const uint32_t ender = plan.ending == UNMAPPED_REGION ? episode->controller : draw(state, 2);
	const bool both_end = plan.ending >= GRACEFUL && plan.ending <= WRONG_KEY && draw(state, 3) == 0;

	for (uint32_t i = 0; i < 2; i++) {
		plan.roles[i] = draw_role(state);
		plan.roles[i].announces = has_immediate_data;
		plan.roles[i].requests = i == requester;
		plan.roles[i].ends = i == ender || both_end;
	}
	if (plan.ending == SHORT_RECEIVE)
		choose_short_receive(&plan, ender, state);
	return plan;
}

struct episode_plan draw_episode(uint64_t *state, enum departure departure, uint32_t largest, bool has_immediate_data)
{
	struct episode_plan episode = { .departure = departure };

	episode.controller = draw(state, 2);
	episode.has_stops = draw(state, departure == STAYS ? 4 : 2) == 0;
	episode.leaver = draw(state, 2);
	for (uint32_t i = 0; i < LANES; i++)
		episode.lanes[i] = draw_plan(state, &episode, largest, has_immediate_data);
	return episode;
}

struct message message_of(const struct role *sender, uint32_t number, uint32_t largest)
{
	uint64_t state = sender->message_seed + number;
	struct message message;

	message.size = draw_size(&state, largest);
	message.pattern = draw(&state, UINT32_MAX);
	message.is_announced_write = draw(&state, 5) == 0 && sender->announces;
	return message;
}
