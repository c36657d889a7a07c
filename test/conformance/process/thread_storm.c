/* Eight threads connect, post, poll, wait and free on one pair of adapters, with one EVD that all of them share. */
#include "test/support/suite.h"
#include "test/support/task.h"

#include <stdatomic.h>
#include <stdio.h>

enum {
	THREADS = 8,
	/* In each connection. A thread has as many slots of each buffer. */
	MESSAGES = SLOT_COUNT / THREADS,
};

struct storm {
	const struct side *client, *server;
	unsigned int rounds;
	atomic_uint next_thread;
	/* By cookie. Whoever polls the shared request EVD counts for all. */
	atomic_uint completions[SLOT_COUNT];
};

/* One thread's two ends. Each has EVDs of its own for all but requests. */
struct ends {
	struct side client, server;
	uint64_t first;
};

static bool report(bool holds, const char *condition)
{
	if (!holds)
		fprintf(stderr, "a thread found this false: %s\n", condition);
	return holds;
}

#define holds(condition) report(condition, #condition)
#define succeeds(call) holds((call) == DAT_SUCCESS)

static bool awaits(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number, DAT_EVENT *event)
{
	DAT_COUNT more;

	return succeeds(dat_evd_wait(evd, TEST_TIMEOUT, 1, event, &more)) && holds(event->event_number == number);
}

static bool open_end(struct side *end)
{
	const DAT_EVD_FLAGS control = DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG;

	return succeeds(dat_evd_create(end->ia, EVD_LENGTH, NULL, DAT_EVD_DTO_FLAG, &end->recv_evd)) &&
	       succeeds(dat_evd_create(end->ia, EVD_LENGTH, NULL, control, &end->connect_evd)) &&
	       succeeds(try_create_ep(end, NULL, &end->ep));
}

static bool free_evds(const struct side *end)
{
	return succeeds(dat_evd_free(end->recv_evd)) && succeeds(dat_evd_free(end->connect_evd));
}

static bool connect_ends(struct ends *ends)
{
	struct side *client = &ends->client, *server = &ends->server;
	DAT_EVENT event;

	return open_end(client) && open_end(server) &&
	       succeeds(dat_psp_create_any(server->ia, &server->qualifier, server->connect_evd, DAT_PSP_CONSUMER_FLAG,
					   &server->psp)) &&
	       succeeds(try_connect(client, server)) &&
	       awaits(server->connect_evd, DAT_CONNECTION_REQUEST_EVENT, &event) &&
	       succeeds(dat_cr_accept(event.event_data.cr_arrival_event_data.cr_handle, server->ep, 0, NULL)) &&
	       awaits(client->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, &event) &&
	       awaits(server->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, &event) &&
	       succeeds(dat_psp_free(server->psp));
}

static bool polls_until_sent(struct storm *storm, uint64_t n, unsigned int round)
{
	DAT_EVENT event;
	const DAT_DTO_COMPLETION_EVENT_DATA *data = &event.event_data.dto_completion_event_data;

	while (storm->completions[n] <= round) {
		if (dat_evd_dequeue(storm->client->request_evd, &event) != DAT_SUCCESS) {
			if (!keep_trying())
				return false;
		} else if (holds(data->status == DAT_DTO_SUCCESS && data->user_cookie.as_64 < SLOT_COUNT)) {
			storm->completions[data->user_cookie.as_64]++;
		} else {
			return false;
		}
	}
	return true;
}

static bool transfer(struct storm *storm, const struct ends *ends, unsigned int round)
{
	const uint64_t end = ends->first + MESSAGES;
	DAT_EVENT event;

	for (uint64_t n = ends->first; n < end; n++) {
		fill_pattern(slot(&ends->client, n), SLOT_SIZE, n + round);
		if (!succeeds(post_receive(&ends->server, n)) || !succeeds(post_send(&ends->client, n, NO_FLAGS)))
			return false;
	}
	for (uint64_t n = ends->first; n < end; n++)
		if (!polls_until_sent(storm, n, round) ||
		    !awaits(ends->server.recv_evd, DAT_DTO_COMPLETION_EVENT, &event) ||
		    !holds(event.event_data.dto_completion_event_data.user_cookie.as_64 == n) ||
		    !holds(has_pattern(slot(&ends->server, n), SLOT_SIZE, n + round)))
			return false;
	return true;
}

static bool part_ends(const struct ends *ends, unsigned int round)
{
	const struct side *first = round % 2 ? &ends->client : &ends->server;
	const struct side *second = round % 2 ? &ends->server : &ends->client;
	DAT_EVENT event;

	return (round % 3 == 0 || succeeds(dat_ep_disconnect(first->ep, DAT_CLOSE_GRACEFUL_FLAG))) &&
	       succeeds(dat_ep_free(first->ep)) &&
	       awaits(first->connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED, &event) &&
	       awaits(second->connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED, &event) &&
	       succeeds(dat_ep_free(second->ep)) && free_evds(first) && free_evds(second);
}

static DAT_RETURN run_thread(void *argument)
{
	struct storm *storm = argument;
	struct ends ends = { *storm->client, *storm->server, (uint64_t)storm->next_thread++ * MESSAGES };

	for (unsigned int round = 0; round < storm->rounds; round++)
		if (!connect_ends(&ends) || !transfer(storm, &ends, round) || !part_ends(&ends, round))
			return TASK_FAILED;
	return DAT_SUCCESS;
}

PAIR_TEST(eight_threads_connect_post_poll_wait_and_free)
{
	struct storm *storm = scratch(sizeof(*storm));
	struct task *tasks[THREADS];

	storm->client = client;
	storm->server = server;
	storm->rounds = provider_of(client)->uses_verbs ? 3 : 24;
	for (size_t i = 0; i < THREADS; i++)
		tasks[i] = start_task(run_thread, storm);
	for (size_t i = 0; i < THREADS; i++)
		assert_ok(finish_task(tasks[i]));
	assert_empty(client->request_evd);
	for (size_t n = 0; n < SLOT_COUNT; n++)
		assert_int_equal(storm->completions[n], storm->rounds);
}
