#include "test/support/stx_crowd.h"

#include "test/support/stx.h"

struct crowd {
	struct stx_link *links;
	size_t count;
};

/* Each endpoint in turn tries, until each has tried twice and the budget has been asked for twice over. */
static void fill_budget(struct crowd crowd, DAT_COMPLETION_FLAGS flags, bool sends)
{
	for (size_t n = 0; n < 2 * crowd.count || n < (size_t)2 * CROWD_BUDGET; n++) {
		const struct stx_link link = crowd.links[n % crowd.count];
		const DAT_RETURN status =
			sends ? post_send(link.client, n, flags) : post_write(link.client, link.server, n, flags);

		if (n < CROWD_BUDGET)
			assert_ok(status);
		else
			assert_full(status);
	}
}

/* Each request has one event, which names its endpoint and keeps that endpoint's order. Returns the successes. */
static size_t take_budget(struct crowd crowd)
{
	size_t *taken = scratch(crowd.count * sizeof(*taken)), successes = 0;

	for (size_t i = 0; i < CROWD_BUDGET; i++) {
		const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(crowd.links[0].client->request_evd);
		const size_t member = data.user_cookie.as_64 % crowd.count;

		assert_ptr_equal(data.ep_handle, crowd.links[member].client->ep);
		assert_int_equal(data.user_cookie.as_64, member + crowd.count * taken[member]++);
		successes += data.status == DAT_DTO_SUCCESS;
	}
	assert_empty(crowd.links[0].client->request_evd);
	return successes;
}

void crowd_one_context(size_t count)
{
	const struct side *client = open_side(), *server = open_listening_side();
	const struct crowd crowd = { scratch(count * sizeof(struct stx_link)), count };
	const bool stalls = !provider_of(client)->needs_receive_first;
	DATX_STX_HANDLE stx = create_stx(client, CROWD_BUDGET);

	require(count > CROWD_BUDGET / CROWD_DEPTH);
	for (size_t i = 0; i < count; i++)
		crowd.links[i] = connect_from_stx(client, server, stx, CROWD_DEPTH);
	fill_budget(crowd, NO_FLAGS, false);
	assert_int_equal(outstanding(stx), CROWD_BUDGET);
	assert_int_equal(take_budget(crowd), CROWD_BUDGET);

	/* The sends find no receives. Nobody dequeues from the request EVD until every connection has ended. */
	fill_budget(crowd, stalls ? SUPPRESS : NO_FLAGS, stalls);
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
	for (size_t i = 0; i < count; i++) {
		const DAT_EVENT_NUMBER end = next_event(client->connect_evd).event_number;

		assert_true(end == DAT_CONNECTION_EVENT_DISCONNECTED || end == DAT_CONNECTION_EVENT_BROKEN);
	}
	assert_int_equal(outstanding(stx), 0);
	assert_in_range(take_budget(crowd), 0, stalls ? 0 : CROWD_BUDGET);
	assert_int_equal(outstanding(stx), 0);
	assert_empty(client->async_evd);
	for (size_t i = 0; i < count; i++)
		assert_ok(dat_ep_free(crowd.links[i].client->ep));
	assert_budget_is_whole(client, open_listening_side(), stx);
}
