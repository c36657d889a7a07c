/* Who moves the data: many processes on few cores, many connections on one EVD, pollers that stop, and idleness. */
#include "test/providers/soft/path.h"
#include "test/support/child.h"
#include "test/support/remote.h"

#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>

enum {
	PAIRS = 4,
	CORES = 2,
	ROUND_TRIPS = 1000,
	CONNECTIONS = 40,
};

/* Every process of the crowd makes the same choice. */
static void keep_to_two_cores(void)
{
	cpu_set_t cores;

	require(sched_getaffinity(0, sizeof(cores), &cores) == 0);
	for (size_t core = CPU_SETSIZE - 1; CPU_COUNT(&cores) > CORES; core--)
		CPU_CLR(core, &cores);
	require(sched_setaffinity(0, sizeof(cores), &cores) == 0);
}

static void take_success(DAT_EVD_HANDLE evd, uint64_t n, enum attitude attitude)
{
	const DAT_EVENT event = attitude == POLLING ? poll_event(evd) : next_event(evd);

	assert_int_equal(event.event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);
	assert_int_equal(event.event_data.dto_completion_event_data.user_cookie.as_64, n);
}

static enum attitude await_start(void)
{
	enum attitude attitude;

	tell_partner();
	channel_receive(PARENT_CHANNEL, &attitude, sizeof(attitude));
	return attitude;
}

CHILD_ROLE(pong)
{
	keep_to_two_cores();

	const struct side *side = open_listening_side();

	introduce(side);
	post_receives(side, 0, 1);
	assert_ok(dat_cr_accept(expect_request(side), side->ep, 0, NULL));
	expect_connection_event(side, ESTABLISHED);

	const enum attitude attitude = await_start();

	for (uint64_t n = 0; n < ROUND_TRIPS; n++) {
		take_success(side->recv_evd, n, attitude);
		post_receives(side, n + 1, n + 2);
		assert_ok(post_send(side, n, NO_FLAGS));
		take_success(side->request_evd, n, attitude);
	}
	expect_connection_event(side, DISCONNECTED);
}

CHILD_ROLE(ping)
{
	struct introduction partner;

	keep_to_two_cores();

	const struct side *side = open_side();

	channel_receive(PARENT_CHANNEL, &partner, sizeof(partner));
	assert_ok(try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&partner.address, partner.qualifier, TEST_TIMEOUT));
	expect_connection_event(side, ESTABLISHED);

	const enum attitude attitude = await_start();
	const uint64_t start = now();

	for (uint64_t n = 0; n < ROUND_TRIPS; n++) {
		post_receives(side, n + 1, n + 2);
		post_sends(side, n, n + 1);
		take_success(side->request_evd, n, attitude);
		take_success(side->recv_evd, n + 1, attitude);
		assert_true(has_pattern(slot(side, n + 1), SLOT_SIZE, n));
	}
	channel_send(PARENT_CHANNEL, &(double){ (double)ROUND_TRIPS * SECOND / (double)(now() - start) },
		     sizeof(double));
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(side, DISCONNECTED);
}

/* The rates are printed and not judged, since they depend on what else the machine does. */
static void run_crowd(enum attitude attitude)
{
	struct child *crowd[2 * PAIRS];
	struct introduction introduction;
	double rate;
	char ready;

	for (size_t i = 0; i < PAIRS; i++) {
		crowd[i] = spawn_role("ping");
		crowd[PAIRS + i] = spawn_role("pong");
		channel_receive(crowd[PAIRS + i]->channel, &introduction, sizeof(introduction));
		channel_send(crowd[i]->channel, &introduction, sizeof(introduction));
	}
	for (size_t i = 0; i < COUNT_OF(crowd); i++)
		channel_receive(crowd[i]->channel, &ready, 1);
	for (size_t i = 0; i < COUNT_OF(crowd); i++)
		channel_send(crowd[i]->channel, &attitude, sizeof(attitude));
	for (size_t i = 0; i < PAIRS; i++) {
		channel_receive(crowd[i]->channel, &rate, sizeof(rate));
		printf("pair %zu: %.0f round trips a second\n", i, rate);
	}
	for (size_t i = 0; i < COUNT_OF(crowd); i++)
		expect_clean_exit(crowd[i]);
}

EACH_PATH_TEST(eight_processes_that_poll_on_two_cores_all_finish)
{
	run_crowd(POLLING);
}

EACH_PATH_TEST(eight_processes_that_wait_on_two_cores_all_finish)
{
	run_crowd(WAITING);
}

/* More connections than an EVD polls directly, used in an order that keeps changing which those are. */
EACH_PATH_TEST(one_evd_hears_each_of_many_connections_whether_it_is_polled_or_waited_on)
{
	const struct side *client = open_side(), *server = open_listening_side();
	const struct side *clients[CONNECTIONS], *servers[CONNECTIONS];

	for (size_t i = 0; i < CONNECTIONS; i++)
		connect_pair(clients[i] = sibling_of(client), servers[i] = sibling_of(server));
	for (uint64_t n = 0; n < 2000; n++) {
		const size_t i = n % 3 ? n / 100 : n * 7 % CONNECTIONS;
		const enum attitude attitude = n / 250 % 2 ? WAITING : POLLING;

		post_receives(servers[i], n, n + 1);
		post_sends(clients[i], n, n + 1);
		take_success(server->recv_evd, n, attitude);
		take_success(client->request_evd, n, attitude);
		assert_true(slots_arrived(server, n, n + 1));
	}
}

static void poll_in_vain(const struct side *side)
{
	for (int i = 0; i < 2000; i++) {
		assert_empty(side->recv_evd);
		assert_empty(side->request_evd);
	}
}

EACH_PATH_CONNECTED_TEST(work_lands_after_both_ends_have_polled_and_then_stopped)
{
	for (uint64_t n = 0; n < 12; n += 3) {
		post_receives(server, n + 1, n + 2);
		fill_pattern(slot(server, n + 2), SLOT_SIZE, n + 2);
		poll_in_vain(client);
		poll_in_vain(server);
		post_writes(client, server, n, n + 1, SUPPRESS);
		post_sends(client, n + 1, n + 2);
		assert_ok(post_read(client, server, n + 2, NO_FLAGS));
		assert_eventually(slots_arrived(server, n, n + 2) && slots_arrived(client, n + 2, n + 3));
		expect_success(server->recv_evd, n + 1);
		expect_completions(client->request_evd, n + 1, n + 3, DAT_DTO_SUCCESS);
	}
}

static long count_sleeps(void)
{
	struct rusage usage;

	require(getrusage(RUSAGE_SELF, &usage) == 0);
	return usage.ru_nvcsw;
}

/* A thread that looked every millisecond would sleep 300 times. This one's own sleep counts, and a sanitizer's. */
static bool has_idle_spell(void)
{
	const uint64_t spell = 300 * (uint64_t)MILLISECOND, used = processor_time();
	const long sleeps = count_sleeps();

	pause_for(spell);
	return count_sleeps() - sleeps <= 5 && processor_time() - used < spell / 50;
}

EACH_PATH_CONNECTED_TEST(no_thread_wakes_once_the_polling_has_stopped_though_a_send_is_held)
{
	assert_connection_works(client, server);
	stall_requests(client);
	poll_in_vain(client);
	poll_in_vain(server);
	assert_eventually(has_idle_spell());
}
