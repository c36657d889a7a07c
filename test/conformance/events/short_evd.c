/* An EVD that is shorter than its endpoints' queues loses nothing, also on a device that cannot resize a CQ. */
#include "test/support/suite.h"

enum {
	SHORT_LENGTH = 2,
	ENDPOINTS = 6,
	DEPTH = SLOT_COUNT / 2,
};

/* The owner's endpoints have one short EVD for both queues. Receives are transfers 0 to DEPTH, and writes follow. */
struct crowd {
	struct side *owner;
	const struct side *peer;
	struct side *ends[ENDPOINTS], *peers[ENDPOINTS];
	size_t count;
};

static struct crowd *start_crowd(struct side *owner, const struct side *peer)
{
	struct crowd *crowd = scratch(sizeof(*crowd));

	owner->recv_evd = owner->request_evd = create_evd(owner, SHORT_LENGTH, DAT_EVD_DTO_FLAG);
	*crowd = (struct crowd){ .owner = owner, .peer = peer };
	return crowd;
}

static struct side *deep_sibling_of(const struct side *side)
{
	const DAT_EP_ATTR attributes = attributes_for(side, DEPTH);
	struct side *sibling = scratch(sizeof(*sibling));

	*sibling = *side;
	sibling->buffer = create_buffer(side, (size_t)SLOT_COUNT * SLOT_SIZE, ALL_RIGHTS);
	assert_ok(try_create_ep(side, &attributes, &sibling->ep));
	return sibling;
}

/* Connects one more endpoint, and fills both its queues. Only its writes can complete yet. */
static void add_endpoint(struct crowd *crowd)
{
	struct side *end = crowd->ends[crowd->count] = deep_sibling_of(crowd->owner);
	struct side *peer = crowd->peers[crowd->count++] = deep_sibling_of(crowd->peer);

	connect_pair(end, peer);
	post_receives(end, 0, DEPTH);
	post_writes(end, peer, DEPTH, SLOT_COUNT, NO_FLAGS);
	assert_eventually(slots_arrived(peer, DEPTH, SLOT_COUNT));
}

static void fill_receives(const struct crowd *crowd, size_t i)
{
	post_sends(crowd->peers[i], 0, DEPTH);
	expect_completions(crowd->peer->request_evd, 0, DEPTH, DAT_DTO_SUCCESS);
	assert_eventually(slots_arrived(crowd->ends[i], 0, DEPTH));
}

static size_t index_of(const struct crowd *crowd, DAT_EP_HANDLE ep)
{
	for (size_t i = 0; i < crowd->count; i++)
		if (crowd->ends[i]->ep == ep)
			return i;
	fail_at(HERE, "a completion names an endpoint that is not on this EVD");
}

/* Each transfer completes once, in the order of its queue. */
static void expect_all_completions(const struct crowd *crowd, DAT_DTO_COMPLETION_STATUS status_of_receives)
{
	uint64_t receives[ENDPOINTS] = { 0 }, writes[ENDPOINTS] = { 0 };

	for (size_t left = crowd->count * SLOT_COUNT; left > 0; left--) {
		const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(crowd->owner->recv_evd);
		const size_t i = index_of(crowd, data.ep_handle);
		const bool is_receive = data.operation == DAT_DTO_RECEIVE;

		assert_int_equal(data.user_cookie.as_64, is_receive ? receives[i]++ : DEPTH + writes[i]++);
		assert_int_equal(data.status, is_receive ? status_of_receives : DAT_DTO_SUCCESS);
		assert_true(receives[i] <= DEPTH && writes[i] <= DEPTH);
	}
	expect_silence(crowd->owner->recv_evd);
	assert_empty(crowd->owner->async_evd);
	assert_empty(crowd->owner->connect_evd);
}

PAIR_TEST(endpoints_that_join_a_short_evd_in_use_lose_no_completion)
{
	struct crowd *crowd = start_crowd(client, server);

	for (size_t i = 0; i < ENDPOINTS; i++) {
		add_endpoint(crowd);
		fill_receives(crowd, i);
	}
	expect_all_completions(crowd, DAT_DTO_SUCCESS);
	for (size_t i = 0; i < ENDPOINTS; i++)
		assert_connection_works(crowd->ends[i], crowd->peers[i]);
}

PAIR_TEST(a_short_evd_takes_the_flush_of_all_its_endpoints_whichever_end_leaves)
{
	struct crowd *crowd = start_crowd(client, server);

	for (size_t i = 0; i < ENDPOINTS; i++)
		add_endpoint(crowd);
	/* A write that has landed may still lack its acknowledgement. A later request of the peer's follows that. */
	for (size_t i = 0; i < ENDPOINTS; i++) {
		assert_ok(post_read(crowd->peers[i], crowd->ends[i], 0, NO_FLAGS));
		expect_success(server->request_evd, 0);
	}
	for (size_t i = 0; i < ENDPOINTS; i++)
		disconnect_pair(i % 2 ? crowd->peers[i] : crowd->ends[i], i % 2 ? crowd->ends[i] : crowd->peers[i],
				i / 2 % 2 ? DAT_CLOSE_GRACEFUL_FLAG : DAT_CLOSE_ABRUPT_FLAG);
	expect_all_completions(crowd, DAT_DTO_ERR_FLUSHED);
}

PAIR_TEST(a_short_evd_resizes_before_it_is_used_and_between_its_endpoints)
{
	struct crowd *crowd = start_crowd(client, server);

	for (size_t i = 0; i < ENDPOINTS; i++) {
		const DAT_COUNT length = (DAT_COUNT)(i + 1) * SLOT_COUNT;

		assert_ok(dat_evd_resize(client->recv_evd, length));
		assert_true(query_evd(client->recv_evd).evd_qlen >= length);
		add_endpoint(crowd);
	}
	for (size_t i = 0; i < ENDPOINTS; i++)
		fill_receives(crowd, i);
	expect_all_completions(crowd, DAT_DTO_SUCCESS);
	assert_ok(dat_evd_resize(client->recv_evd, SHORT_LENGTH));
	assert_connection_works(crowd->ends[0], crowd->peers[0]);
}
