/* Threads that post on endpoints of their own never pass the budget. */
#include "test/support/stx.h"
#include "test/support/task.h"

#include <stdatomic.h>

enum {
	POSTERS = 4,
	BUDGET = 6,
};

struct poster {
	const struct side *side, *peer;
	uint64_t posts, goal;
	/* Of every so many requests, only the last asks for its event. */
	uint64_t period;
	/* Shared by all. A request is counted after its post and discounted before its dequeue, so this is never high.
	 */
	atomic_int *unseen;
};

static DAT_RETURN post_until_full(void *argument)
{
	struct poster *poster = argument;
	DAT_RETURN status;

	while ((status = post_write(poster->side, poster->peer, poster->posts, NO_FLAGS)) == DAT_SUCCESS)
		poster->posts++;
	return status;
}

static DAT_RETURN post_all(void *argument)
{
	struct poster *poster = argument;

	while (poster->posts < poster->goal) {
		const bool is_seen = (poster->posts + 1) % poster->period == 0;
		const DAT_RETURN status =
			post_write(poster->side, poster->peer, poster->posts, is_seen ? NO_FLAGS : SUPPRESS);

		if (DAT_GET_TYPE(status) == DAT_INSUFFICIENT_RESOURCES && keep_trying())
			continue;
		if (status != DAT_SUCCESS)
			return status;
		poster->posts++;
		if (is_seen && ++*poster->unseen > BUDGET)
			return TASK_FAILED;
	}
	return DAT_SUCCESS;
}

static struct poster *connect_posters(const struct side *client, const struct side *server, DATX_STX_HANDLE stx)
{
	struct poster *posters = scratch(POSTERS * sizeof(*posters));
	atomic_int *unseen = scratch(sizeof(*unseen));

	for (size_t i = 0; i < POSTERS; i++)
		posters[i] = (struct poster){ .side = connect_from_stx(client, server, stx, BUDGET - 1).client,
					      .peer = server,
					      .period = 1 + i,
					      .unseen = unseen };
	return posters;
}

PAIR_TEST(racing_threads_post_exactly_the_budget)
{
	DATX_STX_HANDLE stx = create_stx(client, BUDGET);
	struct poster *posters = connect_posters(client, server, stx);
	struct task *tasks[POSTERS];

	for (uint64_t round = 1; round <= (provider_of(client)->uses_verbs ? 5 : 50); round++) {
		uint64_t posts = 0;

		for (size_t i = 0; i < POSTERS; i++)
			tasks[i] = start_task(post_until_full, &posters[i]);
		for (size_t i = 0; i < POSTERS; i++) {
			assert_full(finish_task(tasks[i]));
			posts += posters[i].posts;
		}
		assert_int_equal(posts, round * BUDGET);
		for (int i = 0; i < BUDGET; i++)
			assert_int_equal(next_completion(client->request_evd).status, DAT_DTO_SUCCESS);
	}
	assert_int_equal(outstanding(stx), 0);
}

PAIR_TEST(threads_that_post_while_another_dequeues_stay_within_the_budget)
{
	const uint64_t events_each = provider_of(client)->uses_verbs ? 15 : 400;
	DATX_STX_HANDLE stx = create_stx(client, BUDGET);
	struct poster *posters = connect_posters(client, server, stx);
	struct task *tasks[POSTERS];
	uint64_t seen[POSTERS] = { 0 };

	for (size_t i = 0; i < POSTERS; i++) {
		posters[i].goal = events_each * posters[i].period;
		tasks[i] = start_task(post_all, &posters[i]);
	}
	for (uint64_t left = POSTERS * events_each; left > 0; left--) {
		size_t i = 0;

		--*posters->unseen;

		const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(client->request_evd);

		while (posters[i].side->ep != data.ep_handle)
			require(++i < POSTERS);
		assert_int_equal(data.status, DAT_DTO_SUCCESS);
		assert_int_equal(data.user_cookie.as_64, ++seen[i] * posters[i].period - 1);
		assert_in_range(outstanding(stx), 0, BUDGET);
	}
	for (size_t i = 0; i < POSTERS; i++)
		assert_ok(finish_task(tasks[i]));
	assert_budget_is_whole(client, server, stx);
}

/* After the end a post is flushed at once, and succeeds. */
static DAT_RETURN post_until_freed(void *argument)
{
	const struct poster *poster = argument;
	DAT_RETURN status;

	do
		status = post_write(poster->side, poster->peer, 0, SUPPRESS);
	while (DAT_GET_TYPE(status) != DAT_INVALID_HANDLE && keep_trying());
	return status;
}

PAIR_TEST(endpoints_that_are_freed_under_their_posters_give_all_their_places_back)
{
	DATX_STX_HANDLE stx = create_stx(client, BUDGET);
	struct poster *posters = connect_posters(client, server, stx);
	struct task *tasks[POSTERS];
	DAT_EVENT event;

	fill_pattern(slot(client, 0), SLOT_SIZE, 0);
	for (size_t i = 0; i < POSTERS; i++)
		tasks[i] = start_task(post_until_freed, &posters[i]);
	assert_eventually(slots_arrived(server, 0, 1));
	for (size_t i = 0; i < POSTERS; i++) {
		assert_ok(dat_ep_free(posters[i].side->ep));
		assert_error_type(finish_task(tasks[i]), DAT_INVALID_HANDLE);
		expect_connection_end(posters[i].side);
		next_event(server->connect_evd);
	}
	assert_int_equal(outstanding(stx), 0);
	while (dat_evd_dequeue(client->request_evd, &event) == DAT_SUCCESS)
		assert_int_not_equal(event.event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);
	assert_budget_is_whole(client, server, stx);
}
