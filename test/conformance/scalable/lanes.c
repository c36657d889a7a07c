/* Connecting scalable endpoints, and traffic on their lanes. */
#include "test/support/scalable.h"
#include "test/support/srq.h"
#include "test/support/tag.h"
#include "test/support/task.h"

enum {
	CLIENTS = 8,
	/* Soft-iWARP fails with 72 queue pairs in a process. */
	MOST_LANES_ON_SOFT_IWARP = 32,
	ROUNDS = 200,
};

static void connect_unequal(DAT_COUNT offered, DAT_COUNT accepted)
{
	const struct scalable *client = create_scalable(open_side(), offered);
	const struct scalable *server = create_scalable(open_lane_listener(), accepted);
	const struct scalable *wider = offered > accepted ? client : server;
	const DAT_COUNT agreed = offered > accepted ? accepted : offered;

	connect_lanes(client, server);
	assert_lanes_work(client, server);
	for (DAT_COUNT i = 0; i < wider->count; i++)
		assert_int_equal(ep_state(wider->lanes[i]),
				 i < agreed ? DAT_EP_STATE_CONNECTED : DAT_EP_STATE_UNCONNECTED);
	assert_ok(datx_sep_disconnect(client->whole->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(client->whole, DISCONNECTED);
	expect_connection_event(server->whole, DISCONNECTED);
	assert_int_equal(ep_state(wider->lanes[agreed]), DAT_EP_STATE_UNCONNECTED);
	expect_silence(server->whole->connect_evd);
	assert_empty(client->whole->connect_evd);
	assert_empty(server->whole->cr_evd);
}

TEST(four_lanes_connect_to_two)
{
	connect_unequal(4, 2);
}

TEST(two_lanes_connect_to_four)
{
	connect_unequal(2, 4);
}

TEST(one_lane_is_enough)
{
	connect_unequal(1, 2);
}

SIDE_TEST(the_most_lanes_pass_a_backlog_of_one)
{
	const DAT_COUNT count = is_soft_iwarp(side) ? MOST_LANES_ON_SOFT_IWARP : DATX_MAX_LANES;
	struct side *listener = open_side();

	assert_true(has_feature(side, DATX_ATTR_SCALABLE));
	listener->cr_evd = create_evd(listener, 1, DAT_EVD_CR_FLAG);
	listen_for_lanes(listener);

	const struct scalable *client = create_scalable(side, count), *server = create_scalable(listener, count);

	connect_lanes(client, server);
	assert_lanes_work(client, server);
	assert_empty(listener->cr_evd);
	assert_empty(listener->async_evd);
}

SIDE_TEST(eight_clients_connect_at_once_and_no_lane_is_crossed)
{
	const struct side *listener = open_lane_listener();
	struct scalable *clients[CLIENTS], *servers[CLIENTS];
	DAT_CR_HANDLE requests[CLIENTS];

	for (size_t i = 0; i < CLIENTS; i++) {
		struct side client = *side, server = *listener;
		const uint8_t number = (uint8_t)i;

		client.connect_evd = create_evd(side, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
		server.connect_evd = create_evd(listener, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
		clients[i] = create_scalable(&client, LANES);
		servers[i] = create_scalable(&server, LANES);
		assert_ok(datx_sep_connect(clients[i]->whole->ep, address_of(listener), listener->qualifier,
					   DAT_TIMEOUT_INFINITE, sizeof(number), &number));
	}
	for (size_t i = 0; i < CLIENTS; i++)
		requests[i] = expect_lanes_request(listener, LANES);
	for (size_t i = 0; i < CLIENTS; i++) {
		const uint8_t number = *(const uint8_t *)query_request(requests[i]).private_data;

		assert_in_range(number, 0, CLIENTS - 1);
		assert_ok(datx_sep_accept(servers[number]->whole->ep, requests[i], 0, NULL));
	}
	for (size_t i = 0; i < CLIENTS; i++) {
		expect_established(clients[i], LANES);
		expect_established(servers[i], LANES);
		assert_lanes_work(clients[i], servers[i]);
	}
}

static void assert_data(const struct side *side, const void *data, DAT_COUNT size, DAT_COUNT sent)
{
	if (provider_of(side)->pads_private_data)
		require(size >= sent);
	else
		assert_int_equal(size, sent);
	require(has_pattern(data, (size_t)sent, 1));
}

SIDE_TEST(private_data_crosses_both_ways_without_the_header)
{
	const struct side *listener = open_lane_listener();
	const struct scalable *client = create_scalable(side, LANES), *server = create_scalable(listener, LANES);
	const DAT_COUNT most = side->attributes->provider.max_private_data_size - (DAT_COUNT)sizeof(struct lane_header);
	uint8_t *data = scratch(1024);

	fill_pattern(data, 1024, 1);
	assert_bad_argument(datx_sep_connect(client->whole->ep, address_of(listener), listener->qualifier, TEST_TIMEOUT,
					     most + 1, data),
			    5);
	assert_ok(datx_sep_connect(client->whole->ep, address_of(listener), listener->qualifier, TEST_TIMEOUT, most,
				   data));

	const DAT_CR_HANDLE cr = expect_lanes_request(listener, LANES);
	const DAT_CR_PARAM request = query_request(cr);

	assert_data(side, request.private_data, request.private_data_size, most);
	assert_bad_argument(datx_sep_accept(server->whole->ep, cr, 1024, data), 3);
	assert_bad_argument(datx_sep_accept(server->whole->ep, cr, 1, NULL), 4);
	assert_ok(datx_sep_accept(server->whole->ep, cr, most - 1, data));

	const DAT_CONNECTION_EVENT_DATA answer = expect_established(client, LANES);

	assert_data(side, answer.private_data, answer.private_data_size, most - 1);
	assert_int_equal(expect_established(server, LANES).private_data_size, 0);
}

SIDE_TEST(a_reject_of_the_first_request_reaches_the_requester)
{
	const struct side *listener = open_lane_listener();
	const struct scalable *client = create_scalable(side, LANES);
	uint8_t data[20];

	fill_pattern(data, sizeof(data), 1);
	assert_ok(try_connect_lanes(client, listener, DAT_TIMEOUT_INFINITE));
	assert_ok(dat_cr_reject(expect_lanes_request(listener, LANES), sizeof(data), data));

	const DAT_CONNECTION_EVENT_DATA answer = expect_connection_event(client->whole, PEER_REJECTED);

	assert_data(side, answer.private_data, answer.private_data_size, sizeof(data));
	expect_silence(side->connect_evd);
	assert_empty(listener->cr_evd);
}

struct lane_pair {
	const struct side *client, *server;
	uint64_t seed;
};

static bool completes(DAT_EVD_HANDLE evd, DAT_EP_HANDLE ep)
{
	DAT_EVENT event;
	const DAT_DTO_COMPLETION_EVENT_DATA *transfer = &event.event_data.dto_completion_event_data;

	return dat_evd_wait(evd, TEST_TIMEOUT, 1, &event, &(DAT_COUNT){ 0 }) == DAT_SUCCESS &&
	       transfer->status == DAT_DTO_SUCCESS && transfer->ep_handle == ep;
}

static DAT_RETURN send_back_and_forth(void *argument)
{
	const struct lane_pair *pair = argument;

	for (uint64_t n = 0; n < ROUNDS; n++) {
		const struct side *from = n % 2 ? pair->server : pair->client,
				  *to = n % 2 ? pair->client : pair->server;

		fill_pattern(slot(from, n), SLOT_SIZE, pair->seed + n);
		if (post_receive(to, n) != DAT_SUCCESS || post_send(from, n, NO_FLAGS) != DAT_SUCCESS ||
		    !completes(to->recv_evd, to->ep) || !completes(from->request_evd, from->ep) ||
		    !has_pattern(slot(to, n), SLOT_SIZE, pair->seed + n))
			return TASK_FAILED;
	}
	return DAT_SUCCESS;
}

/* Its lanes have their own EVDs, and none for connection events. */
static struct scalable *create_for_threads(const struct side *side)
{
	struct side *lanes[LANES];

	for (size_t i = 0; i < LANES; i++) {
		struct side apart = *side;

		apart.connect_evd = DAT_HANDLE_NULL;
		apart.recv_evd = create_evd(side, EVD_LENGTH, DAT_EVD_DTO_FLAG);
		apart.request_evd = create_evd(side, EVD_LENGTH, DAT_EVD_DTO_FLAG);
		lanes[i] = new_lane(&apart);
	}
	return join_lanes(side, LANES, lanes);
}

SIDE_TEST(each_lane_can_have_its_own_thread)
{
	const struct scalable *client = create_for_threads(side), *server = create_for_threads(open_lane_listener());
	struct lane_pair *pairs = scratch(LANES * sizeof(*pairs));
	struct task *tasks[LANES];

	connect_lanes(client, server);
	for (size_t i = 0; i < LANES; i++) {
		pairs[i] = (struct lane_pair){ client->lanes[i], server->lanes[i], i * ROUNDS };
		tasks[i] = start_task(send_back_and_forth, &pairs[i]);
	}
	for (size_t i = 0; i < LANES; i++)
		assert_ok(finish_task(tasks[i]));
}

TEST(lanes_may_be_tagged)
{
	struct side *near = open_tagged_side(NULL), *far = open_tagged_side(NULL);

	listen_for_lanes(far);

	const struct scalable *client = join_lanes(near, 2, (struct side *[]){ near, tagged_sibling_of(near) });
	const struct scalable *server = join_lanes(far, 2, (struct side *[]){ far, tagged_sibling_of(far) });

	connect_lanes(client, server);
	for (uint64_t i = 0; i < 2; i++) {
		receive_tagged(far, i, (DATX_MATCH){ .tag = i });
		send_tagged(client->lanes[i], i, i, LONG_SIZE);
		assert_ptr_equal(expect_received(far, i, i, LONG_SIZE).source, server->lanes[i]->ep);
		expect_sent(client->lanes[i], i);
	}
	assert_ok(datx_sep_disconnect(client->whole->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(client->whole, DISCONNECTED);
	expect_connection_event(server->whole, DISCONNECTED);
}

SIDE_TEST(lanes_may_share_a_receive_queue)
{
	const struct side *listener = open_lane_listener();
	const DAT_SRQ_HANDLE srq = create_srq(listener, DEFAULT_DEPTH);
	const struct scalable *client = create_scalable(side, 2);
	const struct scalable *server = join_lanes(
		listener, 2, (struct side *[]){ srq_sibling_of(listener, srq), srq_sibling_of(listener, srq) });

	post_shared_receives(listener, srq, 0, 2);
	connect_lanes(client, server);
	send_to_shared_receive(client->lanes[1], server->lanes[1], 0);
	send_to_shared_receive(client->lanes[0], server->lanes[0], 1);
}

SIDE_TEST(lanes_may_share_a_transmit_context)
{
	const struct scalable *server = create_scalable(open_lane_listener(), 2);
	struct side *lanes[] = { new_lane(side), new_lane(side) };
	DATX_STX_HANDLE stx;
	DAT_COUNT outstanding;

	assert_ok(datx_stx_create(side->request_evd, DEFAULT_DEPTH, &stx));
	for (size_t i = 0; i < COUNT_OF(lanes); i++)
		assert_ok(datx_stx_ep_create(stx, side->pz, side->recv_evd, NULL, NULL, NULL, &lanes[i]->ep));

	const struct scalable *client = join_lanes(side, COUNT_OF(lanes), lanes);

	connect_lanes(client, server);
	assert_lanes_work(client, server);
	assert_ok(datx_stx_query(stx, NULL, &outstanding));
	assert_int_equal(outstanding, 0);
}
