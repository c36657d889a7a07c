/*
 * Two processes connect, transfer and part at random, and each judges every event against a model.
 * MODEL_SEED chooses the plans, and MODEL_EPISODES their number. The timing is the machine's, so a failure may need
 * several runs with its seed to come again.
 */
#include "test/model/player.h"
#include "test/support/child.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t setting(const char *name, uint64_t usual)
{
	const char *text = getenv(name);

	return text ? strtoull(text, NULL, 0) : usual;
}

static void play(uint32_t seat, int channel)
{
	const uint64_t seed = setting("MODEL_SEED", 1);

	printf("MODEL_SEED=%" PRIu64 "\n", seed);

	struct player *player = open_player(seat, channel, seed);
	const uint64_t episodes = setting("MODEL_EPISODES", is_provider(&player->side, "SOFT") ? 150 : 15);

	while (player->episode < episodes)
		play_episode(player);
	close_player(player);
	printf("%" PRIu64 " connections, %" PRIu64 " completions\n", player->connections, player->completions);
	assert_true(player->completions > 0);
}

CHILD_ROLE(second_player)
{
	play(1, PARENT_CHANNEL);
}

TEST(every_operation_completes_once_and_every_connection_ends_once)
{
	struct child *child = spawn_role("second_player");

	play(0, child->channel);
	expect_clean_exit(child);
}
