/* Judging the events and the bytes of tagged operations against the model. */
#pragma once

#include "test/stress/model/tags_model.h"

enum {
	/* Odd, so that buffers have every alignment. */
	GUARD_SIZE = 9
};

/* Takes and judges the events of all nodes. */
void poll_nodes(struct world *world);

#define poll_until(world, condition)                                                                                   \
	do {                                                                                                           \
		for (const uint64_t give_up_at = now() + TEST_TIMEOUT; !(condition); poll_nodes(world))                \
			if (now() > give_up_at)                                                                        \
				fail_at(HERE, "never became true: %s", #condition);                                    \
	} while (0)

/* Whether its bytes stay with the sender, whatever the budget. */
bool is_long(const struct tag_send *message);
bool has_succeeded(const struct tag_send *message);
bool has_data(const struct tag_receive *receive);
/* Whether the receive's event and bytes are those of that message. */
bool shows(const struct tag_receive *receive, const struct tag_send *message);
/* For a receive that has had its event. */
void judge_tag_receive(const struct tag_receive *receive);
/* Once the queues are freed: no event is missing, and no byte has changed since it was judged. */
void judge_round(const struct world *world);
