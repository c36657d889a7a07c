/* Private data on connect, accept and reject. On cma its length does not travel, and zeros pad it. */
#include "test/support/suite.h"

enum {
	HUGE_SIZE = 1 << 20
};

static DAT_COUNT limit_of(const struct side *side)
{
	return side->attributes->provider.max_private_data_size;
}

static void *make_data(DAT_COUNT size, uint64_t seed)
{
	if (size == 0)
		return NULL;

	void *data = scratch((size_t)size);

	fill_pattern(data, (size_t)size, seed);
	return data;
}

static void assert_data(const uint8_t *data, DAT_COUNT reported, DAT_COUNT sent, uint64_t seed)
{
	assert_in_range(reported, sent, HUGE_SIZE);
	if (reported == 0)
		return;
	assert_true(has_pattern(data, (size_t)sent, seed));
	assert_true(bytes_are(data + sent, (size_t)(reported - sent), 0));
}

static void assert_reported(const struct side *side, const void *data, DAT_COUNT reported, DAT_COUNT sent,
			    uint64_t seed)
{
	if (!provider_of(side)->pads_private_data)
		assert_int_equal(reported, sent);
	assert_data(data, reported, sent, seed);
}

static DAT_CR_HANDLE request_with_data(const struct side *client, const struct side *server, DAT_COUNT size)
{
	void *data = make_data(size, 1);

	assert_ok(try_connect_with(client, server, size, data));
	/* The call has made its copy. */
	fill_pattern(data, (size_t)size, 2);

	DAT_CR_HANDLE cr = expect_request(server);
	const DAT_CR_PARAM param = query_request(cr);

	assert_reported(server, param.private_data, param.private_data_size, size, 1);
	return cr;
}

PAIR_TEST(connect_and_accept_data_arrive_at_any_size)
{
	const DAT_COUNT sizes[] = { limit_of(client), 1, 0 };

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		const struct side *requester = sibling_of(client), *acceptor = sibling_of(server);
		const DAT_COUNT reply_size = sizes[(i + 1) % COUNT_OF(sizes)];
		DAT_CR_HANDLE cr = request_with_data(requester, server, sizes[i]);

		assert_ok(dat_cr_accept(cr, acceptor->ep, reply_size, make_data(reply_size, 3)));

		const DAT_CONNECTION_EVENT_DATA reply = expect_connection_event(requester, ESTABLISHED);

		assert_int_equal(expect_connection_event(acceptor, ESTABLISHED).private_data_size, 0);
		/* The data belongs to the endpoint, and so outlasts other events. */
		connect_pair(sibling_of(client), sibling_of(server));
		assert_reported(client, reply.private_data, reply.private_data_size, reply_size, 3);
	}
}

PAIR_TEST(reject_data_arrives_at_any_size)
{
	const DAT_COUNT sizes[] = { limit_of(client), 1, 0 };

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		const struct side *requester = sibling_of(client);

		assert_ok(dat_cr_reject(request_with_data(requester, server, 8), sizes[i], make_data(sizes[i], 4)));

		const DAT_CONNECTION_EVENT_DATA reply = expect_connection_event(requester, PEER_REJECTED);

		assert_reported(client, reply.private_data, reply.private_data_size, sizes[i], 4);
	}
}

PAIR_TEST(a_program_may_read_the_advertised_size_without_looking)
{
	const DAT_COUNT limit = limit_of(client);
	DAT_CR_HANDLE cr = request_with_data(client, server, 3);

	assert_data(query_request(cr).private_data, limit, 3, 1);
	assert_ok(dat_cr_accept(cr, server->ep, 2, make_data(2, 5)));
	assert_data(expect_connection_event(client, ESTABLISHED).private_data, limit, 2, 5);
}

PAIR_TEST(request_data_may_be_edited_in_place_and_sent_back)
{
	DAT_CR_HANDLE cr = request_with_data(client, server, 16);
	const DAT_CR_PARAM param = query_request(cr);

	fill_pattern(param.private_data, 16, 6);
	assert_ok(dat_cr_accept(cr, server->ep, param.private_data_size, param.private_data));

	const DAT_CONNECTION_EVENT_DATA reply = expect_connection_event(client, ESTABLISHED);

	assert_data(reply.private_data, reply.private_data_size, 16, 6);
}

PAIR_TEST(too_much_or_missing_data_is_refused_and_changes_nothing)
{
	void *data = scratch(HUGE_SIZE);

	assert_bad_argument(try_connect_with(client, server, limit_of(client) + 1, data), 5);
	assert_bad_argument(try_connect_with(client, server, HUGE_SIZE, data), 5);
	assert_bad_argument(try_connect_with(client, server, -1, data), 5);
	assert_bad_argument(try_connect_with(client, server, 1, NULL), 6);

	DAT_CR_HANDLE cr = request_connection(client, server);

	assert_bad_argument(dat_cr_accept(cr, server->ep, HUGE_SIZE, data), 3);
	assert_bad_argument(dat_cr_accept(cr, server->ep, -1, data), 3);
	assert_bad_argument(dat_cr_accept(cr, server->ep, 1, NULL), 4);
	assert_bad_argument(dat_cr_reject(cr, HUGE_SIZE, data), 2);
	assert_bad_argument(dat_cr_reject(cr, -1, data), 2);
	assert_bad_argument(dat_cr_reject(cr, 1, NULL), 3);
	assert_int_equal(ep_state(server), DAT_EP_STATE_UNCONNECTED);
	establish(client, server, cr);
	assert_error_type(dat_ep_dup_connect(sibling_of(client)->ep, client->ep, TEST_TIMEOUT, HUGE_SIZE, data,
					     DAT_QOS_BEST_EFFORT),
			  DAT_INVALID_PARAMETER);
}
