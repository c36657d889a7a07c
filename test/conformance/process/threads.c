/* Many threads on the same objects. */
#include "test/support/suite.h"
#include "test/support/task.h"

#include <stdatomic.h>

enum {
	THREADS = 3,
	EACH = 200,
	TOTAL = THREADS * EACH,
};

/* Producers make the items 0 to TOTAL - 1, and consumers must see each exactly once. */
struct traffic {
	const struct side *side, *peer;
	DAT_EVD_HANDLE evd;
	DAT_RETURN (*produce)(const struct traffic *traffic, uint64_t n);
	atomic_uint produced, consumed;
	atomic_uint seen[TOTAL];
};

static bool is_full(DAT_RETURN status)
{
	return DAT_GET_TYPE(status) == DAT_INSUFFICIENT_RESOURCES || DAT_GET_TYPE(status) == DAT_QUEUE_FULL;
}

static DAT_RETURN run_producer(void *argument)
{
	struct traffic *traffic = argument;
	DAT_RETURN status = DAT_SUCCESS;

	for (int i = 0; i < EACH && status == DAT_SUCCESS; i++) {
		const uint64_t n = traffic->produced++;

		do
			status = traffic->produce(traffic, n);
		while (is_full(status) && keep_trying());
	}
	return status;
}

/* The item that an event stands for, or TOTAL if it is a failure. */
static uint64_t item_of(const DAT_EVENT *event)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *transfer = &event->event_data.dto_completion_event_data;

	if (event->event_number == DAT_SOFTWARE_EVENT)
		return software_event_number(event);
	return transfer->status == DAT_DTO_SUCCESS ? transfer->user_cookie.as_64 : TOTAL;
}

static DAT_RETURN run_consumer(void *argument)
{
	struct traffic *traffic = argument;

	while (traffic->consumed < TOTAL) {
		DAT_EVENT event;
		const DAT_RETURN status = dat_evd_dequeue(traffic->evd, &event);

		if (DAT_GET_TYPE(status) == DAT_QUEUE_EMPTY && keep_trying())
			continue;
		if (status != DAT_SUCCESS)
			return status;
		if (item_of(&event) >= TOTAL || traffic->seen[item_of(&event)]++ != 0)
			return TASK_FAILED;
		traffic->consumed++;
	}
	return DAT_SUCCESS;
}

static struct traffic *make_traffic(const struct side *side, const struct side *peer, DAT_EVD_HANDLE evd,
				    DAT_RETURN (*produce)(const struct traffic *, uint64_t))
{
	struct traffic *traffic = scratch(sizeof(*traffic));

	traffic->side = side;
	traffic->peer = peer;
	traffic->evd = evd;
	traffic->produce = produce;
	return traffic;
}

struct crew {
	struct task *tasks[THREADS];
};

static struct crew start_crew(task_body *body, void *argument)
{
	struct crew crew;

	for (size_t i = 0; i < THREADS; i++)
		crew.tasks[i] = start_task(body, argument);
	return crew;
}

static void finish_crew(struct crew crew)
{
	for (size_t i = 0; i < THREADS; i++)
		assert_ok(finish_task(crew.tasks[i]));
}

static void run_traffic(struct traffic *traffic)
{
	const struct crew producers = start_crew(run_producer, traffic);

	finish_crew(start_crew(run_consumer, traffic));
	finish_crew(producers);
	expect_silence(traffic->evd);
}

static DAT_RETURN produce_write(const struct traffic *traffic, uint64_t n)
{
	return post_write(traffic->side, traffic->peer, n, NO_FLAGS);
}

static DAT_RETURN produce_receive(const struct traffic *traffic, uint64_t n)
{
	return dat_ep_post_recv(traffic->side->ep, 0, NULL, cookie_of(n), NO_FLAGS);
}

static DAT_RETURN produce_send(const struct traffic *traffic, uint64_t n)
{
	return dat_ep_post_send(traffic->side->ep, 0, NULL, cookie_of(n), NO_FLAGS);
}

static DAT_RETURN produce_software_event(const struct traffic *traffic, uint64_t n)
{
	return post_software_event(traffic->evd, n);
}

CONNECTED_TEST(threads_share_a_request_queue_and_its_evd)
{
	run_traffic(make_traffic(client, server, client->request_evd, produce_write));
}

PAIR_TEST(threads_share_a_receive_queue_and_its_evd)
{
	const DAT_EP_ATTR attributes = attributes_for(server, TOTAL);

	renew_ep(server, &attributes);
	connect_pair(client, server);

	struct traffic *receives = make_traffic(server, client, server->recv_evd, produce_receive);

	/* All receives come first, since a sender that finds none may pause for most of a second. */
	finish_crew(start_crew(run_producer, receives));

	const struct crew consumers = start_crew(run_consumer, receives);

	run_traffic(make_traffic(client, server, client->request_evd, produce_send));
	finish_crew(consumers);
	assert_empty(server->recv_evd);
}

SIDE_TEST(threads_share_software_events)
{
	run_traffic(make_traffic(side, NULL, create_evd(side, 8, DAT_EVD_SOFTWARE_FLAG), produce_software_event));
}

CONNECTED_TEST(a_waiter_misses_no_completion_of_other_threads_posts)
{
	struct traffic *traffic = make_traffic(client, server, client->request_evd, produce_write);
	const struct crew producers = start_crew(run_producer, traffic);

	for (int i = 0; i < TOTAL; i++) {
		const DAT_EVENT event = next_event(client->request_evd);

		require(item_of(&event) < TOTAL && traffic->seen[item_of(&event)]++ == 0);
	}
	finish_crew(producers);
}

CONNECTED_TEST(each_post_that_races_with_a_disconnect_completes_once)
{
	struct traffic *traffic = make_traffic(client, server, client->request_evd, produce_write);
	const struct crew producers = start_crew(run_producer, traffic);
	bool was_cut = false;

	for (int i = 0; i < TOTAL; i++) {
		const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(client->request_evd);

		/* Soft-iWARP fails the one request that finds its socket closed. */
		if (is_soft_iwarp(client) && data.status == DAT_DTO_ERR_LOCAL_EP && !was_cut)
			was_cut = true;
		else
			require(data.status == DAT_DTO_SUCCESS || data.status == DAT_DTO_ERR_FLUSHED);
		require(data.user_cookie.as_64 < TOTAL && traffic->seen[data.user_cookie.as_64]++ == 0);
		if (i == TOTAL / 4)
			assert_ok(dat_ep_disconnect(server->ep, DAT_CLOSE_ABRUPT_FLAG));
	}
	finish_crew(producers);
	if (was_cut)
		expect_connection_end(client);
	else
		expect_connection_event(client, DISCONNECTED);
	expect_silence(client->request_evd);
}

static DAT_RETURN make_and_free_objects(void *argument)
{
	struct side own = *(const struct side *)argument;

	for (int round = 0; round < 10; round++) {
		if (dat_pz_create(own.ia, &own.pz) != DAT_SUCCESS ||
		    try_register(own.ia, own.pz, own.buffer.bytes, SLOT_SIZE, &own.buffer.lmr) != DAT_SUCCESS ||
		    dat_evd_create(own.ia, 8, NULL, DAT_EVD_DTO_FLAG, &own.recv_evd) != DAT_SUCCESS ||
		    try_create_ep(&own, NULL, &own.ep) != DAT_SUCCESS || dat_ep_free(own.ep) != DAT_SUCCESS ||
		    dat_evd_free(own.recv_evd) != DAT_SUCCESS || dat_lmr_free(own.buffer.lmr) != DAT_SUCCESS ||
		    dat_pz_free(own.pz) != DAT_SUCCESS)
			return TASK_FAILED;
	}
	return DAT_SUCCESS;
}

CONNECTED_TEST(objects_come_and_go_on_an_evd_that_carries_traffic)
{
	const struct crew builders = start_crew(make_and_free_objects, client);

	run_traffic(make_traffic(client, server, client->request_evd, produce_write));
	finish_crew(builders);
}

static DAT_RETURN use_until_closed(void *argument)
{
	struct traffic *traffic = argument;
	DAT_EVENT event;

	do {
		const DAT_RETURN posted = produce_write(traffic, 0);
		const DAT_RETURN polled = dat_evd_dequeue(traffic->evd, &event);

		if (DAT_GET_TYPE(posted) == DAT_INVALID_HANDLE && DAT_GET_TYPE(polled) == DAT_INVALID_HANDLE)
			return DAT_SUCCESS;
		traffic->consumed += polled == DAT_SUCCESS;
	} while (keep_trying());
	return TASK_FAILED;
}

CONNECTED_TEST(threads_that_post_and_poll_through_a_close_get_invalid_handle)
{
	struct traffic *traffic = make_traffic(client, server, client->request_evd, produce_write);
	const struct crew users = start_crew(use_until_closed, traffic);

	assert_eventually(traffic->consumed > DEFAULT_DEPTH);
	assert_ok(close_adapter(client->ia, DAT_CLOSE_ABRUPT_FLAG));
	finish_crew(users);
}
